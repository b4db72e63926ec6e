/* Faults in one product. */
#pragma once

#include "harness/matrix/strike.h"
#include "workloads/gemm/problem.h"

enum {
    FL_GEMM_COLUMNS = 4
};
extern const fl_column fl_gemm_columns[FL_GEMM_COLUMNS];

/* Runs those of the batch's faults that fall in `site`. Unless `naive`, a fault that stays in one
 * row costs that row alone, and many share a product. */
bool fl_gemm_run_trials(fl_gemm *gemm, uint32_t site, fl_target target, bool naive,
                        const fl_batch *batch, fl_error *error);
