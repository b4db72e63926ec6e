/* The C library's functions that take a path, sent through the overlay. Its inner calls cannot be
 * replaced, so each public one is. */
#include "compiler/runtime/overlay.h"
#include "compiler/runtime/runtime.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A system call that starts with a folder and a path, and uses the path as open would `flags`. */
static int call_at(long number, int folder, const char *path, int flags, long third, long fourth,
                   long fifth) {
    fl_path room;
    path = fl_overlay_path(folder, path, flags, &room);
    return path ? (int)syscall(number, folder, path, third, fourth, fifth) : -1;
}

/* Whether the path, such as /dev/stdout, leads to the file that takes the run's stdout or stderr.
 * That file stands for a terminal, which opening neither empties nor rewinds. */
static bool reopens_stream(int folder, const char *path, int flags) {
    if ((flags & O_ACCMODE) == O_RDONLY) {
        return false;
    }
    const int saved_errno = errno;
    const char *const streams[] = {FL_STDOUT, FL_STDERR};
    struct stat named;
    struct stat stream;
    bool is_stream = false;
    if (syscall(SYS_newfstatat, folder, path, &named, 0) == 0) {
        for (size_t i = 0; i < sizeof streams / sizeof *streams; i++) {
            is_stream |= syscall(SYS_newfstatat, FL_FD_FILES, streams[i], &stream, 0) == 0 &&
                         stream.st_dev == named.st_dev && stream.st_ino == named.st_ino;
        }
    }
    errno = saved_errno;
    return is_stream;
}

/* On x86-64 a variadic mode arrives where a fixed one does, and the kernel ignores a needless one.
 */
static int open_at(int folder, const char *path, int flags, mode_t mode) {
    flags = reopens_stream(folder, path, flags) ? (flags & ~O_TRUNC) | O_APPEND : flags;
    return call_at(SYS_openat, folder, path, flags, flags, mode, 0);
}
FL_REPLACES(openat, open_at);
FL_REPLACES(openat64, open_at);
FL_REPLACES(__openat_2, open_at);
FL_REPLACES(__openat64_2, open_at);

static int open_path(const char *path, int flags, mode_t mode) {
    return open_at(AT_FDCWD, path, flags, mode);
}
FL_REPLACES(open, open_path);
FL_REPLACES(open64, open_path);
FL_REPLACES(__open_2, open_path);
FL_REPLACES(__open64_2, open_path);

static int create(const char *path, mode_t mode) {
    return open_path(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
FL_REPLACES(creat, create);
FL_REPLACES(creat64, create);

static int flags_of(const char *mode) {
    if (*mode == 'r') {
        return strchr(mode, '+') ? O_RDWR : O_RDONLY;
    }
    return O_WRONLY | O_CREAT | (*mode == 'w' && !strchr(mode, 'x') ? O_TRUNC : 0);
}

static FILE *open_stream(const char *path, const char *mode) {
    static void *cache;
    __typeof__(&open_stream) hidden = fl_hidden_function(&cache, "fopen");
    fl_path room;
    mode = reopens_stream(AT_FDCWD, path, flags_of(mode)) ? "a" : mode;
    path = fl_overlay_path(AT_FDCWD, path, flags_of(mode), &room);
    return path ? hidden(path, mode) : NULL;
}
FL_REPLACES(fopen, open_stream);
FL_REPLACES(fopen64, open_stream);

static FILE *reopen_stream(const char *path, const char *mode, FILE *stream) {
    static void *cache;
    __typeof__(&reopen_stream) hidden = fl_hidden_function(&cache, "freopen");
    fl_path room;
    mode = reopens_stream(AT_FDCWD, path, flags_of(mode)) ? "a" : mode;
    const char *redirected = fl_overlay_path(AT_FDCWD, path, flags_of(mode), &room);
    return redirected || !path ? hidden(redirected, mode, stream) : NULL;
}
FL_REPLACES(freopen, reopen_stream);
FL_REPLACES(freopen64, reopen_stream);

static DIR *open_folder(const char *path) {
    const int folder = open_path(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    return folder < 0 ? NULL : fdopendir(folder);
}
FL_REPLACES(opendir, open_folder);

static int stat_at(int folder, const char *path, struct stat *status, int flags) {
    return call_at(SYS_newfstatat, folder, path, O_PATH, (long)status, flags, 0);
}
FL_REPLACES(fstatat, stat_at);
FL_REPLACES(fstatat64, stat_at);

static int stat_path(const char *path, struct stat *status) {
    return stat_at(AT_FDCWD, path, status, 0);
}
FL_REPLACES(stat, stat_path);
FL_REPLACES(stat64, stat_path);

static int stat_link(const char *path, struct stat *status) {
    return stat_at(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
FL_REPLACES(lstat, stat_link);
FL_REPLACES(lstat64, stat_link);

/* What a program calls for these if it was built against glibc before 2.33, as conda's are. */
static int old_stat_at(int version, int folder, const char *path, struct stat *status, int flags) {
    (void)version;
    return stat_at(folder, path, status, flags);
}
FL_REPLACES(__fxstatat, old_stat_at);
FL_REPLACES(__fxstatat64, old_stat_at);

static int old_stat_path(int version, const char *path, struct stat *status) {
    return old_stat_at(version, AT_FDCWD, path, status, 0);
}
FL_REPLACES(__xstat, old_stat_path);
FL_REPLACES(__xstat64, old_stat_path);

static int old_stat_link(int version, const char *path, struct stat *status) {
    return old_stat_at(version, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
FL_REPLACES(__lxstat, old_stat_link);
FL_REPLACES(__lxstat64, old_stat_link);

static int stat_more(int folder, const char *path, int flags, unsigned mask, struct statx *status) {
    return call_at(SYS_statx, folder, path, O_PATH, flags, mask, (long)status);
}
FL_REPLACES(statx, stat_more);

static int access_at(int folder, const char *path, int mode) {
    return call_at(SYS_faccessat, folder, path, O_PATH, mode, 0, 0);
}
FL_REPLACES(faccessat, access_at);

static int access_path(const char *path, int mode) {
    return access_at(AT_FDCWD, path, mode);
}
FL_REPLACES(access, access_path);
FL_REPLACES(eaccess, access_path);
FL_REPLACES(euidaccess, access_path);

static int make_folder_at(int folder, const char *path, mode_t mode) {
    return call_at(SYS_mkdirat, folder, path, O_CREAT | O_PATH, mode | S_IRWXU, 0, 0);
}
FL_REPLACES(mkdirat, make_folder_at);

static int make_folder(const char *path, mode_t mode) {
    return make_folder_at(AT_FDCWD, path, mode);
}
FL_REPLACES(mkdir, make_folder);

static int enter_folder(const char *path) {
    fl_path room;
    return (int)syscall(SYS_chdir, fl_overlay_path(AT_FDCWD, path, O_PATH, &room));
}
FL_REPLACES(chdir, enter_folder);

static char *name_working_folder(char *name, size_t size) {
    fl_path found;
    if (!fl_overlay_working_folder(&found)) {
        return NULL;
    }
    const size_t needed = strlen(found.text) + 1;
    if ((name || size > 0) && size < needed) {
        errno = ERANGE;
        return NULL;
    }
    name = name ? name : malloc(size > 0 ? size : needed);
    return name ? memcpy(name, found.text, needed) : NULL;
}
FL_REPLACES(getcwd, name_working_folder);

static int remove_at(int folder, const char *path, int flags) {
    return fl_overlay_remove(folder, path, flags);
}
FL_REPLACES(unlinkat, remove_at);

static int remove_file(const char *path) {
    return remove_at(AT_FDCWD, path, 0);
}
FL_REPLACES(unlink, remove_file);

static int remove_folder(const char *path) {
    return remove_at(AT_FDCWD, path, AT_REMOVEDIR);
}
FL_REPLACES(rmdir, remove_folder);

static int remove_either(const char *path) {
    const int result = remove_file(path);
    return result != 0 && errno == EISDIR ? remove_folder(path) : result;
}
FL_REPLACES(remove, remove_either);

static int rename_with(int from_folder, const char *from, int to_folder, const char *to,
                       unsigned flags) {
    struct stat status;
    if (stat_at(from_folder, from, &status, 0) != 0) {
        return -1;
    }
    if (S_ISDIR(status.st_mode)) {
        errno = EXDEV; /* its files are kept under their old paths */
        return -1;
    }
    fl_path room;
    to = fl_overlay_path(to_folder, to, O_WRONLY | O_CREAT | (flags ? 0 : O_TRUNC), &room);
    return to ? call_at(SYS_renameat2, from_folder, from, O_RDWR, to_folder, (long)to, flags) : -1;
}
FL_REPLACES(renameat2, rename_with);

static int rename_at(int from_folder, const char *from, int to_folder, const char *to) {
    return rename_with(from_folder, from, to_folder, to, 0);
}
FL_REPLACES(renameat, rename_at);

static int rename_path(const char *from, const char *to) {
    return rename_at(AT_FDCWD, from, AT_FDCWD, to);
}
FL_REPLACES(rename, rename_path);

static int truncate_path(const char *path, off_t size) {
    const int file = open_path(path, O_WRONLY | O_CLOEXEC, 0);
    if (file < 0) {
        return -1;
    }
    const int result = ftruncate(file, size);
    close(file);
    return result;
}
FL_REPLACES(truncate, truncate_path);
FL_REPLACES(truncate64, truncate_path);

/* Temporary names are counted off, so that every run has the same ones. */
static int make_temporary(char *pattern, int suffix, int flags) {
    const size_t length = strlen(pattern);
    if (suffix < 0 || length < 6 + (size_t)suffix ||
        strncmp(pattern + length - suffix - 6, "XXXXXX", 6) != 0) {
        errno = EINVAL;
        return -1;
    }
    fl_runtime_prepare();
    int result = -1;
    do {
        char digits[8];
        snprintf(digits, sizeof digits, "%06u", fl_state->temporary_names++ % 1000000);
        memcpy(pattern + length - suffix - 6, digits, 6);
        result = flags & O_DIRECTORY ? make_folder(pattern, 0700)
                                     : open_path(pattern, O_RDWR | O_CREAT | O_EXCL | flags, 0600);
    } while (result < 0 && errno == EEXIST);
    return result;
}
FL_REPLACES(mkostemps, make_temporary);
FL_REPLACES(mkostemps64, make_temporary);

static int make_temporary_with_flags(char *pattern, int flags) {
    return make_temporary(pattern, 0, flags);
}
FL_REPLACES(mkostemp, make_temporary_with_flags);
FL_REPLACES(mkostemp64, make_temporary_with_flags);

static int make_temporary_with_suffix(char *pattern, int suffix) {
    return make_temporary(pattern, suffix, 0);
}
FL_REPLACES(mkstemps, make_temporary_with_suffix);
FL_REPLACES(mkstemps64, make_temporary_with_suffix);

static int make_temporary_file(char *pattern) {
    return make_temporary(pattern, 0, 0);
}
FL_REPLACES(mkstemp, make_temporary_file);
FL_REPLACES(mkstemp64, make_temporary_file);

static char *make_temporary_folder(char *pattern) {
    return make_temporary(pattern, 0, O_DIRECTORY) == 0 ? pattern : NULL;
}
FL_REPLACES(mkdtemp, make_temporary_folder);

static FILE *open_nameless_stream(void) {
    char pattern[] = P_tmpdir "/tmpfileXXXXXX";
    const int file = make_temporary_file(pattern);
    return file < 0 || remove_file(pattern) != 0 ? NULL : fdopen(file, "w+");
}
FL_REPLACES(tmpfile, open_nameless_stream);
FL_REPLACES(tmpfile64, open_nameless_stream);

static const char *shared_memory_path(const char *name, fl_path *room) {
    snprintf(room->text, sizeof room->text, "/dev/shm/%s", name);
    return room->text;
}

static int open_shared_memory(const char *name, int flags, mode_t mode) {
    fl_path room;
    return open_path(shared_memory_path(name, &room), flags | O_CLOEXEC, mode);
}
FL_REPLACES(shm_open, open_shared_memory);

static int remove_shared_memory(const char *name) {
    fl_path room;
    return remove_file(shared_memory_path(name, &room));
}
FL_REPLACES(shm_unlink, remove_shared_memory);
