#include "workloads/vit/input/listing.h"

#include "base/file.h"
#include "base/text.h"
#include "workloads/vit/input/decode.h"
#include "workloads/vit/input/images.h"

#include <errno.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 8,
    MAX_ENTRIES = 2 * 1000 * 1000,
};

typedef struct {
    const char *root;
    fl_listing *listing;
    size_t entries;
    fl_error *error;
} search;

bool fl_has_image_ending(const char *name) {
    static const char *const endings[] = {".jpg", ".jpeg", ".png",  ".webp", ".bmp", ".gif",
                                          ".tif", ".tiff", ".heic", ".avif", ".ppm", NULL};
    const char *dot = strrchr(name, '.');
    g_autofree char *ending = g_ascii_strdown(dot ? dot : "", -1);
    return g_strv_contains(endings, ending);
}

static bool starts_as_image(const char *path) {
    fl_error ignored;
    size_t size = 0;
    int descriptor = fl_file_open(path, &size, &ignored);
    if (descriptor < 0) {
        return false;
    }
    uint8_t start[FL_SIGNATURE_BYTES];
    bool read = fl_file_read_at(descriptor, start, sizeof start, 0, &ignored);
    close(descriptor);
    return read && fl_is_image(start, sizeof start);
}

static void free_image(void *pointer) {
    fl_image_file *image = pointer;
    g_free(image->path);
    g_free(image->name);
    g_free(image);
}

fl_listing fl_listing_new(void) {
    return (fl_listing){.images = g_ptr_array_new_with_free_func(free_image),
                        .folders = g_ptr_array_new_with_free_func(g_free)};
}

fl_image_file *fl_listing_add(fl_listing *listing, const char *path) {
    fl_image_file *image = g_new(fl_image_file, 1);
    *image =
        (fl_image_file){.path = g_strdup(path), .name = fl_printable(path), .label = FL_NO_LABEL};
    g_ptr_array_add(listing->images, image);
    return image;
}

/* Hidden files, and what archivers and file servers add. */
static bool is_clutter(const char *name) {
    return name[0] == '.' || strcmp(name, "__MACOSX") == 0 || strcmp(name, "@eaDir") == 0;
}

static bool search_folder(search *state, const char *within, int depth) {
    g_autofree char *folder = g_build_filename(state->root, within, NULL);
    if (depth > MAX_DEPTH) {
        fl_error_set(state->error, FL_BAD_INPUT, "is over %d folders deep; do links form a loop?",
                     MAX_DEPTH);
        return fl_blame(state->error, folder);
    }
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries) {
        fl_error_set(state->error, FL_BAD_INPUT, "cannot be read as a folder of images (%s)",
                     g_strerror(errno));
        return fl_blame(state->error, folder);
    }
    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries)) {
        if (++state->entries > MAX_ENTRIES) {
            fl_error_set(state->error, FL_BAD_INPUT, "holds over %d files", MAX_ENTRIES);
            return fl_blame(state->error, state->root);
        }
        if (is_clutter(name)) {
            continue;
        }
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *relative = g_build_filename(within, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (depth == 0) {
                g_ptr_array_add(state->listing->folders, g_strdup(name));
            }
            if (!search_folder(state, relative, depth + 1)) {
                return false;
            }
        } else if (depth == 0 && g_ascii_strcasecmp(name, "labels.csv") == 0) {
            if (state->listing->table) {
                fl_error_set(state->error, FL_BAD_INPUT,
                             "has two files named labels.csv; keep one");
                return fl_blame(state->error, folder);
            }
            state->listing->table = g_steal_pointer(&path);
        } else if (fl_has_image_ending(name) || starts_as_image(path)) {
            fl_listing_add(state->listing, relative);
        }
    }
    return true;
}

static int compare_images(const void *left, const void *right) {
    return strcmp((*(fl_image_file *const *)left)->path, (*(fl_image_file *const *)right)->path);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool fl_listing_read(const char *folder, fl_listing *listing, fl_error *error) {
    *listing = fl_listing_new();
    search state = {.root = folder, .listing = listing, .error = error};
    if (!search_folder(&state, "", 0)) {
        return false;
    }
    if (listing->images->len == 0) {
        fl_error_set(error, FL_BAD_INPUT, "holds no JPEG or PNG image");
        return fl_blame(error, folder);
    }
    g_ptr_array_sort(listing->images, compare_images);
    g_ptr_array_sort(listing->folders, compare_names);
    return true;
}

void fl_listing_clear(fl_listing *listing) {
    g_clear_pointer(&listing->images, g_ptr_array_unref);
    g_clear_pointer(&listing->folders, g_ptr_array_unref);
    g_clear_pointer(&listing->table, g_free);
}
