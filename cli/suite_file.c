#include "cli/suite.h"
#include "cli/yaml.h"

#include "workloads/suites/suites.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_BYTES = 1 << 20,
    MOST_ENTRIES = 10000,
    MOST_MERGE_DEPTH = 16,
    /* Aliases let a small file stand for a huge one. */
    MOST_EXPANDED_BYTES = 16 << 20,
    BYTES_A_NODE = 32,
};

typedef struct fy_node yaml_node;

typedef struct {
    fl_suite *suite;
    size_t expanded_bytes;
    fl_error *error;
} suite_reader;

#define REFUSE(reader, ...) fl_layer_refuse((reader)->suite->defaults, (reader)->error, __VA_ARGS__)

/* Replaces an alias with what it names. An empty value may be NULL. */
static bool follow(suite_reader *reader, yaml_node **node, int line) {
    if (*node && fy_node_is_alias(*node)) {
        const char *anchor = fy_node_get_scalar0(*node);
        *node = fy_node_dereference(*node);
        if (!*node || fy_node_is_alias(*node)) {
            return REFUSE(reader, line, "no anchor is named '%s'", anchor);
        }
    }
    reader->expanded_bytes += BYTES_A_NODE;
    if (*node && fy_node_is_scalar(*node)) {
        reader->expanded_bytes += fy_node_get_scalar_length(*node);
    }
    return reader->expanded_bytes <= MOST_EXPANDED_BYTES ||
           REFUSE(reader, line, "aliases expand the suite past %d MiB", MOST_EXPANDED_BYTES >> 20);
}

static const char *read_scalar(suite_reader *reader, yaml_node *node, int line) {
    if (!follow(reader, &node, line)) {
        return NULL;
    }
    if (node && !fy_node_is_scalar(node)) {
        REFUSE(reader, line, "expected a plain value here; quote it if it has ': ', [ or {");
        return NULL;
    }
    const char *text = node ? fy_node_get_scalar0(node) : NULL;
    if (text && strlen(text) != fy_node_get_scalar_length(node)) {
        REFUSE(reader, line, "a value cannot hold a NUL character");
        return NULL;
    }
    return text ? text : "";
}

static bool is_merge(struct fy_node_pair *pair) {
    yaml_node *key = fy_node_pair_key(pair);
    return key && fy_node_is_scalar(key) && !fy_node_is_alias(key) &&
           g_strcmp0(fy_node_get_scalar0(key), "<<") == 0;
}

/* Steps through a sequence's items; any other node is a sequence of itself. */
static bool next_item(yaml_node *node, void **place, yaml_node **item) {
    if (node && fy_node_is_sequence(node)) {
        *item = fy_node_sequence_iterate(node, place);
        return *item != NULL;
    }
    const bool first = *place == NULL;
    *item = node;
    *place = item;
    return first;
}

/* `n` is `trials`, as -n is --trials, and `half_width` is `half-width`. */
static char *option_name(const char *key) {
    for (const fl_option *option = fl_core_options; option->name; option++) {
        if (option->letter && key[0] == option->letter && key[1] == '\0') {
            return g_strdup(option->name);
        }
    }
    return g_strdelimit(g_strdup(key), "_", '-');
}

/* `seen` holds the layer's names, each with the mapping that gave it. */
static bool read_setting(suite_reader *reader, yaml_node *mapping, struct fy_node_pair *pair,
                         fl_layer *layer, GHashTable *seen, int line) {
    const char *key = read_scalar(reader, fy_node_pair_key(pair), line);
    yaml_node *value = fy_node_pair_value(pair);
    if (!key || !follow(reader, &value, line)) {
        return false;
    }
    g_autofree char *name = option_name(key);
    const guint before = layer->settings->len;
    if (g_hash_table_contains(seen, name)) {
        return g_hash_table_lookup(seen, name) != mapping ||
               REFUSE(reader, line, "'%s' is given twice", name);
    }
    g_hash_table_insert(seen, g_strdup(name), mapping);
    yaml_node *item = NULL;
    for (void *place = NULL; next_item(value, &place, &item);) {
        const char *text = read_scalar(reader, item, line);
        if (!text) {
            return false;
        }
        reader->expanded_bytes += strlen(name);
        fl_layer_add(layer, name, text, line);
    }
    const bool single = strcmp(name, "command") == 0 || strcmp(name, "workload") == 0;
    if (single && layer->settings->len > before + 1) {
        return REFUSE(reader, line, "'%s' takes one value, not a list", name);
    }
    return layer->settings->len > before || REFUSE(reader, line, "'%s' is an empty list", name);
}

/* A mapping's own keys win over those that it merges, and earlier merges over later ones. */
static bool read_mapping(suite_reader *reader, yaml_node *node, fl_layer *layer, GHashTable *seen,
                         int line, int depth) {
    if (!follow(reader, &node, line)) {
        return false;
    }
    if (!node || !fy_node_is_mapping(node)) {
        return REFUSE(reader, line, "expected lines of the form 'option: value'");
    }
    if (depth > MOST_MERGE_DEPTH) {
        return REFUSE(reader, line, "merges nest more than %d deep", MOST_MERGE_DEPTH);
    }
    if (!g_hash_table_add(seen, g_strdup_printf("<<%p", (void *)node))) {
        return true; /* merged already, so it has nothing to add */
    }
    yaml_node *merged = NULL;
    struct fy_node_pair *pair = NULL;
    for (void *place = NULL; (pair = fy_node_mapping_iterate(node, &place));) {
        const int key_line = fl_yaml_line(fy_node_pair_key(pair), line);
        if (is_merge(pair)) {
            merged = fy_node_pair_value(pair);
            line = key_line;
        } else if (!read_setting(reader, node, pair, layer, seen, key_line)) {
            return false;
        }
    }
    yaml_node *item = NULL;
    for (void *place = NULL; merged && next_item(merged, &place, &item);) {
        if (!read_mapping(reader, item, layer, seen, line, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool read_layer(suite_reader *reader, yaml_node *node, fl_layer *layer, int line) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return read_mapping(reader, node, layer, seen, line, 0);
}

static bool read_entries(suite_reader *reader, yaml_node *node, int line) {
    const fl_suite *suite = reader->suite;
    if (!follow(reader, &node, line)) {
        return false;
    }
    if (!node || !fy_node_is_sequence(node)) {
        return REFUSE(reader, line, "'entries' is a list: begin each entry with '- '");
    }
    yaml_node *item = NULL;
    for (void *place = NULL; next_item(node, &place, &item);) {
        line = fl_yaml_line(item, line);
        if (suite->entries->len == MOST_ENTRIES) {
            return REFUSE(reader, line, "a suite has at most %d entries", MOST_ENTRIES);
        }
        fl_layer *entry = fl_layer_new(suite->name, suite->defaults->directory);
        g_ptr_array_add(suite->entries, entry);
        if (!read_layer(reader, item, entry, line)) {
            return false;
        }
        if (entry->settings->len == 0) {
            return REFUSE(reader, line, "an entry is empty");
        }
    }
    return true;
}

static bool read_section(suite_reader *reader, struct fy_node_pair *pair) {
    const int line = fl_yaml_line(fy_node_pair_key(pair), 1);
    const char *key = read_scalar(reader, fy_node_pair_key(pair), line);
    yaml_node *value = fy_node_pair_value(pair);
    if (!key) {
        return false;
    }
    if (strcmp(key, "summary") == 0) {
        reader->suite->summary = g_strdup(read_scalar(reader, value, line));
        return reader->suite->summary != NULL;
    }
    if (strcmp(key, "defaults") == 0) {
        return fy_node_is_null(value) || read_layer(reader, value, reader->suite->defaults, line);
    }
    if (strcmp(key, "entries") == 0) {
        return read_entries(reader, value, line);
    }
    return strcmp(key, "templates") == 0 ||
           REFUSE(reader, line,
                  "unknown key '%s': expected summary, defaults, templates or entries", key);
}

static bool read_root(void *context, yaml_node *root) {
    suite_reader *reader = context;
    struct fy_node_pair *pair = NULL;
    const bool mapping = root && fy_node_is_mapping(root);
    for (void *place = NULL; mapping && (pair = fy_node_mapping_iterate(root, &place));) {
        if (!read_section(reader, pair)) {
            return false;
        }
    }
    return reader->suite->entries->len > 0 ||
           REFUSE(reader, fl_yaml_line(root, 1),
                  "a suite needs 'entries:', then a list of commands");
}

static bool read_text(suite_reader *reader, const char *text, size_t length) {
    return fl_read_yaml(text, length, reader->suite->defaults, read_root, reader, reader->error);
}

/* A script may send a suite through a pipe. One that nothing writes to reads as empty. */
static FILE *open_without_waiting(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return NULL;
    }
    fcntl(descriptor, F_SETFL, 0);
    return fdopen(descriptor, "r");
}

static bool read_file(suite_reader *reader, const char *path) {
    FILE *file = open_without_waiting(path);
    g_autofree char *text = g_malloc0(MOST_BYTES + 1);
    const size_t length = file ? fread(text, 1, MOST_BYTES + 1, file) : 0;
    const int failure = !file || ferror(file) ? errno : 0;
    if (file) {
        fclose(file);
    }
    if (failure) {
        return fl_fail(reader->error, FL_BAD_INPUT,
                       "cannot read the suite %s: %s; `faultline list` names the built-in ones",
                       path, strerror(failure));
    }
    if (length > MOST_BYTES) {
        return fl_fail(reader->error, FL_BAD_INPUT, "%s is larger than a suite may be, %d MiB",
                       path, MOST_BYTES >> 20);
    }
    return read_text(reader, text, length);
}

/* Workers learn their folder as UTF-8, and would otherwise read relative paths from this one. */
static bool check_directory(const char *directory, fl_error *error) {
    g_autofree char *current = realpath(".", NULL);
    return !directory || g_utf8_validate(directory, -1, NULL) ||
           g_strcmp0(directory, current) == 0 ||
           fl_fail(error, FL_BAD_INPUT,
                   "the name of the suite's folder, %s, is not UTF-8: rename it", directory);
}

static void free_layer(void *layer) {
    fl_layer_free(layer);
}

fl_suite *fl_suite_load(const char *name, fl_error *error) {
    const fl_built_in_suite *built_in = fl_built_in_suites;
    while (built_in->name && strcmp(built_in->name, name) != 0) {
        built_in++;
    }
    g_autofree char *folder = g_path_get_dirname(name);
    g_autofree char *directory = realpath(folder, NULL);
    g_autoptr(fl_suite) suite = g_new0(fl_suite, 1);
    suite->name = g_utf8_make_valid(name, -1);
    suite->defaults = fl_layer_new(suite->name, directory ? directory : folder);
    suite->entries = g_ptr_array_new_with_free_func(free_layer);
    suite_reader reader = {suite, 0, error};
    const bool read = built_in->name
                          ? read_text(&reader, built_in->text, strlen(built_in->text))
                          : check_directory(directory, error) && read_file(&reader, name);
    return read ? g_steal_pointer(&suite) : NULL;
}

void fl_suite_free(fl_suite *suite) {
    if (suite) {
        g_free(suite->name);
        g_free(suite->summary);
        fl_layer_free(suite->defaults);
        g_ptr_array_unref(suite->entries);
        g_free(suite);
    }
}
