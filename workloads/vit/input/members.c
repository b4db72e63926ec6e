#include "workloads/vit/input/members.h"

enum {
    MAX_SIZE = 1 << 20
};

json_t *fl_member(const json_t *object, const char *key) {
    json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

bool fl_member_flag(const json_t *object, const char *key, bool *value, fl_error *error) {
    const json_t *member = fl_member(object, key);
    if (member && !json_is_boolean(member)) {
        return fl_fail(error, FL_BAD_INPUT, "\"%s\" must be true or false", key);
    }
    *value = member ? json_is_true(member) : *value;
    return true;
}

bool fl_member_text(const json_t *object, const char *key, const char **value, fl_error *error) {
    const json_t *member = fl_member(object, key);
    if (member && !json_is_string(member)) {
        return fl_fail(error, FL_BAD_INPUT, "\"%s\" must be a string", key);
    }
    *value = member ? json_string_value(member) : *value;
    return true;
}

bool fl_member_positive(const json_t *object, const char *key, double *value, fl_error *error) {
    const json_t *member = fl_member(object, key);
    if (member && json_number_value(member) <= 0) {
        return fl_fail(error, FL_BAD_INPUT, "\"%s\" must be a number above 0", key);
    }
    *value = member ? json_number_value(member) : *value;
    return true;
}

static bool to_size(const json_t *member, const char *key, size_t *value, fl_error *error) {
    double number = json_number_value(member);
    if (number < 1 || number > MAX_SIZE || number != (double)(size_t)number) {
        return fl_fail(error, FL_BAD_INPUT, "\"%s\" takes whole numbers from 1 to %d", key,
                       MAX_SIZE);
    }
    *value = (size_t)number;
    return true;
}

bool fl_member_size(const json_t *object, const char *key, size_t *value, fl_error *error) {
    const json_t *member = fl_member(object, key);
    return !member || to_size(member, key, value, error);
}

bool fl_member_sides(const json_t *object, const char *key, size_t *height, size_t *width,
                     fl_error *error) {
    const json_t *first = fl_member(object, key);
    const json_t *second = first;
    if (!first) {
        return true;
    }
    if (json_is_object(second)) {
        first = json_object_get(second, "height");
        second = json_object_get(second, "width");
    } else if (json_array_size(second) >= 2) {
        first = json_array_get(second, json_array_size(second) - 2);
        second = json_array_get(second, json_array_size(second) - 1);
    }
    return to_size(first, key, height, error) && to_size(second, key, width, error);
}

bool fl_member_channels(const json_t *object, const char *key, size_t channels, float *values,
                        fl_error *error) {
    const json_t *member = fl_member(object, key);
    for (size_t channel = 0; member && channel < channels; channel++) {
        bool listed = json_array_size(member) == channels;
        const json_t *value = listed ? json_array_get(member, channel) : member;
        if (!json_is_number(value)) {
            return fl_fail(error, FL_BAD_INPUT, "\"%s\" must be one number or a list of %zu", key,
                           channels);
        }
        values[channel] = (float)json_number_value(value);
    }
    return true;
}
