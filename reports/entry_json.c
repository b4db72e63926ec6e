#include "reports/entry_json.h"

#include <math.h>

json_t *fl_number_json(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *fl_estimate_json(fl_estimate estimate) {
    return json_pack("{s:o, s:o, s:o}", "value", fl_number_json(estimate.value), "low",
                     fl_number_json(estimate.low), "high", fl_number_json(estimate.high));
}

static double member_or(const json_t *object, const char *name, double fallback) {
    const json_t *member = json_object_get(object, name);
    return json_is_number(member) ? json_number_value(member) : fallback;
}

fl_entry fl_entry_from_json(const json_t *value) {
    if (json_is_boolean(value)) {
        return fl_flag_entry(json_is_true(value));
    }
    if (json_is_integer(value)) {
        return fl_integer_entry(json_integer_value(value));
    }
    if (json_is_real(value)) {
        return fl_real_entry(json_real_value(value));
    }
    if (json_object_get(value, "low") && json_object_get(value, "high")) {
        return fl_estimate_entry((fl_estimate){member_or(value, "value", NAN),
                                               member_or(value, "low", -INFINITY),
                                               member_or(value, "high", INFINITY)});
    }
    return fl_text_entry(json_string_value(value));
}
