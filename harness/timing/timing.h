/* Times one case of a workload, in a worker. The time is cut into many short slices. Plain and
 * protected slices run in the order ABBA, so that a drifting machine slows both of a pair alike. */
#pragma once

#include "harness/workload.h"

typedef struct {
    const fl_workload *workload;
    void *opened;
    size_t index;
    bool paired; /* there is a protected variant */
} fl_timed_case;

/* Warms up, then samples as --seconds, --pairs and --confidence ask. Returns a new object:
 * "runs" in a slice, and "plain" and "protected", the seconds of one run in each slice. Members
 * of a pair have the same place; "protected" is empty unless the case is paired. */
json_t *fl_time_case(const fl_timed_case *timed, const fl_experiment *experiment, fl_error *error);
