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
    MOST_CONNECTIONS = 20, /* for one file in one run */
};

typedef struct {
    const fl_hub_settings *settings;
    const fl_hub_blob *blob;
    fl_context *context;
    const char *step;
    const char *partial;
    bool resumable;
    FILE *stream; /* appends to `partial` */
    GChecksum *sha256;
    size_t done;
    bool spoilt; /* by the disk or the server: what has arrived is not worth keeping */
} transfer;

static bool cannot_write(const char *path, fl_error *error) {
    return fl_fail(error, FL_CANNOT_RUN, "cannot write %s (%s); HF_HUB_CACHE moves the cache", path,
                   g_strerror(errno));
}

static bool start_over(transfer *state, fl_error *error) {
    state->done = 0;
    g_checksum_reset(state->sha256);
    return (fflush(state->stream) == 0 && ftruncate(fileno(state->stream), 0) == 0) ||
           cannot_write(state->partial, error);
}

static bool store(transfer *state, size_t place, const char *bytes, size_t count, fl_error *error) {
    if (place == 0 && !start_over(state, error)) {
        return false;
    }
    if (place != state->done) {
        return fl_fail(error, FL_CANNOT_RUN, "the hub sends another part than was asked for");
    }
    state->done += count;
    if (state->blob->size && state->done > state->blob->size) {
        return fl_fail(error, FL_CANNOT_RUN, "the hub sends more than it announced");
    }
    g_checksum_update(state->sha256, (const guchar *)bytes, (gssize)count);
    return fwrite(bytes, 1, count, state->stream) == count ||
           cannot_write(state->blob->path, error);
}

static bool receive(void *receiver, size_t place, const char *bytes, size_t count,
                    fl_error *error) {
    transfer *state = receiver;
    size_t size = state->blob->size;
    state->spoilt = !store(state, place, bytes, count, error);
    if (size >= QUIET_BYTES && (state->done == size || state->done % QUIET_BYTES < count)) {
        size_t total = (size + QUIET_BYTES - 1) >> 20;
        state->context->progress(state->context, state->step,
                                 state->done == size ? total : state->done >> 20, total);
    }
    return !state->spoilt;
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

static bool verify(const transfer *state, fl_error *error) {
    const fl_hub_blob *blob = state->blob;
    bool intact = !blob->size || state->done == blob->size;
    /* A mirror may make ETags of its own; then only the length is known. */
    if (strlen(blob->etag) == SHA256_DIGITS) {
        intact = intact && strcmp(g_checksum_get_string(state->sha256), blob->etag) == 0;
    } else if (strlen(blob->etag) == SHA1_DIGITS) {
        intact = intact && has_git_name(state->partial, blob->etag);
    }
    return intact ||
           fl_fail(error, FL_CANNOT_RUN, "what arrived does not match its hash or length");
}

/* Takes up what an earlier run left. Anything else in the file goes when the first byte comes. */
static void adopt_partial(transfer *state) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(state->partial, FALSE, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    if (state->resumable && size > 0 && size <= state->blob->size) {
        g_checksum_update(state->sha256, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)size);
        state->done = size;
    }
}

/* Connects again for as long as each connection gets further than the last. */
static bool fetch_rest(transfer *state, fl_error *error) {
    for (int connection = 1; !state->resumable || state->done < state->blob->size; connection++) {
        size_t start = state->done;
        if (fl_hub_get(state->settings, state->blob->url, start, receive, state, error)) {
            break;
        }
        if (!state->resumable || state->spoilt || state->done <= start ||
            connection == MOST_CONNECTIONS) {
            return false;
        }
    }
    state->spoilt = fflush(state->stream) != 0 || fsync(fileno(state->stream)) != 0;
    return !state->spoilt || cannot_write(state->partial, error);
}

static bool complete(transfer *state, fl_error *error) {
    bool adopted = state->done > 0;
    if (!fetch_rest(state, error)) {
        return false;
    }
    if (verify(state, error)) {
        return true;
    }
    /* A power cut may have damaged the part that was on disk. */
    if (adopted && start_over(state, error)) {
        return complete(state, error);
    }
    state->spoilt = true;
    return false;
}

/* Only a hash can show that parts from two connections belong together. */
static bool download(const fl_hub_settings *settings, const fl_hub_blob *blob, const char *partial,
                     bool locked, fl_context *context, fl_error *error) {
    FILE *stream = fopen(partial, "abe");
    if (!stream) {
        return cannot_write(partial, error);
    }
    g_autofree char *step = g_strdup_printf("downloading %s (MiB)", blob->file);
    g_autoptr(GChecksum) sha256 = g_checksum_new(G_CHECKSUM_SHA256);
    bool hashed = strlen(blob->etag) == SHA256_DIGITS || strlen(blob->etag) == SHA1_DIGITS;
    transfer state = {.settings = settings,
                      .blob = blob,
                      .context = context,
                      .step = step,
                      .partial = partial,
                      .resumable = hashed && blob->size > 0,
                      .stream = stream,
                      .sha256 = sha256};
    adopt_partial(&state);
    bool done = complete(&state, error);
    fclose(stream);
    if (done && (rename(partial, blob->path) == 0 || cannot_write(blob->path, error))) {
        return true;
    }
    bool keep = locked && state.resumable && !state.spoilt && state.done > 0;
    if (!keep) {
        unlink(partial);
    }
    return fl_fail(error, FL_CANNOT_RUN, "the download of %s failed: %s%s", blob->file,
                   error->message, keep ? "; the same command resumes it" : "");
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
    /* With one name, the next attempt resumes what a killed one left. Some cluster file systems
     * have no locks, and there each process needs its own. */
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *partial =
        g_strdup_printf("%s.%s.incomplete", blob->path, locked ? "faultline" : unique);
    struct stat status;
    bool cached =
        stat(blob->path, &status) == 0 && (!blob->size || (size_t)status.st_size == blob->size);
    bool done = cached || download(settings, blob, partial, locked, context, error);
    close(lock);
    return done;
}
