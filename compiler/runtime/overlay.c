#include "compiler/runtime/overlay.h"

#include "compiler/runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The C library's names for these calls are ours, so this file asks the kernel itself. */
static int real_stat(int folder, const char *path, struct stat *status, int flags) {
    return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}

static int real_open(int folder, const char *path, int flags, mode_t mode) {
    return (int)syscall(SYS_openat, folder, path, flags | O_CLOEXEC, mode);
}

typedef struct {
    fl_path absolute;
    char key[FL_ENTRY_SIZE];
    char link[FL_ENTRY_SIZE + sizeof FL_PATH_SUFFIX];
} entry;

static bool read_link(int folder, const char *link, fl_path *target) {
    const ssize_t length = readlinkat(folder, link, target->text, sizeof target->text - 1);
    if (length > 0) {
        target->text[length] = '\0';
    }
    return length > 0;
}

/* A folder that the program made is really in the scratch folder, under its key. */
static bool name_folder(int folder, fl_path *name) {
    char link[FL_ENTRY_SIZE + sizeof FL_PATH_SUFFIX];
    snprintf(link, sizeof link, folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", folder);
    if (!read_link(AT_FDCWD, link, name) || name->text[0] != '/') {
        return false;
    }
    const char *last = strrchr(name->text, '/') + 1;
    if (strlen(last) == FL_ENTRY_SIZE - 1) {
        snprintf(link, sizeof link, "%.32s" FL_PATH_SUFFIX, last);
        read_link(FL_FD_FILES, link, name);
    }
    return true;
}

bool fl_overlay_working_folder(fl_path *name) {
    return name_folder(AT_FDCWD, name);
}

/* Appends `path` to the absolute `name`, without its empty, "." and ".." parts. */
static bool append_path(fl_path *name, const char *path) {
    size_t length = strcmp(name->text, "/") == 0 ? 0 : strlen(name->text);
    for (const char *part = path; *part; part += strspn(part, "/")) {
        const size_t size = strcspn(part, "/");
        if (size == 2 && strncmp(part, "..", 2) == 0) {
            while (length > 0 && name->text[--length] != '/') {
            }
        } else if (size > 1 || (size == 1 && *part != '.')) {
            if (length + size + 2 > sizeof name->text) {
                return false;
            }
            name->text[length++] = '/';
            memcpy(name->text + length, part, size);
            length += size;
        }
        part += size;
    }
    name->text[0] = '/';
    name->text[length > 0 ? length : 1] = '\0';
    return true;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* False for paths that are never redirected. */
static bool find_entry(int folder, const char *path, entry *found) {
    const char *name = found->absolute.text;
    found->absolute.text[0] = '\0';
    /* A bad pointer must fail as it would in the kernel, not crash here. */
    if ((syscall(SYS_faccessat, folder, path, F_OK) != 0 && errno == EFAULT) || !*path ||
        (*path != '/' && !name_folder(folder, &found->absolute)) ||
        !append_path(&found->absolute, path) || starts_with(name, "/proc/") ||
        starts_with(name, "/sys/") ||
        (starts_with(name, "/dev/") && !starts_with(name, "/dev/shm/"))) {
        return false;
    }
    const XXH128_hash_t hash = XXH3_128bits(name, strlen(name));
    snprintf(found->key, sizeof found->key, "%016lx%016lx", hash.high64, hash.low64);
    snprintf(found->link, sizeof found->link, "%s" FL_PATH_SUFFIX, found->key);
    return true;
}

static bool is_recorded(const entry *file) {
    struct stat status;
    return real_stat(FL_FD_FILES, file->link, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool record(const entry *file) {
    if (++fl_state->files > fl_state->start.limits.files && fl_state->phase == FL_PHASE_FAULTY) {
        errno = ENOSPC;
        return false;
    }
    return syscall(SYS_symlinkat, file->absolute.text, FL_FD_FILES, file->link) == 0 ||
           errno == EEXIST;
}

static bool copy_in(const entry *file, bool with_contents) {
    const int copy = real_open(FL_FD_FILES, file->key, O_WRONLY | O_CREAT, 0600);
    const int original = with_contents ? real_open(AT_FDCWD, file->absolute.text, O_RDONLY, 0) : -1;
    ssize_t moved = copy < 0 ? -1 : with_contents;
    while (moved > 0) {
        moved = sendfile(copy, original, NULL, 1 << 30);
    }
    const int cause = errno;
    close(copy);
    close(original);
    errno = cause;
    return moved == 0;
}

static bool can_create(const entry *file) {
    entry parent;
    fl_path path = file->absolute;
    if (append_path(&path, "..") && find_entry(AT_FDCWD, path.text, &parent) &&
        is_recorded(&parent)) {
        return syscall(SYS_faccessat, FL_FD_FILES, parent.key, W_OK) == 0;
    }
    return syscall(SYS_faccessat, AT_FDCWD, path.text, W_OK) == 0;
}

static const char *scratch_path(const char *key, fl_path *room) {
    snprintf(room->text, sizeof room->text, "/proc/self/fd/%d/%s", FL_FD_FILES, key);
    return room->text;
}

static const char *redirect(int folder, const char *path, int flags, fl_path *room) {
    if ((flags & O_TMPFILE) == O_TMPFILE) {
        return scratch_path("", room);
    }
    entry file;
    if (!find_entry(folder, path, &file)) {
        return path;
    }
    if (is_recorded(&file)) {
        return scratch_path(file.key, room);
    }
    struct stat status;
    if (real_stat(folder, path, &status, 0) != 0) {
        /* The folder may be one that the program made, whose real ".." is another. */
        path = strcpy(room->text, file.absolute.text); /* NOLINT: the two are of one size */
    }
    const bool exists = real_stat(folder, path, &status, 0) == 0;
    const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
    if (!exists && (flags & O_CREAT)) {
        return can_create(&file) && record(&file) ? scratch_path(file.key, room) : NULL;
    }
    if (!exists || !S_ISREG(status.st_mode)) {
        return path;
    }
    if (!(flags & (O_TRUNC | O_PATH))) {
        fl_survey(FL_SURVEY_INPUT, file.absolute.text, strlen(file.absolute.text) + 1);
    }
    if (!writes) {
        return path;
    }
    return syscall(SYS_faccessat, folder, path, W_OK) == 0 && copy_in(&file, !(flags & O_TRUNC)) &&
                   record(&file)
               ? scratch_path(file.key, room)
               : NULL;
}

const char *fl_overlay_path(int folder, const char *path, int flags, fl_path *room) {
    fl_runtime_prepare();
    const int saved_errno = errno;
    const char *redirected = redirect(folder, path, flags, room);
    errno = redirected ? saved_errno : path ? errno : EFAULT;
    return redirected;
}

int fl_overlay_remove(int folder, const char *path, int flags) {
    fl_runtime_prepare();
    entry file;
    struct stat status;
    if (!find_entry(folder, path, &file)) {
        return (int)syscall(SYS_unlinkat, folder, path, flags);
    }
    if (is_recorded(&file)) {
        return (int)syscall(SYS_unlinkat, FL_FD_FILES, file.key, flags);
    }
    if (real_stat(AT_FDCWD, file.absolute.text, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return -1;
    }
    if (S_ISDIR(status.st_mode) != ((flags & AT_REMOVEDIR) != 0)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ENOTDIR;
        return -1;
    }
    return record(&file) ? 0 : -1;
}
