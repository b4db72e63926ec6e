/* JSON from users' files, in bounded memory. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum {
    /* Jansson spends up to 230 bytes on a value that takes 3 in a file. The configuration of a
     * model with ImageNet-21k's classes has 44,000. */
    FL_MAX_JSON_VALUES = 500 * 1000
};

/* A new object. `flags` are Jansson's. A failure is FL_BAD_INPUT, and does not name the file. */
json_t *fl_json_parse_object(const char *text, size_t size, size_t flags, fl_error *error);
