#include "workloads/vit/input/hub_blob.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHA1_DIGITS = 40,
    SHA256_DIGITS = 64,
    QUIET_BYTES = 1 << 20, /* smaller files show no progress */
};

typedef struct {
    const fl_hub_blob *blob;
    fl_context *context;
    const char *step;
    FILE *stream;
    GChecksum *sha256;
    size_t done;
} transfer;

static bool cannot_write(const char *path, fl_error *error) {
    return fl_fail(error, FL_CANNOT_RUN, "cannot write %s (%s); HF_HUB_CACHE moves the cache", path,
                   g_strerror(errno));
}

static bool receive(void *receiver, const char *bytes, size_t count, fl_error *error) {
    transfer *state = receiver;
    size_t size = state->blob->size;
    state->done += count;
    if (size && state->done > size) {
        return fl_fail(error, FL_CANNOT_RUN, "the hub sends more than it announced");
    }
    if (fwrite(bytes, 1, count, state->stream) != count) {
        return cannot_write(state->blob->path, error);
    }
    g_checksum_update(state->sha256, (const guchar *)bytes, (gssize)count);
    if (size >= QUIET_BYTES && (state->done == size || state->done % QUIET_BYTES < count)) {
        size_t total = (size + QUIET_BYTES - 1) >> 20;
        state->context->progress(state->context, state->step,
                                 state->done == size ? total : state->done >> 20, total);
    }
    return true;
}

/* Git hashes the length first, so this cannot be done as the bytes arrive. */
static bool has_git_name(const char *path, const char *name) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file) {
        return false;
    }
    size_t size = g_mapped_file_get_length(file);
    g_autofree char *header = g_strdup_printf("blob %zu", size);
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sha1, (const guchar *)header, (gssize)strlen(header) + 1);
    g_checksum_update(sha1, (const guchar *)g_mapped_file_get_contents(file), (gssize)size);
    return strcmp(g_checksum_get_string(sha1), name) == 0;
}

static bool verify(const transfer *state, const char *path, fl_error *error) {
    const fl_hub_blob *blob = state->blob;
    bool intact = !blob->size || state->done == blob->size;
    /* A mirror may make ETags of its own; then only the length is known. */
    if (strlen(blob->etag) == SHA256_DIGITS) {
        intact = intact && strcmp(g_checksum_get_string(state->sha256), blob->etag) == 0;
    } else if (strlen(blob->etag) == SHA1_DIGITS) {
        intact = intact && has_git_name(path, blob->etag);
    }
    return intact ||
           fl_fail(error, FL_CANNOT_RUN, "what arrived does not match its hash or length");
}

static bool download(const fl_hub_settings *settings, const fl_hub_blob *blob, const char *partial,
                     fl_context *context, fl_error *error) {
    FILE *stream = fopen(partial, "wbe");
    if (!stream) {
        return cannot_write(partial, error);
    }
    g_autofree char *step = g_strdup_printf("downloading %s (MiB)", blob->file);
    g_autoptr(GChecksum) sha256 = g_checksum_new(G_CHECKSUM_SHA256);
    transfer state = {blob, context, step, stream, sha256, 0};
    bool done =
        fl_hub_get(settings, blob->url, receive, &state, error) &&
        ((fflush(stream) == 0 && fsync(fileno(stream)) == 0) || cannot_write(partial, error));
    fclose(stream);
    done = done && verify(&state, partial, error) &&
           (rename(partial, blob->path) == 0 || cannot_write(blob->path, error));
    if (!done) {
        unlink(partial);
        fl_error_set(error, FL_CANNOT_RUN, "the download of %s failed: %s", blob->file,
                     error->message);
    }
    return done;
}

static bool make_parent(const char *path, fl_error *error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, 0777) == 0 || cannot_write(parent, error);
}

bool fl_hub_blob_fetch(const fl_hub_settings *settings, const fl_hub_blob *blob,
                       fl_context *context, fl_error *error) {
    if (!make_parent(blob->path, error) || !make_parent(blob->lock, error)) {
        return false;
    }
    int lock = open(blob->lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) {
        return cannot_write(blob->lock, error);
    }
    bool locked = flock(lock, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno == EWOULDBLOCK) {
        context->say(context, "Waiting for another download of the same model.");
        locked = flock(lock, LOCK_EX) == 0;
    }
    /* With one name, the next attempt replaces what a killed one left. Some cluster file systems
     * have no locks, and there each process needs its own. */
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *partial =
        g_strdup_printf("%s.%s.incomplete", blob->path, locked ? "faultline" : unique);
    struct stat status;
    bool cached =
        stat(blob->path, &status) == 0 && (!blob->size || (size_t)status.st_size == blob->size);
    bool done = cached || download(settings, blob, partial, context, error);
    close(lock);
    return done;
}
