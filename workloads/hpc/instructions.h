/* `--fault-in instruction` for stepped kernels, built in or in a library: the kernel's source,
 * built with faultline-cc, runs as a program under test. */
#pragma once

#include "harness/workload.h"

/* What faultline-kernel prints when the result verifies. */
#define FL_RUNNER_PASSED "verification passed"

/* It takes over from the kernel's own workload, and so comes before that in a list. */
extern const fl_workload fl_kernel_instruction_workload;
