#include "workloads/program/sources.h"

#include "base/json.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 1 << 20,
    LARGEST_TOTAL = 4 << 20
};

static double changed_at(const struct stat *status) {
    return (double)status->st_mtim.tv_sec + 1e-9 * (double)status->st_mtim.tv_nsec;
}

static bool is_binary(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) > SELFMAG &&
           memcmp(g_mapped_file_get_contents(file), ELFMAG, SELFMAG) == 0;
}

static double built_at(const fl_catalog *catalog) {
    double latest = 0;
    for (guint i = 0; i < catalog->inputs->len; i++) {
        const char *path = catalog->inputs->pdata[i];
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && is_binary(path)) {
            latest = MAX(latest, changed_at(&status));
        }
    }
    return latest;
}

static bool is_system_header(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_str_has_prefix(absolute, "/usr/include/") || g_str_has_prefix(absolute, "/usr/lib/");
}

void fl_record_sources(fl_context *context, const fl_catalog *catalog) {
    const json_t *files = json_object_get(catalog->labels, "file");
    const double built = built_at(catalog);
    json_t *sources = json_object();
    off_t room = LARGEST_TOTAL;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_string_value(json_array_get(files, i));
        g_autofree char *text = NULL;
        struct stat status;
        if (!is_system_header(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            status.st_size <= MIN(room, LARGEST_FILE) && changed_at(&status) <= built &&
            g_file_get_contents(path, &text, NULL, NULL)) {
            json_object_set_new(sources, path, fl_json_text(text));
            room -= status.st_size;
        }
    }
    json_object_set_new(context->facts, "sources", sources);
}
