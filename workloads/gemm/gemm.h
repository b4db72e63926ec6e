/* Matrix products of seeded operands, at any shape or at a transformer's. */
#pragma once

#include "harness/workload.h"

extern const fl_workload fl_gemm_workload;

/* It takes over for instruction faults, and so comes before the other in a list. */
extern const fl_workload fl_gemm_instruction_workload;

extern const fl_option fl_gemm_options[];
