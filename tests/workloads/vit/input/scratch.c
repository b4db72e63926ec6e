#include "tests/workloads/vit/input/scratch.h"

#include <ftw.h>
#include <unistd.h>

fl_context context;
fl_error error;
static char *scratch;

static void ignore_line(const fl_context *unused, const char *line) {
    (void)unused;
    (void)line;
}

void enter_scratch(void) {
    scratch = g_dir_make_tmp("faultline-input-XXXXXX", NULL);
    cr_assert(scratch && chdir(scratch) == 0);
    g_auto(GStrv) variables = g_listenv();
    for (char **name = variables; *name; name++) {
        if (g_regex_match_simple("^(HF_|HUGGING|TRANSFORMERS_)|_proxy$", *name, G_REGEX_CASELESS,
                                 0)) {
            g_unsetenv(*name);
        }
    }
    g_setenv("HF_HOME", "home", TRUE);
    g_setenv("HF_HUB_OFFLINE", "1", TRUE);
    context = (fl_context){.inputs = json_object(), .facts = json_object(), .say = ignore_line};
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void leave_scratch(void) {
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch);
    json_decref(context.inputs);
    json_decref(context.facts);
}

void put(const char *path, const void *bytes, gssize size) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777);
    unlink(path); /* GLib would sync a replacement to disk */
    cr_assert(g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

GBytes *contents_of(const char *path) {
    char *bytes = NULL;
    size_t size = 0;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL), "%s", path);
    return g_bytes_new_take(bytes, size);
}

void put_copy(const char *path, const char *original) {
    g_autoptr(GBytes) bytes = contents_of(original);
    put(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

void put_model(const char *fixture) {
    const char *files[] = {"config.json", "preprocessor_config.json", "model.safetensors"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *original = g_build_filename(FIXTURES, fixture, files[i], NULL);
        g_autofree char *copy = g_build_filename("model", files[i], NULL);
        if (g_file_test(original, G_FILE_TEST_EXISTS)) {
            put_copy(copy, original);
        }
    }
}

void change_json(const char *path, const char *changes) {
    json_auto_t *object = json_load_file(path, 0, NULL);
    json_auto_t *update = json_loads(changes, 0, NULL);
    cr_assert_eq(json_object_update_recursive(object, update), 0, "%s", changes);
    g_autofree char *text = json_dumps(object, 0);
    put(path, text, -1);
}

fl_checkpoint *must_open(const char *name) {
    fl_checkpoint *checkpoint = fl_checkpoint_open(name, &context, &error);
    cr_assert(checkpoint, "%s", error.message);
    return checkpoint;
}

void expect_error(fl_status status, const char *words) {
    cr_expect_eq(error.status, status, "%s", error.message);
    cr_expect(strstr(error.message, words), "no '%s' in: %s", words, error.message);
}

void expect_refusal(const char *name, fl_status status, const char *words) {
    cr_assert_null(fl_checkpoint_open(name, &context, &error), "accepted, despite: %s", words);
    expect_error(status, words);
}
