/* `--fault-in instruction` for stepped kernels, built in or in a library: the kernel's source,
 * built with faultline-cc, runs as a program under test. */
#pragma once

#include "harness/workload.h"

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
bool fl_kernel_program_verify(void *opened, bool *passed, fl_error *error);
bool fl_kernel_program_golden(void *opened, fl_golden *found, fl_error *error);
bool fl_kernel_program_trials(void *opened, const fl_batch *batch, fl_error *error);
void fl_kernel_program_close(void *opened);

#define FL_KERNEL_PROGRAM_WORKLOAD                                                                 \
    .cpu_only = true, .suits = fl_wants_instructions, .verify = fl_kernel_program_verify,          \
    .golden = fl_kernel_program_golden, .run_trials = fl_kernel_program_trials,                    \
    .close = fl_kernel_program_close
