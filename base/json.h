/* What Jansson lacks: parsing users' files in bounded memory, and strings from any bytes. */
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

/* A new string, or an array of strings from a NULL-terminated list; JSON's null for NULL. Bytes
 * that are not UTF-8 become U+FFFD. */
json_t *fl_json_text(const char *text);
json_t *fl_json_texts(char *const *texts);

/* A new object with the members of both, either of which may be NULL. The second's values win. */
json_t *fl_json_union(json_t *first, json_t *second);
