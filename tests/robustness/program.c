#include "tests/robustness/program.h"

#include <unistd.h>

void enter_with_program(void) {
    enter_scratch();
    g_setenv("PROGRAM", FL_BINARY_DIR "/bin/faultline", true);
    g_setenv("HF_HUB_OFFLINE", "1", true);
    copy_file(FIXTURES "trained/config.json", "model/config.json");
    copy_file(FIXTURES "trained/preprocessor_config.json", "model/preprocessor_config.json");
    copy_file(FIXTURES "trained/model.safetensors", "model/model.safetensors");
    copy_file(FIXTURES "images/000.png", "images/a.png");
}

GBytes *read_bytes(const char *path) {
    char *bytes = NULL;
    size_t size = 0;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL), "%s", path);
    return g_bytes_new_take(bytes, size);
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    g_autofree char *folder = g_path_get_dirname(path);
    unlink(path); /* GLib would sync a replacement to disk */
    cr_assert(g_mkdir_with_parents(folder, 0700) == 0 &&
              g_file_set_contents(path, bytes, (gssize)size, NULL));
}

void copy_file(const char *from, const char *to) {
    g_autoptr(GBytes) bytes = read_bytes(from);
    write_bytes(to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}
