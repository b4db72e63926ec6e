/* `--fault-in instruction` for stepped kernels, built in or in a library: the kernel's source,
 * built with faultline-cc, runs as a program under test. */
#pragma once

#include "workloads/program/program.h"

/* What faultline-kernel prints when the result verifies. */
#define FL_RUNNER_PASSED "verification passed"

/* It takes over from the kernel's own workload, and so comes before that in a list. */
extern const fl_workload fl_kernel_instruction_workload;

/* What faultline-kernel is to run. */
typedef struct {
    const char *name;    /* of a built-in kernel; NULL for the one in `library` */
    const char *library; /* an absolute path */
    const json_t *settings;
    bool is_large;
    bool is_finite; /* its fault-free result */
} fl_kernel_run;

/* For the `open` of a workload whose other members are FL_KERNEL_PROGRAM_WORKLOAD. It keeps the
 * "criterion" fact. */
void *fl_open_kernel_program(fl_context *context, const fl_kernel_run *run, fl_error *error);

bool fl_wants_instructions(const fl_experiment *experiment);

#define FL_KERNEL_PROGRAM_WORKLOAD                                                                 \
    .cpu_only = true, .suits = fl_wants_instructions, FL_PROGRAM_FUNCTIONS
