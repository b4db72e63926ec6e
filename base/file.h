/* Whole files of bounded size. Every failure to read one is FL_BAD_INPUT,
 * and leaves it to the caller to name the file, with fl_blame. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    FL_MAX_JSON_BYTES = 64 << 20
};

/* Puts `name` in front of the error's message. Always false, and a macro as fl_fail is. */
void fl_error_name(fl_error *error, const char *name);
#define fl_blame(error, name) (fl_error_name(error, name), false)

/* Returns a descriptor, or -1 if `path` is not a readable regular file. Never blocks on a pipe. */
int fl_file_open(const char *path, size_t *size, fl_error *error);

/* Reads exactly `size` bytes. The first sets errno, to ENODATA if the file ends too soon. */
bool fl_read_at(int descriptor, void *bytes, size_t size, off_t offset);
bool fl_file_read_at(int descriptor, void *bytes, size_t size, size_t offset, fl_error *error);

/* The caller frees the contents with g_free. A NUL follows them, which `size` does not count. */
char *fl_file_read(const char *path, size_t limit, size_t *size, fl_error *error);

/* The same for UTF-8 text, without its byte order mark. */
char *fl_file_read_text(const char *path, size_t limit, fl_error *error);

/* The caller owns the object. */
json_t *fl_file_read_object(const char *path, fl_error *error);

/* False if it cannot be read. */
bool fl_file_starts_with(const char *path, const char *prefix);

/* The path of `name` in lib/faultline, beside the running program's folder, where a build and an
 * installation both keep their private files. The caller frees it with g_free. An absent file is
 * FL_CANNOT_RUN, with its path in the message. */
char *fl_private_file(const char *name, fl_error *error);
