/* Reading a qualification's record, which docs/qualify.md describes. A stored one may hold
 * anything, so what is missing or of the wrong type reads as empty. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* In rising order of gravity. */
typedef enum {
    FL_PASS,
    FL_INCONCLUSIVE,
    FL_FAIL
} fl_verdict;

const char *fl_verdict_name(fl_verdict verdict);

/* The member "verdict". Anything but "pass" and "fail" is inconclusive. */
fl_verdict fl_verdict_in(const json_t *object);

/* "" and 0 for what is not there. */
const char *fl_text_in(const json_t *object, const char *name);
double fl_number_in(const json_t *object, const char *name);
bool fl_text_is(const json_t *object, const char *name, const char *text);

/* Runs the statement after it for each `json_t *item` of the array that is this member. */
#define FL_EACH(item, object, name)                                                                \
    for (size_t item##_index = 0; item##_index < json_array_size(json_object_get(object, name));   \
         item##_index++)                                                                           \
        for (json_t * (item) = json_array_get(json_object_get(object, name), item##_index); item;  \
             (item) = NULL)

/* A new array of the same objects, the gravest verdict first and otherwise in their order. */
json_t *fl_gravest_first(const json_t *objects);

/* A new array of the same values, in a stable order. `compare` takes pointers to `json_t *`. */
json_t *fl_sorted(const json_t *values, int (*compare)(const void *, const void *));

/* The largest value of a member among a device's samples; NaN if none has it. */
double fl_largest_sample(const json_t *device, const char *name);

/* A new sentence that says where an error was, what it was and whether it came back. */
char *fl_error_sentence(const json_t *error);
