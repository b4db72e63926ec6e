#include "base/json.h"

#include <glib.h>

/* Every value but the outermost follows a comma or an opening bracket. */
static size_t most_values(const char *text, size_t size) {
    size_t count = 1;
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        quoted ^= text[i] == '"';
        count += !quoted && (text[i] == ',' || text[i] == '[' || text[i] == '{');
        i += text[i] == '\\';
    }
    return count;
}

json_t *fl_json_parse_object(const char *text, size_t size, size_t flags, fl_error *error) {
    if (most_values(text, size) > FL_MAX_JSON_VALUES) {
        fl_error_set(error, FL_BAD_INPUT, "holds more than the limit of %d JSON values",
                     FL_MAX_JSON_VALUES);
        return NULL;
    }
    json_error_t problem;
    json_t *object = json_loadb(text, size, flags, &problem);
    if (!object) {
        fl_error_set(error, FL_BAD_INPUT, "line %d is not valid JSON: %s", problem.line,
                     problem.text);
    } else if (!json_is_object(object)) {
        g_clear_pointer(&object, json_decref);
        fl_error_set(error, FL_BAD_INPUT, "must hold a JSON object");
    }
    return object;
}

json_t *fl_json_text(const char *text) {
    if (!text) {
        return json_null();
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *fl_json_texts(char *const *texts) {
    json_t *array = texts ? json_array() : json_null();
    for (char *const *text = texts; text && *text; text++) {
        json_array_append_new(array, fl_json_text(*text));
    }
    return array;
}

json_t *fl_json_union(json_t *first, json_t *second) {
    json_t *both = json_object();
    json_object_update(both, first);
    json_object_update(both, second);
    return both;
}
