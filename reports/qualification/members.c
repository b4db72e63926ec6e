#include "reports/qualification/members.h"

#include <glib.h>
#include <math.h>
#include <string.h>

const char *fl_verdict_name(fl_verdict verdict) {
    return verdict == FL_PASS ? "pass" : verdict == FL_FAIL ? "fail" : "inconclusive";
}

fl_verdict fl_verdict_in(const json_t *object) {
    const char *name = fl_text_in(object, "verdict");
    return strcmp(name, "pass") == 0   ? FL_PASS
           : strcmp(name, "fail") == 0 ? FL_FAIL
                                       : FL_INCONCLUSIVE;
}

const char *fl_text_in(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name)) ?: "";
}

double fl_number_in(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

bool fl_text_is(const json_t *object, const char *name, const char *text) {
    return strcmp(fl_text_in(object, name), text) == 0;
}

json_t *fl_sorted(const json_t *values, int (*compare)(const void *, const void *)) {
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(values); i++) {
        g_ptr_array_add(order, json_array_get(values, i));
    }
    g_ptr_array_sort(order, compare);
    json_t *sorted = json_array();
    for (size_t i = 0; i < order->len; i++) {
        json_array_append(sorted, order->pdata[i]);
    }
    return sorted;
}

static int compare_gravity(const void *left, const void *right) {
    return (int)fl_verdict_in(*(json_t *const *)right) - (int)fl_verdict_in(*(json_t *const *)left);
}

json_t *fl_gravest_first(const json_t *objects) {
    return fl_sorted(objects, compare_gravity);
}

double fl_largest_sample(const json_t *device, const char *name) {
    double largest = NAN;
    FL_EACH(sample, device, "telemetry") {
        if (json_object_get(sample, name)) {
            largest = fmax(largest, fl_number_in(sample, name));
        }
    }
    return largest;
}

static void append_place(GString *text, const json_t *error) {
    const char *buffer = fl_text_in(error, "buffer");
    if (json_object_get(error, "sm")) {
        g_string_append_printf(text, "the %s answer of SM %.0f", fl_text_in(error, "unit"),
                               fl_number_in(error, "sm"));
    } else if (json_object_get(error, "unit")) {
        g_string_append_printf(text, "the %s answer", fl_text_in(error, "unit"));
    } else if (json_object_get(error, "row")) {
        g_string_append_printf(text, "%s[%.0f][%.0f]", buffer, fl_number_in(error, "row"),
                               fl_number_in(error, "column"));
    } else {
        g_string_append_printf(text, "%s[%.0f]", buffer, fl_number_in(error, "element"));
    }
}

char *fl_error_sentence(const json_t *error) {
    const char *kind = fl_text_in(error, "kind");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s, seed %" JSON_INTEGER_FORMAT ": ", fl_text_in(error, "test"),
                    json_integer_value(json_object_get(error, "seed")));
    if (json_object_get(error, "element")) {
        append_place(text, error);
        g_string_append_printf(text, " is %s, not %s (", fl_text_in(error, "actual"),
                               fl_text_in(error, "expected"));
        if (json_object_get(error, "bit")) {
            g_string_append_printf(text, "bit %.0f %s)", fl_number_in(error, "bit"),
                                   strcmp(kind, "stuck") == 0 ? "is stuck" : "differs");
        } else {
            g_string_append_printf(text, "%s)", kind);
        }
    } else {
        g_string_append_printf(text, "the result failed its %s", kind);
    }
    g_string_append_printf(text, "; %s", fl_text_in(error, "persistence"));
    if (json_object_get(error, "replays")) {
        g_string_append_printf(text, ", wrong in %.0f of %.0f replays",
                               fl_number_in(error, "wrong_replays"),
                               fl_number_in(error, "replays"));
    }
    g_string_append_c(text, '.');
    return g_string_free(text, false);
}
