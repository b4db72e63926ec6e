#include "harness/store/lock.h"

#include "harness/store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct fl_lock {
    char *path;
    int descriptor;
};

static bool still_named(int descriptor, const char *path) {
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static void explain_refusal(const char *results, const char *path, fl_error *error) {
    if (errno == EWOULDBLOCK) {
        fl_error_set(error, FL_CANNOT_RUN,
                     "another process is writing to %s; wait for it, or name another file with -o",
                     results);
        return;
    }
    fl_error_set(error, FL_CANNOT_RUN, "cannot lock %s: %s; name a file elsewhere with -o", results,
                 g_strerror(errno));
    unlink(path);
}

fl_lock *fl_lock_take(const char *results, fl_error *error) {
    g_autofree char *path = g_strconcat(results, ".faultline-lock", NULL);
    for (;;) {
        const int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            fl_cannot_write(results, error);
            return NULL;
        }
        if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
            explain_refusal(results, path, error);
            close(descriptor);
            return NULL;
        }
        /* The last holder may have removed the file between our opening and locking it. */
        if (still_named(descriptor, path)) {
            fl_lock *lock = g_new(fl_lock, 1);
            *lock = (fl_lock){g_steal_pointer(&path), descriptor};
            return lock;
        }
        close(descriptor);
    }
}

void fl_lock_release(fl_lock *lock) {
    if (lock) {
        unlink(lock->path);
        close(lock->descriptor);
        g_free(lock->path);
        g_free(lock);
    }
}
