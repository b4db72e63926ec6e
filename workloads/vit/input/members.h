/* The members of a configuration file. Every failure here is FL_BAD_INPUT. */
#pragma once

#include "base/file.h"

/* NULL if the member is absent or null. */
json_t *fl_member(const json_t *object, const char *key);

/* Each leaves `value` alone if the member is absent or null, and fails if it is of another kind.
 * A size is a whole number from 1 to 2^20. */
bool fl_member_flag(const json_t *object, const char *key, bool *value, fl_error *error);
bool fl_member_text(const json_t *object, const char *key, const char **value, fl_error *error);
bool fl_member_positive(const json_t *object, const char *key, double *value, fl_error *error);
bool fl_member_size(const json_t *object, const char *key, size_t *value, fl_error *error);

/* One size for both sides, a list that ends in the two, or {"height": ..., "width": ...}. */
bool fl_member_sides(const json_t *object, const char *key, size_t *height, size_t *width,
                     fl_error *error);

/* One number for all channels, or a list with one for each. */
bool fl_member_channels(const json_t *object, const char *key, size_t channels, float *values,
                        fl_error *error);
