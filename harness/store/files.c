#include "harness/store/files.h"

#include "base/hash.h"
#include "harness/store/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    COPY_STEP = 1 << 30
};

char *fl_follow_links(const char *path) {
    char *followed = g_strdup(path);
    for (int step = 0; step < MOST_LINKS; step++) {
        g_autofree char *target = g_file_read_link(followed, NULL);
        if (!target) {
            break;
        }
        g_autofree char *folder = g_path_get_dirname(followed);
        g_free(followed);
        followed =
            g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(folder, target, NULL);
    }
    return followed;
}

char *fl_companion_path(const char *results, const char *hash, const char *kind) {
    return g_strdup_printf("%s.%.16s.%s", results, hash, kind);
}

char *fl_suite_path(const char *results, const char *suite) {
    char hash[FL_KEY_SIZE];
    fl_hash_bytes(suite, strlen(suite), hash);
    return fl_companion_path(results, hash, "suite");
}

char *fl_temporary_path(const char *results) {
    return g_strconcat(results, ".faultline-tmp", NULL);
}

static int64_t written_at(const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
}

static int oldest_first(const void *left, const void *right) {
    const int64_t a = written_at(*(char *const *)left);
    const int64_t b = written_at(*(char *const *)right);
    return (a > b) - (a < b);
}

GPtrArray *fl_journal_paths(const char *results) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(results);
    g_autofree char *base = g_path_get_basename(results);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    const char *name = NULL;
    while (entries && (name = g_dir_read_name(entries))) {
        if (g_str_has_prefix(name, base) &&
            g_regex_match_simple("^\\.[0-9a-f]{16}\\.journal$", name + strlen(base), G_REGEX_RAW,
                                 0)) {
            g_ptr_array_add(paths, g_strconcat(results, name + strlen(base), NULL));
        }
    }
    g_ptr_array_sort(paths, oldest_first);
    return paths;
}

bool fl_write_at(int descriptor, const void *bytes, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t step = TEMP_FAILURE_RETRY(
            pwrite(descriptor, (const char *)bytes + done, size - done, offset + (off_t)done));
        if (step < 0) {
            return false;
        }
        done += (size_t)step;
    }
    return true;
}

/* Closes a descriptor after some work, and keeps the first failure's errno. */
static bool close_after(int descriptor, bool worked) {
    const int reason = errno;
    const bool closed = descriptor >= 0 && close(descriptor) == 0;
    if (!worked) {
        errno = reason;
    }
    return worked && closed;
}

/* copy_file_range shares the blocks where the file system can; some do not offer it at all. */
static bool copy_contents(int from, int to) {
    ssize_t step = 0;
    do {
        step = copy_file_range(from, NULL, to, NULL, COPY_STEP, 0);
        if (step < 0) {
            step = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, COPY_STEP));
        }
    } while (step > 0);
    return step == 0;
}

bool fl_copy_file(const char *source, const char *target) {
    const int from = open(source, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (from < 0 || fstat(from, &status) != 0) {
        return close_after(from, false);
    }
    const int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to >= 0) {
        /* Not every file system or user may set these, and the copy is sound without them. */
        (void)!fchown(to, (uid_t)-1, status.st_gid);
        (void)!fchown(to, status.st_uid, (gid_t)-1);
        fchmod(to, status.st_mode & 0777);
    }
    return close_after(from, close_after(to, to >= 0 && copy_contents(from, to)));
}

static bool sync_path(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return close_after(descriptor, descriptor >= 0 && fsync(descriptor) == 0);
}

bool fl_publish(const char *temporary, const char *path) {
    if (!sync_path(temporary) || rename(temporary, path) != 0) {
        return false;
    }
    /* The rename stands even where a folder cannot be synced. */
    g_autofree char *folder = g_path_get_dirname(path);
    sync_path(folder);
    return true;
}

bool fl_write_companion(const char *results, const char *path, const void *bytes, size_t size,
                        fl_error *error) {
    g_autofree char *temporary = fl_temporary_path(results);
    const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (close_after(descriptor, descriptor >= 0 && fl_write_at(descriptor, bytes, size, 0)) &&
        fl_publish(temporary, path)) {
        return true;
    }
    fl_cannot_write(path, error);
    unlink(temporary);
    return false;
}

bool fl_cannot_write(const char *path, fl_error *error) {
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s%s", path, g_strerror(errno),
                   full ? "; make room and repeat the command: nothing stored is lost" : "");
}
