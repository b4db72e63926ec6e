#include "workloads/vit/input/hub.h"

#include "base/file.h"
#include "workloads/vit/input/hub_blob.h"

#include <errno.h>
#include <unistd.h>

enum {
    MOST_WAITS = 3,
    LONGEST_WAIT_SECONDS = 600,
};

/* Under `folder`: blobs/ETAG holds contents, snapshots/COMMIT/FILE links to them, refs/main holds
 * the current commit, and .no_exist/COMMIT/FILE records that there is no such file. */
struct fl_hub {
    char *name;
    fl_context *context;
    fl_hub_settings settings;
    char *folder;
    char *locks;
    char commit[FL_HUB_ID_SIZE];
    bool online;
    fl_error outage; /* why not */
};

bool fl_hub_is_name(const char *name) {
    return g_regex_match_simple("^\\w[\\w.-]{0,95}/\\w[\\w.-]{0,95}\\z", name, G_REGEX_RAW, 0) &&
           !strstr(name, "--") && !strstr(name, "..");
}

static bool is_commit(const char *text) {
    return g_regex_match_simple("^[0-9a-f]{40}\\z", text, G_REGEX_RAW, 0);
}

static char *file_url(const fl_hub *hub, const char *revision, const char *file) {
    return g_strdup_printf("%s/%s/resolve/%s/%s", hub->settings.endpoint, hub->name, revision,
                           file);
}

/* The tasks of a job array share an address, and so the hub's limit on requests. */
static bool head_within_limit(const fl_hub *hub, const char *url, fl_hub_reply *reply,
                              fl_error *error) {
    const bool cache_can_serve = !hub->online && is_commit(hub->commit);
    for (int waits = 0; fl_hub_head(&hub->settings, url, reply, error); waits++) {
        if (reply->status != 429 || cache_can_serve || waits == MOST_WAITS ||
            reply->wait_seconds > LONGEST_WAIT_SECONDS) {
            return true;
        }
        const unsigned seconds = reply->wait_seconds ? reply->wait_seconds : 2U << waits;
        g_autofree char *line =
            g_strdup_printf("Waiting %u s, as the hub has had too many requests.", seconds);
        hub->context->say(hub->context, line);
        g_usleep((gulong)seconds * G_USEC_PER_SEC);
    }
    return false;
}

/* Succeeds if the file exists, and also if the repository does and the file does not. */
static bool ask(const fl_hub *hub, const char *revision, const char *file, fl_hub_reply *reply,
                fl_error *error) {
    g_autofree char *url = file_url(hub, revision, file);
    if (!head_within_limit(hub, url, reply, error)) {
        return false;
    }
    if (reply->status < 400 || (reply->status == 404 && strcmp(revision, "main") != 0)) {
        return true;
    }
    if (reply->status == 401 || reply->status == 403 || reply->status == 404) {
        return fl_fail(error, FL_BAD_INPUT,
                       "there is no such folder, and the hub answers %ld for its %s; check the "
                       "name, and for a private or gated model set HF_TOKEN",
                       reply->status, file);
    }
    return fl_fail(error, FL_CANNOT_RUN, "the hub answers %ld; try again later", reply->status);
}

static bool ask_commit(fl_hub *hub, fl_error *error) {
    if (hub->settings.offline) {
        return fl_fail(error, FL_CANNOT_RUN, "HF_HUB_OFFLINE forbids downloads");
    }
    fl_hub_reply reply;
    if (!ask(hub, "main", "config.json", &reply, error)) {
        return false;
    }
    g_strlcpy(hub->commit, reply.commit, sizeof hub->commit);
    return is_commit(hub->commit) ||
           fl_fail(error, FL_CANNOT_RUN,
                   "the reply names no commit; check HF_ENDPOINT and proxies");
}

static bool read_cached_commit(const fl_hub *hub, char *commit) {
    g_autofree char *path = g_build_filename(hub->folder, "refs", "main", NULL);
    fl_error ignored;
    g_autofree char *text = fl_file_read_text(path, FL_HUB_ID_SIZE, &ignored);
    g_strlcpy(commit, text ? g_strstrip(text) : "", FL_HUB_ID_SIZE);
    return is_commit(commit);
}

/* For records that only save a request, so that a read-only cache still works. */
static void write_record(const char *path, const char *text) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777);
    g_file_set_contents(path, text, -1, NULL);
}

static bool report_outage(const fl_hub *hub, const char *missing, fl_error *error) {
    if (hub->outage.status == FL_BAD_INPUT) {
        *error = hub->outage;
    } else {
        fl_error_set(error, hub->outage.status,
                     "is not a folder, %s is not in the hub cache (%s), and %s", missing,
                     hub->settings.cache, hub->outage.message);
    }
    return fl_blame(error, hub->name);
}

fl_hub *fl_hub_open(const char *name, fl_context *context, fl_error *error) {
    fl_hub *hub = g_new0(fl_hub, 1);
    hub->name = g_strdup(name);
    hub->context = context;
    fl_hub_settings_read(&hub->settings);
    g_autoptr(GString) folder = g_string_new(name);
    g_string_replace(g_string_prepend(folder, "models/"), "/", "--", 0);
    hub->folder = g_build_filename(hub->settings.cache, folder->str, NULL);
    hub->locks = g_build_filename(hub->settings.cache, ".locks", folder->str, NULL);

    read_cached_commit(hub, hub->commit);
    hub->online = ask_commit(hub, &hub->outage);
    if (!hub->online && !read_cached_commit(hub, hub->commit)) {
        report_outage(hub, "the model", error);
        fl_hub_close(hub, false);
        return NULL;
    }
    if (!hub->online && !hub->settings.offline) {
        g_autofree char *line =
            g_strdup_printf("Using the cached %s: the hub did not give its newest version.", name);
        context->say(context, line);
    }
    return hub;
}

void fl_hub_close(fl_hub *hub, bool complete) {
    char cached[FL_HUB_ID_SIZE];
    if (complete && (!read_cached_commit(hub, cached) || strcmp(cached, hub->commit) != 0)) {
        g_autofree char *path = g_build_filename(hub->folder, "refs", "main", NULL);
        write_record(path, hub->commit);
    }
    fl_hub_settings_clear(&hub->settings);
    g_free(hub->locks);
    g_free(hub->folder);
    g_free(hub->name);
    g_free(hub);
}

static char *commit_path(const fl_hub *hub, const char *kind, const char *file) {
    return g_build_filename(hub->folder, kind, hub->commit, file, NULL);
}

bool fl_hub_find_first(fl_hub *hub, const char *const *files, size_t *index, fl_error *error) {
    const char *unknown = NULL;
    for (*index = 0; files[*index]; ++*index) {
        const char *file = files[*index];
        g_autofree char *link = commit_path(hub, "snapshots", file);
        g_autofree char *absence = commit_path(hub, ".no_exist", file);
        if (g_file_test(link, G_FILE_TEST_EXISTS)) {
            return true;
        }
        if (g_file_test(absence, G_FILE_TEST_EXISTS)) {
            continue;
        }
        if (!hub->online) {
            unknown = unknown ? unknown : file;
            continue;
        }
        fl_hub_reply reply;
        if (!ask(hub, hub->commit, file, &reply, error)) {
            return fl_blame(error, hub->name);
        }
        if (reply.status != 404) {
            return true;
        }
        /* A 404 without the commit may be a proxy's, and must not be remembered. */
        if (strcmp(reply.commit, hub->commit) == 0) {
            write_record(absence, "");
        }
    }
    return !unknown || report_outage(hub, unknown, error);
}

static bool link_blob(const char *etag, const char *link, fl_error *error) {
    g_autofree char *parent = g_path_get_dirname(link);
    g_autofree char *target = g_build_filename("..", "..", "blobs", etag, NULL);
    if (g_mkdir_with_parents(parent, 0777) != 0 ||
        (symlink(target, link) != 0 && errno != EEXIST)) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot create %s (%s)", link, g_strerror(errno));
    }
    return true;
}

static bool download(const fl_hub *hub, const char *file, const char *link, fl_error *error) {
    fl_hub_reply reply;
    if (!ask(hub, hub->commit, file, &reply, error)) {
        return false;
    }
    if (!g_regex_match_simple("^\\w[\\w-]*\\z", reply.etag, G_REGEX_RAW, 0)) {
        return fl_fail(error, FL_CANNOT_RUN, "the hub gives no usable ETag for %s", file);
    }
    g_autofree char *url = file_url(hub, hub->commit, file);
    g_autofree char *path = g_build_filename(hub->folder, "blobs", reply.etag, NULL);
    g_autofree char *lock = g_strdup_printf("%s/%s.lock", hub->locks, reply.etag);
    fl_hub_blob blob = {.file = file,
                        .url = url,
                        .etag = reply.etag,
                        .size = reply.size,
                        .path = path,
                        .lock = lock};
    return fl_hub_blob_fetch(&hub->settings, &blob, hub->context, error) &&
           link_blob(reply.etag, link, error);
}

char *fl_hub_fetch(fl_hub *hub, const char *file, fl_error *error) {
    g_autofree char *link = commit_path(hub, "snapshots", file);
    if (!g_file_test(link, G_FILE_TEST_EXISTS) && !download(hub, file, link, error)) {
        fl_error_name(error, hub->name);
        return NULL;
    }
    return g_steal_pointer(&link);
}
