#include "tests/workloads/vit/input/scratch.h"

TestSuite(labels, .init = enter_scratch, .fini = leave_scratch);

static char *class_names[] = {"tench, Tinca tinca", "sea snake", "crane", "crane", NULL};
static const fl_vit_config named = {.classes = 4, .class_names = class_names};

static void put_images(const char *names) {
    g_auto(GStrv) paths = g_strsplit(names, "|", -1);
    for (char **path = paths; *path; path++) {
        put_copy(*path, FIXTURES "pictures/grey.png");
    }
}

/* The labels in order, a digit each; NULL after a refusal. */
static char *read_labels(const char *folder, const fl_vit_config *config) {
    fl_images *images = fl_images_open(folder, config, "images", &context, &error);
    if (!images) {
        return NULL;
    }
    GString *labels = g_string_new(NULL);
    for (size_t i = 0; i < fl_images_count(images); i++) {
        g_string_append_printf(labels, "%d", fl_images_label(images, i));
    }
    fl_images_close(images);
    return g_string_free(labels, FALSE);
}

static void expect_labels(const char *folder, const fl_vit_config *config, const char *expected) {
    g_autofree char *labels = read_labels(folder, config);
    cr_assert(labels, "%s", error.message);
    cr_expect_str_eq(labels, expected);
}

static void expect_no_labels(const char *folder, const fl_vit_config *config, const char *words) {
    cr_assert_null(read_labels(folder, config), "accepted, despite: %s", words);
    expect_error(FL_BAD_INPUT, words);
}

Test(labels, tables_as_people_save_them_give_the_same_labels) {
    static const char *const tables[] = {
        "file,label\na.png,1\né b.png,0\n",
        "\xef\xbb\xbf\"File\";\"Label\"\r\n\"a.png\";\"1\"\r\n;\r\n\"é b.png\";\"0\"\r\n",
        "é b.png\t0\r\r a.png \t 1.0",
        "My labels, May\n\nlabel,file,\n1,./A.PNG,\n0,É B.png,\n# end\n",
        "tench, Tinca tinca;é b.png\nSea_Snake;a.png\n",
        "a.png, \"sea snake\"\ne\xcc\x81 b.png,\"Tinca tinca\"\n",
        ",name,image,class_id,note\n0,x,a,1,\"5\"\" wide,\nblurred\"\n1,y,é b,0,7\" long\n",
        "path,label\nC:\\data\\a.png,1\n/data/é b.png,n01440764_tench\n/data/a.png,1\n",
    };
    put_images("a.png|é b.png");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        put("Labels.CSV", tables[i], -1);
        expect_labels(".", &named, "10");
    }
    cr_expect_null(json_object_get(context.facts, "notes"));
}

Test(labels, a_doubtful_table_is_refused_with_its_line) {
    static const char *const cases[][2] = {
        {"file,label\r\n\r\na.png,4", "labels.csv: line 3: there is no class 4"},
        {"a.png,-1", "\"-1\" is neither"},
        {"a.png,crane", "more than one class"},
        {"a.png,n01440764", "WordNet id"},
        {"a.png,n01440764é", "is neither"},
        {"file,label\na.png,", "a.png has no label"},
        {"absent.png,1\na.png,1", "line 1: no image in the folder is named \"absent.png\""},
        {"a.png,1\nb.png,1", "more than one image"},
        {"a.png,1\nz/c.png,1", "no image"},
        {"a.png,1\na.png,2", "class 1 above"},
        {"a.png,1,2", "several columns"},
        {"file,label\na.png,1,2", "more than 2 cells"},
        {"a.png,\"1\nx/b.png,1", "line 1"},
        {"file,label\n", "names no image"},
        {"caf\xe9.png,1", "UTF-8"},
        {"a.png,\x1b[2J", "\"\\x1b[2J\""},
    };
    put_images("a.png|x/b.png|y/b.png|y/c.png");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        put("labels.csv", cases[i][0], -1);
        expect_no_labels(".", &named, cases[i][1]);
    }
}

Test(labels, images_that_the_table_omits_are_left_out_with_a_note) {
    put_images("a.png|b.png|c.png|d.png");
    put("labels.csv", "d.png,3\nb.png,2\n", -1);
    expect_labels(".", &named, "23");
    const char *note =
        json_string_value(json_array_get(json_object_get(context.facts, "notes"), 0));
    cr_expect(note && strstr(note, "2 of the 4"));
}

Test(labels, a_number_that_is_also_the_name_of_another_class_is_refused) {
    char *digits[] = {"0", "1", "10", "2", NULL};
    fl_vit_config config = {.classes = 4, .class_names = digits};
    put_images("1/a.png|10/a.png");
    expect_labels(".", &config, "12");
    put_images("2/a.png");
    expect_no_labels(".", &config, "both an index and the name of class 3");
}

Test(labels, some_class_folders_keep_the_numbers_of_the_model) {
    put_images("3/a.png|Sea_snake/a.png|Sea_snake/more/b.png|n01440764_tench/a.png");
    expect_labels(".", &named, "3110");
    put_images("val/a.png");
    expect_no_labels(".", &named, "\"val\" is neither");
    put_images("loose.png");
    expect_no_labels(".", &named, "loose.png");
}

Test(labels, wordnet_folders_are_numbered_only_when_all_are_there) {
    put_images("n00000004/a.png|n00000002/a.png|n00000003/a.png");
    expect_no_labels(".", &named, "one for each of the model's 4 classes");
    g_mkdir_with_parents("n00000001", 0777);
    expect_labels(".", &named, "123");

    char *ids[] = {"n00000004", "n00000003", "n00000002", "n00000001", NULL};
    expect_labels(".", &(fl_vit_config){.classes = 4, .class_names = ids}, "210");
}

Test(labels, a_synthetic_model_gets_none) {
    put_images("a.png");
    put("labels.csv", "a.png,1", -1);
    expect_labels(".", &(fl_vit_config){.classes = 4, .synthetic = true}, "-1");
}

Test(labels, any_table_gives_valid_labels_or_a_refusal) {
    static const char *const pieces[] = {"a.png,1\n", "b.png", "a",  ",", ";",
                                         "\"",        "\n",    "\r", "2", "7",
                                         " ",         "é",     "/",  "#", "file,label\n"};
    put_images("a.png|b.png");
    fl_random random = fl_random_stream(1, "tables", 0);
    int accepted = 0;
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GString) table = g_string_new(NULL);
        for (uint64_t count = fl_random_below(&random, 10); count > 0; count--) {
            g_string_append(table, pieces[fl_random_below(&random, G_N_ELEMENTS(pieces))]);
        }
        put("labels.csv", table->str, -1);
        g_autofree char *labels = read_labels(".", &named);
        cr_assert(labels ? *labels && !labels[strspn(labels, "0123")]
                         : error.status == FL_BAD_INPUT);
        accepted += labels != NULL;
    }
    cr_expect_gt(accepted, 0);
}
