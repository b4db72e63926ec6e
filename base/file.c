#include "base/file.h"

#include "base/json.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void fl_error_name(fl_error *error, const char *name) {
    fl_error_set(error, error->status, "%s: %s", name, error->message);
    g_autofree char *message = fl_printable(error->message);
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

bool fl_read_at(int descriptor, void *bytes, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        errno = ENODATA;
        const ssize_t step = TEMP_FAILURE_RETRY(
            pread(descriptor, (char *)bytes + done, size - done, offset + (off_t)done));
        if (step <= 0) {
            return false;
        }
        done += (size_t)step;
    }
    return true;
}

bool fl_file_read_at(int descriptor, void *bytes, size_t size, size_t offset, fl_error *error) {
    if (fl_read_at(descriptor, bytes, size, (off_t)offset)) {
        return true;
    }
    return errno == ENODATA
               ? fl_fail(error, FL_BAD_INPUT, "is cut short")
               : fl_fail(error, FL_BAD_INPUT, "cannot be read (%s)", g_strerror(errno));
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
    return text ? fl_json_parse_object(text, strlen(text), 0, error) : NULL;
}

bool fl_file_starts_with(const char *path, const char *prefix) {
    fl_error unused;
    size_t size = 0;
    const int descriptor = fl_file_open(path, &size, &unused);
    if (descriptor < 0) {
        return false;
    }
    g_autofree char *start = g_malloc0(strlen(prefix) + 1);
    const bool read = fl_file_read_at(descriptor, start, strlen(prefix), 0, &unused);
    close(descriptor);
    return read && strcmp(start, prefix) == 0;
}

char *fl_private_file(const char *name, fl_error *error) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    if (!program) {
        fl_error_set(error, FL_CANNOT_RUN, "%s cannot be found, as /proc is not mounted", name);
        return NULL;
    }
    g_autofree char *relative = g_build_filename("../../lib/faultline", name, NULL);
    g_autofree char *path = g_canonicalize_filename(relative, program);
    if (access(path, R_OK) != 0) {
        fl_error_set(error, FL_CANNOT_RUN, "%s cannot be read (%s)", path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&path);
}
