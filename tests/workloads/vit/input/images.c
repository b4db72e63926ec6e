#include "tests/workloads/vit/input/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

#define PICTURE FIXTURES "pictures/wide.png"

enum {
    VALUES = 3 * 16 * 16
};

static fl_checkpoint *checkpoint;

static void set_up(void) {
    enter_scratch();
    checkpoint = must_open(FIXTURES "trained");
}

static void tear_down(void) {
    fl_checkpoint_close(checkpoint);
    leave_scratch();
}

TestSuite(images, .init = set_up, .fini = tear_down);

static fl_images *open_folder(const char *folder) {
    return fl_images_open(folder, fl_checkpoint_config(checkpoint), "images", &context, &error);
}

Test(images, are_found_by_content_and_sorted_by_name) {
    const char *names[] = {"B.JPG", "a b.png", "caf\xc3\xa9.jpeg", "latin\xe9.png", "no-ending"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        put_copy(names[i], PICTURE);
    }
    put_copy(".hidden.png", PICTURE);
    put_copy(".ipynb_checkpoints/a.png", PICTURE);
    put("__MACOSX/a.png", "resource fork", -1);
    put("Thumbs.db", "stray", -1);
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    fl_images *images = open_folder(".");
    cr_assert(images, "%s", error.message);
    cr_assert_eq(fl_images_count(images), G_N_ELEMENTS(names));
    names[3] = "latin\xef\xbf\xbd.png";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        float values[VALUES];
        cr_expect_str_eq(fl_images_name(images, i), names[i]);
        cr_expect_eq(fl_images_label(images, i), FL_NO_LABEL);
        cr_expect(fl_images_load(images, i, 0, values, &error));
    }
    fl_images_close(images);
}

Test(images, a_folder_that_cannot_be_used_is_refused) {
    cr_expect_null(open_folder("absent"));
    expect_error(FL_BAD_INPUT, "No such file");
    cr_expect_null(open_folder("."));
    expect_error(FL_BAD_INPUT, "no JPEG or PNG");
    put("photo.webp", "RIFF....WEBP", -1);
    cr_expect_null(open_folder("."));
    expect_error(FL_BAD_INPUT, "photo.webp: is neither a JPEG nor a PNG");
    cr_assert_eq(symlink(".", "loop"), 0);
    cr_expect_null(open_folder("."));
    expect_error(FL_BAD_INPUT, "loop");
}

Test(images, a_cut_or_changed_image_is_named) {
    put_copy("cut.png", PICTURE);
    cr_assert_eq(truncate("cut.png", 300), 0);
    fl_images *images = open_folder(".");
    float values[VALUES];
    cr_expect_not(fl_images_load(images, 0, 0, values, &error));
    expect_error(FL_BAD_INPUT, "cut.png: cannot be decoded (the PNG file is cut short)");
    put_copy("cut.png", PICTURE);
    cr_expect_not(fl_images_load(images, 0, 0, values, &error));
    expect_error(FL_BAD_INPUT, "cut.png: has changed");
    fl_images_close(images);
}

static json_t *hash_with(const char *picture, const char *table) {
    put_copy("a.png", picture);
    put("labels.csv", table, -1);
    fl_images_close(open_folder("."));
    return json_incref(json_object_get(context.inputs, "images"));
}

Test(images, the_hash_follows_contents_and_labels_but_not_their_spelling) {
    json_auto_t *first = hash_with(PICTURE, "a.png,1");
    json_auto_t *respelt = hash_with(PICTURE, "file;label\r\na.png;ring\r\n");
    json_auto_t *relabelled = hash_with(PICTURE, "a.png,2");
    json_auto_t *redrawn = hash_with(FIXTURES "pictures/tall.png", "a.png,1");
    cr_expect(json_equal(first, respelt));
    cr_expect_not(json_equal(first, relabelled));
    cr_expect_not(json_equal(first, redrawn));
}

Test(images, a_crop_depends_on_its_number_and_the_image_alone) {
    put_copy("a.png", PICTURE);
    put_copy("b.png", PICTURE);
    fl_images *images = open_folder(".");
    float before[VALUES] = {0};
    for (uint64_t crop = 0; crop < 20; crop++) {
        float values[2][VALUES];
        cr_assert(fl_images_load(images, 0, crop, values[0], &error));
        cr_assert(fl_images_load(images, 1, crop, values[1], &error));
        cr_expect_arr_eq(values[0], values[1], sizeof before);
        cr_expect_arr_neq(values[0], before, sizeof before);
        memcpy(before, values[0], sizeof before);
    }
    fl_images_close(images);
}

Test(images, synthetic_ones_depend_on_the_seed_and_the_index) {
    const uint64_t seeds[] = {1, 1, 2, 1};
    float values[4][VALUES];
    for (size_t i = 0; i < 4; i++) {
        fl_images *images = fl_images_synthetic(fl_checkpoint_config(checkpoint), 2 + i, seeds[i]);
        cr_assert(fl_images_load(images, i == 3, 0, values[i], &error));
        fl_images_close(images);
    }
    cr_expect_arr_eq(values[0], values[1], sizeof values[0]);
    cr_expect_arr_neq(values[0], values[2], sizeof values[0]);
    cr_expect_arr_neq(values[0], values[3], sizeof values[0]);
}
