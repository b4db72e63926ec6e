/* Runs a drill: its first steps one by one, then the proof, then batches of steps. */
#pragma once

#include "qualify/proof.h"

typedef struct {
    uint64_t steps;
    double seconds; /* the device's own */

    /* The part of those that ran warm, in batches. */
    uint64_t timed_steps;
    double timed_seconds;

    uint64_t wrong_words;
    fl_proof proof;
} fl_drill_outcome;

/* Goes on until fl_seconds() reaches `deadline`, the first wrong result, or trouble. However late
 * it is, it checks two steps and makes the proof; and unless `warm_seconds` is 0, it then runs
 * batches for that long, so that a slow start leaves a speed that can be trusted. */
fl_drill_outcome fl_drill_run(fl_drill *drill, fl_random random, double deadline,
                              double warm_seconds);
