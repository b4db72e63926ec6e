#include "workloads/vit/input/hub_http.h"

#include <curl/curl.h>
#include <glib.h>

enum {
    MAX_REDIRECTS = 10,
    MAX_CONNECT_SECONDS = 30,
};

typedef struct {
    CURL *curl;
    GHashTable *headers;     /* of the latest response, by lower-case name */
    fl_hub_receive *receive; /* NULL for HEAD */
    void *receiver;
    size_t start;    /* the first byte asked for */
    size_t received; /* of the body */
    bool refused;    /* by `receive`, which has then filled `error` */
    fl_error *error;
} request;

static long status_of(const request *state) {
    long status = 0;
    curl_easy_getinfo(state->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *pointer) {
    request *state = pointer;
    g_autofree char *line = g_strndup(bytes, size * count);
    char *colon = strchr(line, ':');
    if (colon) {
        g_hash_table_insert(state->headers, g_ascii_strdown(line, colon - line),
                            g_strdup(g_strstrip(colon + 1)));
    }
    return size * count;
}

static bool carries_file(long status) {
    return status == 200 || status == 206;
}

/* As in `Content-Range: bytes 500-999/1000`. */
static size_t start_of_body(const request *state) {
    const char *range = g_hash_table_lookup(state->headers, "content-range");
    return range && status_of(state) == 206
               ? g_ascii_strtoull(range + strcspn(range, "0123456789"), NULL, 10)
               : 0;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *pointer) {
    request *state = pointer;
    if (state->receive && carries_file(status_of(state))) {
        state->refused = !state->receive(state->receiver, start_of_body(state) + state->received,
                                         bytes, size * count, state->error);
        state->received += size * count;
    }
    return state->refused ? 0 : size * count;
}

/* Parsed by libcurl, which is what will connect. */
static char *origin_of(const char *url) {
    static const CURLUPart parts[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    CURLU *parsed = curl_url();
    curl_url_set(parsed, CURLUPART_URL, url, 0);
    char *texts[G_N_ELEMENTS(parts)] = {NULL};
    bool valid = true;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        valid = valid && curl_url_get(parsed, parts[i], &texts[i], CURLU_DEFAULT_PORT) == CURLUE_OK;
    }
    valid = valid && (strcmp(texts[0], "https") == 0 || strcmp(texts[0], "http") == 0);
    char *origin = valid ? g_strdup_printf("%s://%s:%s", texts[0], texts[1], texts[2]) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        curl_free(texts[i]);
    }
    curl_url_cleanup(parsed);
    return origin;
}

static void configure(const fl_hub_settings *settings, request *state) {
    CURL *curl = state->curl;
    long patience = state->receive ? settings->stall_seconds : settings->head_seconds;
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "faultline/" FL_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, state);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, state);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, MIN(patience, (long)MAX_CONNECT_SECONDS));
    if (state->receive) {
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience);
    } else {
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
        curl_easy_setopt(curl, CURLOPT_TIMEOUT, patience);
    }
    if (state->start > 0) {
        g_autofree char *range = g_strdup_printf("%zu-", state->start);
        curl_easy_setopt(curl, CURLOPT_RANGE, range);
    }
    if (settings->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
    }
    if (settings->ca_folder) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, settings->ca_folder);
    }
}

/* Messages name the origin and never the address, which may hold a password or a signature. */
static bool exchange(const fl_hub_settings *settings, request *state, const char *url) {
    g_autofree char *home = origin_of(settings->endpoint);
    g_autofree char *origin = origin_of(url);
    if (!home || !origin) {
        return fl_fail(state->error, FL_CANNOT_RUN, "%s is not an http:// or https:// address",
                       home ? "a redirect" : "HF_ENDPOINT");
    }
    struct curl_slist *headers = NULL;
    if (settings->token && g_ascii_strcasecmp(origin, home) == 0) {
        g_autofree char *line = g_strconcat("Authorization: Bearer ", settings->token, NULL);
        headers = curl_slist_append(NULL, line);
    }
    g_hash_table_remove_all(state->headers);
    curl_easy_setopt(state->curl, CURLOPT_URL, url);
    curl_easy_setopt(state->curl, CURLOPT_HTTPHEADER, headers);
    CURLcode code = curl_easy_perform(state->curl);
    curl_slist_free_all(headers);
    if (code != CURLE_OK && !state->refused) {
        fl_error_set(state->error, FL_CANNOT_RUN, "the connection to %s failed (%s)", origin,
                     curl_easy_strerror(code));
    }
    return code == CURLE_OK;
}

/* The hub says it as in `RateLimit: "resolvers";r=0;t=55`, and a mirror may send Retry-After. */
static unsigned seconds_to_wait(const request *state) {
    const char *limit = g_hash_table_lookup(state->headers, "ratelimit");
    const char *reset = limit ? strstr(limit, "t=") : NULL;
    curl_off_t after = 0;
    curl_easy_getinfo(state->curl, CURLINFO_RETRY_AFTER, &after);
    const int64_t seconds = reset ? g_ascii_strtoll(reset + strlen("t="), NULL, 10) : after;
    return (unsigned)CLAMP(seconds, 0, G_MAXINT);
}

/* The hub describes a large file in the redirect to its storage, whose own ETag is no hash. */
static void read_reply(const request *state, bool redirect, fl_hub_reply *reply) {
    const char *commit = g_hash_table_lookup(state->headers, "x-repo-commit");
    const char *etag = g_hash_table_lookup(state->headers, "x-linked-etag");
    const char *size = g_hash_table_lookup(state->headers, "x-linked-size");
    if (!redirect) {
        etag = etag ? etag : g_hash_table_lookup(state->headers, "etag");
        size = size ? size : g_hash_table_lookup(state->headers, "content-length");
    }
    reply->status = status_of(state);
    reply->size = size ? g_ascii_strtoull(size, NULL, 10) : 0;
    reply->wait_seconds = reply->status == 429 ? seconds_to_wait(state) : 0;
    if (commit) {
        g_strlcpy(reply->commit, commit, sizeof reply->commit);
    }
    if (etag) {
        g_strlcpy(reply->etag, g_str_has_prefix(etag, "W/") ? etag + 2 : etag, sizeof reply->etag);
        g_strstrip(g_strdelimit(reply->etag, "\"", ' '));
    }
}

static bool follow(const fl_hub_settings *settings, request *state, const char *first,
                   fl_hub_reply *reply) {
    g_autofree char *url = g_strdup(first);
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
        if (!exchange(settings, state, url)) {
            return false;
        }
        char *next = NULL;
        curl_easy_getinfo(state->curl, CURLINFO_REDIRECT_URL, &next);
        read_reply(state, next != NULL, reply);
        if (!next || (!state->receive && *reply->etag && *reply->commit)) {
            return true;
        }
        g_free(url);
        url = g_strdup(next);
    }
    return fl_fail(state->error, FL_CANNOT_RUN, "the hub redirects without end");
}

static bool perform(const fl_hub_settings *settings, request *state, const char *url,
                    fl_hub_reply *reply) {
    *reply = (fl_hub_reply){0};
    state->curl = curl_easy_init();
    if (!state->curl) {
        return fl_fail(state->error, FL_CANNOT_RUN, "libcurl does not start");
    }
    state->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    configure(settings, state);
    bool done = follow(settings, state, url, reply);
    curl_easy_cleanup(state->curl);
    g_hash_table_unref(state->headers);
    return done;
}

bool fl_hub_head(const fl_hub_settings *settings, const char *url, fl_hub_reply *reply,
                 fl_error *error) {
    request state = {.error = error};
    return perform(settings, &state, url, reply);
}

bool fl_hub_get(const fl_hub_settings *settings, const char *url, size_t start,
                fl_hub_receive *receive, void *receiver, fl_error *error) {
    request state = {.receive = receive, .receiver = receiver, .start = start, .error = error};
    fl_hub_reply reply;
    return perform(settings, &state, url, &reply) &&
           (carries_file(reply.status) ||
            fl_fail(error, FL_CANNOT_RUN, "the hub answers %ld", reply.status));
}
