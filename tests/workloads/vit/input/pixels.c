/* Expected values are hashes of what Pillow, transformers and timm give: see make_pictures.py. */
#include "tests/workloads/vit/input/scratch.h"
#include "workloads/vit/input/decode.h"

#define PICTURES FIXTURES "pictures/"

TestSuite(pixels, .init = enter_scratch, .fini = leave_scratch);

/* A case starts with the picture's name and ends with the hash. */
static void check_cases(const char *group, void (*check)(json_t *, const char *, GChecksum *)) {
    json_auto_t *expected = json_load_file(PICTURES "expected.json", 0, NULL);
    json_t *cases = json_object_get(expected, group);
    cr_assert_gt(json_array_size(cases), 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *row = json_array_get(cases, i);
        g_autofree char *path =
            g_strconcat(PICTURES, json_string_value(json_array_get(row, 0)), NULL);
        g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
        check(row, path, hash);
        cr_expect_str_eq(g_checksum_get_string(hash),
                         json_string_value(json_array_get(row, json_array_size(row) - 1)),
                         "%s case %zu, %s", group, i, path);
    }
}

static fl_pixels must_decode(const char *path) {
    g_autoptr(GBytes) file = contents_of(path);
    fl_pixels image;
    cr_assert(fl_decode(g_bytes_get_data(file, NULL), g_bytes_get_size(file), &image, &error), "%s",
              error.message);
    return image;
}

static void hash_and_free(GChecksum *hash, uint8_t *bytes, size_t pixels) {
    for (size_t i = 0; i < pixels; i++) {
        g_checksum_update(hash, bytes + i * FL_PIXEL_BYTES, 3);
    }
    g_free(bytes);
}

static void check_decoded(json_t *row, const char *path, GChecksum *hash) {
    (void)row;
    fl_pixels image = must_decode(path);
    hash_and_free(hash, image.bytes, image.height * image.width);
}

Test(pixels, every_kind_of_picture_decodes_as_in_pillow) {
    check_cases("decoded", check_decoded);
}

static void check_resized(json_t *row, const char *path, GChecksum *hash) {
    fl_pixels image = must_decode(path);
    size_t width = (size_t)json_integer_value(json_array_get(row, 1));
    size_t height = (size_t)json_integer_value(json_array_get(row, 2));
    bool cubic = strcmp(json_string_value(json_array_get(row, 3)), "bicubic") == 0;
    fl_axis rows = {.size = image.height, .resized = height, .kept = height};
    fl_axis columns = {.size = image.width, .resized = width, .kept = width};
    hash_and_free(hash, fl_resample(&image, &rows, &columns, cubic ? FL_BICUBIC : FL_BILINEAR),
                  height * width);
    g_free(image.bytes);
}

Test(pixels, resizing_equals_pillow_to_the_bit) {
    check_cases("resized", check_resized);
}

static void hash_input(const char *path, GChecksum *hash) {
    fl_checkpoint *checkpoint = must_open("model");
    const fl_vit_config *config = fl_checkpoint_config(checkpoint);
    size_t size = config->patches * config->patch_values * sizeof(float);
    g_autofree float *patches = g_malloc(size);
    fl_pixels image = must_decode(path);
    cr_assert(fl_preprocess_image(&config->preprocess, &image, NULL, patches, &error));
    g_checksum_update(hash, (const guchar *)patches, (gssize)size);
    g_free(image.bytes);
    fl_checkpoint_close(checkpoint);
}

static void check_transformers(json_t *row, const char *path, GChecksum *hash) {
    put_model("trained");
    json_dump_file(json_array_get(row, 1), "model/preprocessor_config.json", 0);
    hash_input(path, hash);
}

Test(pixels, preprocessing_equals_transformers_to_the_bit) {
    check_cases("transformers", check_transformers);
}

static void check_timm(json_t *row, const char *path, GChecksum *hash) {
    put_model("timm-distilled");
    json_auto_t *changes = json_pack("{s:O, s:{s:n}}", "pretrained_cfg", json_array_get(row, 1),
                                     "model_args", "img_size");
    g_autofree char *text = json_dumps(changes, 0);
    change_json("model/config.json", text);
    hash_input(path, hash);
}

Test(pixels, preprocessing_equals_timm_to_the_bit) {
    check_cases("timm", check_timm);
}

Test(pixels, a_picture_cut_anywhere_is_refused_and_other_damage_is_survived) {
    const char *paths[] = {PICTURES "turned.jpg", PICTURES "progressive.jpg", PICTURES "alpha.png"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(GBytes) file = contents_of(paths[i]);
        size_t size = g_bytes_get_size(file);
        /* The last two bytes of a JPEG hold no pixels. */
        for (size_t place = FL_SIGNATURE_BYTES; place < size - 2; place++) {
            g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(file, NULL), size);
            fl_pixels image = {0};
            cr_assert_not(fl_decode(bytes, place, &image, &error), "%s at %zu", paths[i], place);
            bytes[place] ^= (uint8_t)(1 << place % 8);
            cr_assert(fl_decode(bytes, size, &image, &error) || error.status == FL_BAD_INPUT);
            g_free(image.bytes);
        }
    }
}

Test(pixels, a_picture_past_the_limit_is_refused_from_its_header) {
    g_autoptr(GBytes) file = contents_of(PICTURES "colour.jpg");
    size_t size = g_bytes_get_size(file);
    g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(file, NULL), size);
    uint8_t *frame = memmem(bytes, size, "\xff\xc0", 2);
    memset(frame + 5, 0xEA, 4);
    fl_pixels image;
    cr_assert_not(fl_decode(bytes, size, &image, &error));
    expect_error(FL_BAD_INPUT, "60138x60138 pixels; the limit");
    put("huge.jpg", bytes, (gssize)size);
    cr_assert_null(fl_images_open(".", &(fl_vit_config){0}, "images", &context, &error));
    expect_error(FL_BAD_INPUT, "huge.jpg: has 60138x60138 pixels");
}

Test(pixels, a_model_of_one_channel_sees_luma) {
    uint8_t bytes[] = {255, 0, 0, 0, 0, 255, 0, 0, 0, 0, 255, 0};
    fl_pixels image = {1, 3, bytes};
    fl_preprocess steps = {.channels = 1,
                           .height = 1,
                           .width = 3,
                           .patch_height = 1,
                           .patch_width = 1,
                           .scale = 1,
                           .deviation = {1}};
    float values[3];
    cr_assert(fl_preprocess_image(&steps, &image, NULL, values, &error));
    cr_expect(values[0] == 76 && values[1] == 150 && values[2] == 29);
}
