#include "workloads/program/scratch.h"

#include "compiler/protocol.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    SHOWN_TAIL = 300
};

typedef DIR listing;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(listing, closedir)

static DIR *list(int folder) {
    return fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

static const char *next_name(DIR *entries) {
    const struct dirent *entry = entries ? readdir(entries) : NULL;
    while (entry && entry->d_name[0] == '.') {
        entry = readdir(entries);
    }
    return entry ? entry->d_name : NULL;
}

static bool cannot_use(fl_error *error) {
    return fl_fail(error, FL_CANNOT_RUN,
                   "cannot use a scratch folder: %s; TMPDIR chooses another place",
                   g_strerror(errno));
}

static int open_to_read(int folder, const char *name) {
    return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
}

/* What is missing, or is no plain file, is no output. */
static bool add_output(fl_outputs *outputs, int folder, const char *key, const char *name) {
    struct stat status;
    if (fstatat(folder, key, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) {
        return true;
    }
    if (!(status.st_mode & S_IRUSR)) {
        fchmodat(folder, key, S_IRUSR, 0); /* a fault can hit the mode of a new file */
    }
    const int file = open_to_read(folder, key);
    g_autoptr(GMappedFile) mapped = file < 0 ? NULL : g_mapped_file_new_from_fd(file, false, NULL);
    if (file >= 0) {
        close(file);
    }
    if (!mapped) {
        return false;
    }
    const fl_output output = {g_strdup(name), g_mapped_file_get_bytes(mapped)};
    g_array_append_val(outputs->files, output);
    outputs->largest = MAX(outputs->largest, g_bytes_get_size(output.contents));
    return true;
}

static int in_order(const void *left, const void *right) {
    const char *a = ((const fl_output *)left)->name;
    const char *b = ((const fl_output *)right)->name;
    return *a == '/' && *b == '/' ? strcmp(a, b) : strcmp(b, a);
}

static void clear_output(void *output) {
    g_free(((fl_output *)output)->name);
    g_bytes_unref(((fl_output *)output)->contents);
}

bool fl_outputs_read(fl_outputs *outputs, int folder, int wait_status, fl_error *error) {
    *outputs = (fl_outputs){g_array_new(false, false, sizeof(fl_output)), 0, 0, wait_status};
    g_array_set_clear_func(outputs->files, clear_output);
    g_autoptr(listing) entries = list(folder);
    bool well = entries && add_output(outputs, folder, FL_STDOUT, FL_STDOUT) &&
                add_output(outputs, folder, FL_STDERR, FL_STDERR);
    for (const char *name = NULL; well && (name = next_name(entries));) {
        char path[PATH_MAX] = "";
        if (g_str_has_suffix(name, FL_PATH_SUFFIX) &&
            readlinkat(folder, name, path, sizeof path - 1) > 0) {
            g_autofree char *key = g_strndup(name, FL_ENTRY_SIZE - 1);
            outputs->paths++;
            well = add_output(outputs, folder, key, path);
        }
    }
    g_array_sort(outputs->files, in_order);
    return well || cannot_use(error);
}

void fl_outputs_detach(fl_outputs *outputs) {
    for (guint i = 0; i < outputs->files->len; i++) {
        fl_output *output = &g_array_index(outputs->files, fl_output, i);
        g_autoptr(GBytes) mapped = output->contents;
        output->contents = g_bytes_new(g_bytes_get_data(mapped, NULL), g_bytes_get_size(mapped));
    }
}

void fl_outputs_clear(fl_outputs *outputs) {
    g_clear_pointer(&outputs->files, g_array_unref);
}

const fl_output *fl_outputs_at(const fl_outputs *outputs, size_t index) {
    return &g_array_index(outputs->files, fl_output, index);
}

GBytes *fl_outputs_find(const fl_outputs *outputs, const char *name) {
    guint index = 0;
    const fl_output wanted = {(char *)name, NULL};
    return g_array_binary_search(outputs->files, &wanted, in_order, &index)
               ? fl_outputs_at(outputs, index)->contents
               : NULL;
}

bool fl_outputs_equal(const fl_outputs *left, const fl_outputs *right) {
    bool equal = left->files->len == right->files->len;
    for (guint i = 0; equal && i < left->files->len; i++) {
        equal = strcmp(fl_outputs_at(left, i)->name, fl_outputs_at(right, i)->name) == 0 &&
                g_bytes_equal(fl_outputs_at(left, i)->contents, fl_outputs_at(right, i)->contents);
    }
    return equal;
}

char *fl_outputs_last_words(const fl_outputs *outputs) {
    GBytes *said = fl_outputs_find(outputs, FL_STDERR);
    said = said && g_bytes_get_size(said) > 0 ? said : fl_outputs_find(outputs, FL_STDOUT);
    size_t size = 0;
    const char *text = said ? g_bytes_get_data(said, &size) : NULL;
    g_autofree char *tail =
        g_strndup(size ? text + size - MIN(size, SHOWN_TAIL) : "", MIN(size, SHOWN_TAIL));
    const char *line = strrchr(g_strchomp(tail), '\n');
    return *tail ? g_strdup_printf("; its last line is \"%s\"", line ? line + 1 : tail)
                 : g_strdup("");
}

int fl_scratch_make(int parent, const char *name, fl_error *error) {
    const int folder = mkdirat(parent, name, 0700) == 0 ? open_to_read(parent, name) : -1;
    if (folder < 0) {
        cannot_use(error);
    }
    return folder;
}

void fl_scratch_empty(int folder) {
    g_autoptr(listing) entries = list(folder);
    for (const char *name = NULL; (name = next_name(entries));) {
        if (unlinkat(folder, name, 0) != 0) {
            const int inner = open_to_read(folder, name);
            fl_scratch_empty(inner);
            close(inner);
            unlinkat(folder, name, AT_REMOVEDIR);
        }
    }
}

static bool copy_entry(int from, int to, const char *name) {
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return false;
    }
    if (S_ISLNK(status.st_mode)) {
        char path[PATH_MAX] = "";
        return readlinkat(from, name, path, sizeof path - 1) > 0 && symlinkat(path, to, name) == 0;
    }
    if (S_ISDIR(status.st_mode)) {
        return mkdirat(to, name, 0700) == 0;
    }
    const int copy = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            (status.st_mode & 0777) | S_IRUSR | S_IWUSR);
    ssize_t moved = copy < 0 ? -1 : status.st_size;
    const int original = moved > 0 ? open_to_read(from, name) : -1;
    while (moved > 0) {
        moved = sendfile(copy, original, NULL, 1 << 30);
    }
    const int cause = errno;
    close(original);
    close(copy);
    errno = cause;
    return moved == 0;
}

bool fl_scratch_copy(int from, int to, fl_error *error) {
    g_autoptr(listing) entries = list(from);
    bool well = entries != NULL;
    for (const char *name = NULL; well && (name = next_name(entries));) {
        well = copy_entry(from, to, name);
    }
    return well || cannot_use(error);
}

bool fl_scratch_check_room(int folder, fl_error *error) {
    struct statvfs space;
    const bool is_full = fstatvfs(folder, &space) == 0 && space.f_blocks > 0 &&
                         space.f_bavail * space.f_frsize < (1 << 20);
    errno = ENOSPC;
    return !is_full || cannot_use(error);
}
