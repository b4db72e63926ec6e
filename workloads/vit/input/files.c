#include "workloads/vit/input/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_SIZE = 1 << 20
};

char *fl_safe_text(const char *text) {
    char *valid = g_utf8_make_valid(text, -1);
    for (char *next = valid; *next; next = g_utf8_next_char(next)) {
        if (g_unichar_iscntrl(g_utf8_get_char(next))) {
            memset(next, '?', (size_t)(g_utf8_next_char(next) - next));
        }
    }
    return valid;
}

void fl_error_name(fl_error *error, const char *name) {
    fl_error_set(error, error->status, "%s: %s", name, error->message);
    g_autofree char *message = fl_safe_text(error->message);
    fl_error_set(error, error->status, "%s", message);
}

int fl_file_open(const char *path, size_t *size, fl_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        fl_error_set(error, FL_BAD_INPUT, "cannot be read (%s)", g_strerror(errno));
        return -1;
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        fl_error_set(error, FL_BAD_INPUT, "is not a regular file");
        return -1;
    }
    *size = (size_t)status.st_size;
    return descriptor;
}

bool fl_file_read_at(int descriptor, void *bytes, size_t size, size_t offset, fl_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0) {
            return fl_fail(error, FL_BAD_INPUT, "is cut short");
        }
        if (count < 0 && errno != EINTR) {
            return fl_fail(error, FL_BAD_INPUT, "cannot be read (%s)", g_strerror(errno));
        }
        done += (size_t)MAX(count, 0);
    }
    return true;
}

char *fl_file_read(const char *path, size_t limit, size_t *size, fl_error *error) {
    int descriptor = fl_file_open(path, size, error);
    if (descriptor < 0) {
        return NULL;
    }
    char *bytes = NULL;
    if (*size > limit) {
        fl_error_set(error, FL_BAD_INPUT, "is larger than the limit of %zu MiB", limit >> 20);
    } else {
        bytes = g_malloc(*size + 1);
        bytes[*size] = '\0';
        if (!fl_file_read_at(descriptor, bytes, *size, 0, error)) {
            g_clear_pointer(&bytes, g_free);
        }
    }
    close(descriptor);
    return bytes;
}

char *fl_file_read_text(const char *path, size_t limit, fl_error *error) {
    size_t size = 0;
    g_autofree char *text = fl_file_read(path, limit, &size, error);
    if (!text) {
        return NULL;
    }
    if (!g_utf8_validate_len(text, size, NULL)) {
        fl_error_set(error, FL_BAD_INPUT, "is not UTF-8 text; save it again as UTF-8");
        return NULL;
    }
    return g_strdup(g_utf8_get_char(text) == 0xFEFF ? g_utf8_next_char(text) : text);
}

json_t *fl_file_read_object(const char *path, fl_error *error) {
    g_autofree char *text = fl_file_read_text(path, FL_MAX_JSON_BYTES, error);
    if (!text) {
        return NULL;
    }
    json_error_t problem;
    json_t *object = json_loads(text, 0, &problem);
    if (!object) {
        fl_error_set(error, FL_BAD_INPUT, "line %d is not valid JSON: %s", problem.line,
                     problem.text);
    } else if (!json_is_object(object)) {
        g_clear_pointer(&object, json_decref);
        fl_error_set(error, FL_BAD_INPUT, "must hold a JSON object");
    }
    return object;
}

json_t *fl_hash_to_json(uint64_t hash) {
    return json_sprintf("%016" PRIx64, hash);
}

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
