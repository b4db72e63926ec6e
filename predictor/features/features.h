/* A program's features, from one traced run. docs/features.md defines each. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <jansson.h>

/* How the program's runs are judged. */
typedef struct {
    bool compares_output; /* with the golden run's; if not, only a verdict counts */
    bool has_verdict;

    double relative_tolerance;
    double absolute_tolerance;

    /* Both take a constant text that the program may print, or its format. */
    bool (*is_verdict)(const void *judge, const char *text);
    bool (*is_ignored)(const void *judge, const char *text);
    const void *judge;
} fl_judging;

/* From the survey of a run under FL_MODE_TRACE. Returns a new object of facts: "features", and the
 * estimate "operand_bits". */
json_t *fl_measure_features(GBytes *survey, const fl_judging *judging, fl_error *error);
