/* How many trials a campaign plans: -n, --half-width, --relative-half-width or --exhaustive. */
#pragma once

#include "harness/options.h"

#define FL_MAX_TRIALS 1000000000

/* The selected sites, as far as the size depends on them. */
typedef struct {
    size_t sites;
    double largest_share;
    double faults; /* in an enumeration */
} fl_fault_space;

/* For a precision, it gives the most trials that may be needed. Fails with FL_BAD_INPUT if the
 * options contradict each other, or ask for more than FL_MAX_TRIALS. */
bool fl_size_campaign(const fl_experiment *experiment, fl_fault_space space, uint64_t *planned,
                      fl_error *error);
