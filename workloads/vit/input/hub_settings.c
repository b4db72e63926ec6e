#include "workloads/vit/input/hub_settings.h"

#include "base/file.h"
#include "base/number.h"

#include <math.h>

enum {
    DEFAULT_SECONDS = 10,
    MAX_SECONDS = 24 * 60 * 60, /* libcurl rejects what overflows an int of milliseconds */
    MAX_TOKEN_BYTES = 1 << 16,
};

/* An empty variable counts as unset. */
static const char *variable(const char *name, const char *otherwise) {
    const char *value = g_getenv(name);
    return value && *value ? value : otherwise;
}

static bool is_on(const char *value) {
    return g_regex_match_simple("^(1|on|yes|true)$", value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static long seconds(const char *name) {
    double value = 0;
    if (!fl_parse_real(variable(name, ""), &value) || value <= 0) {
        return DEFAULT_SECONDS;
    }
    return (long)ceil(fmin(value, MAX_SECONDS));
}

static gboolean append_variable(const GMatchInfo *match, GString *path,
                                void *unused G_GNUC_UNUSED) {
    g_autofree char *reference = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append(path, variable(name, reference));
    return false;
}

/* As huggingface_hub does, since files of settings often hold /scratch/$USER unexpanded. */
static char *expand_variables(const char *path) {
    g_autoptr(GRegex) reference = g_regex_new("\\$(?|(\\w+)|\\{(\\w+)\\})", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(reference, path, -1, 0, 0, append_variable, NULL, NULL);
}

/* `chosen` if it is set, and otherwise `parent`/`child`. */
static char *choose_path(const char *chosen, const char *parent, const char *child) {
    if (!chosen) {
        return g_build_filename(parent, child, NULL);
    }
    g_autofree char *path = expand_variables(chosen);
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 1, NULL)
                                        : g_steal_pointer(&path);
}

static char *read_token(const char *home) {
    if (is_on(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN", ""))) {
        return NULL;
    }
    g_autofree char *token =
        g_strdup(variable("HF_TOKEN", variable("HUGGING_FACE_HUB_TOKEN", NULL)));
    if (!token) {
        g_autofree char *path = choose_path(variable("HF_TOKEN_PATH", NULL), home, "token");
        fl_error ignored;
        token = fl_file_read_text(path, MAX_TOKEN_BYTES, &ignored);
    }
    /* A line break would end the header that carries it. */
    if (!token || !*g_strstrip(g_strdelimit(token, "\r\n", ' '))) {
        return NULL;
    }
    return g_steal_pointer(&token);
}

void fl_hub_settings_read(fl_hub_settings *settings) {
    g_autofree char *caches =
        choose_path(variable("XDG_CACHE_HOME", NULL), g_get_home_dir(), ".cache");
    g_autofree char *home = choose_path(variable("HF_HOME", NULL), caches, "huggingface");
    const char *cache = variable("HF_HUB_CACHE", variable("HUGGINGFACE_HUB_CACHE", NULL));
    const char *bundle = variable("REQUESTS_CA_BUNDLE", variable("CURL_CA_BUNDLE", NULL));
    *settings = (fl_hub_settings){
        .cache = choose_path(cache, home, "hub"),
        .endpoint = g_strdup(variable("HF_ENDPOINT", "https://huggingface.co")),
        .token = read_token(home),
        .ca_file = g_strdup(variable("SSL_CERT_FILE", bundle)),
        .ca_folder = g_strdup(variable("SSL_CERT_DIR", NULL)),
        .offline = is_on(variable("HF_HUB_OFFLINE", variable("TRANSFORMERS_OFFLINE", ""))),
        .head_seconds = seconds("HF_HUB_ETAG_TIMEOUT"),
        .stall_seconds = seconds("HF_HUB_DOWNLOAD_TIMEOUT"),
    };
    while (g_str_has_suffix(settings->endpoint, "/")) {
        settings->endpoint[strlen(settings->endpoint) - 1] = '\0';
    }
}

void fl_hub_settings_clear(fl_hub_settings *settings) {
    g_free(settings->cache);
    g_free(settings->endpoint);
    g_free(settings->token);
    g_free(settings->ca_file);
    g_free(settings->ca_folder);
}
