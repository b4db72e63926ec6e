#include "workloads/program/inspect.h"

#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    BATCH = 4096, /* pages whose flags are read at a time */
    RUN = 16,     /* pages that are compared at a time */
};

/* In /proc/PID/pagemap. A page that a forked process has written is its alone. */
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)

/* A new string, or NULL. */
static char *read_proc(pid_t pid, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static bool is_in_scratch(pid_t pid, const char *link, const char *scratch, char **name) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, link);
    g_autofree char *target = g_file_read_link(path, NULL);
    const bool is_inside = target && g_str_has_prefix(target, scratch);
    *name = is_inside ? g_path_get_basename(target) : NULL;
    return is_inside;
}

/* Two descriptors of one file may share an offset, which opening them anew would part. */
static bool add_descriptor(pid_t pid, int fd, const char *scratch, fl_injection *injection,
                           struct stat *seen) {
    g_autofree char *link = g_strdup_printf("fd/%d", fd);
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, link);
    struct stat status;
    if (stat(path, &status) != 0) {
        return false;
    }
    if (S_ISCHR(status.st_mode)) {
        return true;
    }
    const uint32_t count = injection->reopened_count;
    if (!S_ISREG(status.st_mode) || status.st_nlink == 0 || count == FL_MAX_REOPENED) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (seen[i].st_ino == status.st_ino && seen[i].st_dev == status.st_dev) {
            return false;
        }
    }
    seen[count] = status;
    g_autofree char *key = NULL;
    injection->reopened[count].fd = fd;
    g_strlcpy(injection->reopened[count].key, is_in_scratch(pid, link, scratch, &key) ? key : "",
              FL_ENTRY_SIZE);
    injection->reopened_count++;
    return true;
}

typedef struct {
    uint64_t start;
    uint64_t end;
    bool is_shared;
} mapping;

/* Reads on in /proc/PID/maps to the program's next writable mapping. */
static bool next_writable(const char **lines, mapping *found) {
    while (*lines && **lines) {
        char *rest = NULL;
        found->start = strtoull(*lines, &rest, 16);
        found->end = strtoull(rest + 1, &rest, 16);
        found->is_shared = rest[4] == 's';
        *lines = strchr(rest, '\n') + 1;
        if (rest[2] == 'w' && found->start - FL_RUNTIME_START >= FL_RUNTIME_SIZE) {
            return true;
        }
    }
    return false;
}

static bool shares_memory(const char *maps) {
    for (mapping each; next_writable(&maps, &each);) {
        if (each.is_shared) {
            return true;
        }
    }
    return false;
}

bool fl_inspect_can_fork(pid_t pid, const char *scratch, fl_injection *injection) {
    g_autofree char *maps = read_proc(pid, "maps");
    g_autofree char *timers = read_proc(pid, "timers");
    g_autofree char *folder = NULL;
    if (!maps || shares_memory(maps) || strstr(maps, scratch) || (timers && *timers) ||
        is_in_scratch(pid, "cwd", scratch, &folder)) {
        return false;
    }
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);
    struct stat seen[FL_MAX_REOPENED] = {0};
    bool can_fork = descriptors != NULL;
    for (const char *name = NULL; can_fork && (name = g_dir_read_name(descriptors));) {
        const int fd = (int)g_ascii_strtoll(name, NULL, 10);
        can_fork = (fd >= FL_FD_CONTROL && fd < FL_FD_END && fd != FL_FD_SURVEY) ||
                   add_descriptor(pid, fd, scratch, injection, seen);
    }
    return can_fork;
}

typedef struct {
    pid_t pids[2];
    int page_maps[2];
    size_t written_pages;
    uint64_t flags[2][BATCH];
    char bytes[2][RUN * PAGE];
} pair;

static bool same_bytes(pair *both, uint64_t address, size_t size) {
    for (int i = 0; i < 2; i++) {
        const struct iovec here = {both->bytes[i], size};
        const struct iovec there = {(void *)address, size};
        if (process_vm_readv(both->pids[i], &here, 1, &there, 1, 0) != (ssize_t)size) {
            return false;
        }
    }
    return memcmp(both->bytes[0], both->bytes[1], size) == 0;
}

static bool is_written(const pair *both, size_t page) {
    return (both->flags[0][page] | both->flags[1][page]) & (PAGE_IS_EXCLUSIVE | PAGE_IS_SWAPPED);
}

/* Pages that neither has written are still the server's. */
static bool same_pages(pair *both, uint64_t address, size_t count) {
    for (int i = 0; i < 2; i++) {
        const size_t size = count * sizeof(uint64_t);
        if (pread(both->page_maps[i], both->flags[i], size,
                  (off_t)(address / PAGE * sizeof(uint64_t))) != (ssize_t)size) {
            return false;
        }
    }
    for (size_t page = 0, run = 0; page < count; page += MAX(run, 1)) {
        for (run = 0; run < RUN && page + run < count && is_written(both, page + run); run++) {
            both->written_pages++;
        }
        if (run > 0 && !same_bytes(both, address + page * PAGE, run * PAGE)) {
            return false;
        }
    }
    return true;
}

static bool same_memory(pair *both) {
    g_autofree char *maps = read_proc(both->pids[0], "maps");
    const char *lines = maps;
    for (mapping each; next_writable(&lines, &each);) {
        for (uint64_t address = each.start; address < each.end; address += (uint64_t)BATCH * PAGE) {
            if (!same_pages(both, address, MIN(BATCH, (each.end - address) / PAGE))) {
                return false;
            }
        }
    }
    /* Both have written their countdown at least; a kernel that shows no page tells us nothing. */
    return both->written_pages > 0;
}

bool fl_inspect_has_converged(const fl_event *event) {
    if (event->paused.twin == 0) {
        return false;
    }
    g_autofree pair *both = g_new(pair, 1);
    both->pids[0] = event->paused.trial;
    both->pids[1] = event->paused.twin;
    both->written_pages = 0;
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", both->pids[i]);
        both->page_maps[i] = open(path, O_RDONLY | O_CLOEXEC);
    }
    const bool same = same_memory(both);
    close(both->page_maps[0]);
    close(both->page_maps[1]);
    return same;
}
