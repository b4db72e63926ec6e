/* Runs a kernel's loops on the CPU, as fl_stepper's `spread`. The indices are cut into blocks by
 * their count alone, and sums are joined in order, so no bit depends on the number of threads. */
#pragma once

#include "include/faultline.h"

/* On the calling thread, outside OpenMP, so that a crash can be left with a jump. */
double fl_spread_serially(fl_stepper *run, fl_loop *loop, size_t count, size_t columns,
                          const void *arguments);

/* On OpenMP's threads. */
double fl_spread_on_threads(fl_stepper *run, fl_loop *loop, size_t count, size_t columns,
                            const void *arguments);

/* The sum of at most FL_MAX_PARTIAL_SUMS values, which it overwrites. */
double fl_sum_in_pairs(double *values, size_t count);
