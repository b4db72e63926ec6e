/* Estimates from the stored timing samples of one case. */
#pragma once

#include "base/statistics.h"
#include "harness/store/run.h"

/* Values are NaN where there is no protected variant, or where the case declares no such cost. */
typedef struct {
    fl_estimate seconds; /* the median, for one plain run */
    fl_estimate protected_seconds;
    fl_estimate operations_a_second;
    fl_estimate overhead;   /* the median of the pairs' ratios, less 1 */
    double operation_share; /* protection's operations over the plain ones */
    double byte_share;
} fl_timing_summary;

fl_timing_summary fl_summarise_timing(const fl_run_case *timed, double confidence);
