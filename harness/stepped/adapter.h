/* Makes a stepped kernel a workload. A family of kernels supplies `matches`, and an `open` that
 * finds the kernel and calls fl_stepped_open; FL_STEPPED_WORKLOAD is the rest of its descriptor. */
#pragma once

#include "harness/workload.h"
#include "include/faultline.h"

extern const fl_option fl_stepped_options[];

/* A new copy of a workload's name, less any ":small" or ":large" at its end. */
char *fl_without_preset(const char *name);

/* Whether the worker needs a kernel's GPU form. */
bool fl_stepped_on_gpu(const fl_context *context);

/* `kernel` must be the form for the context's device, and outlive the workload. */
void *fl_stepped_open(fl_context *context, const fl_kernel *kernel, fl_error *error);

bool fl_stepped_verify(void *workload, bool *passed, fl_error *error);
bool fl_stepped_golden(void *workload, fl_golden *golden, fl_error *error);
bool fl_stepped_run_trials(void *workload, const fl_batch *batch, fl_error *error);
bool fl_stepped_cases(void *workload, const fl_case **cases, size_t *count, fl_error *error);
bool fl_stepped_time(void *workload, size_t index, fl_variant variant, uint64_t runs,
                     double *seconds, fl_error *error);
void fl_stepped_close(void *workload);

/* After fl_stepped_verify: whether the fault-free result holds no NaN and no infinity. */
bool fl_stepped_result_is_finite(const void *workload);

#define FL_STEPPED_WORKLOAD                                                                        \
    .options = fl_stepped_options, .may_crash = true, .verify = fl_stepped_verify,                 \
    .golden = fl_stepped_golden, .run_trials = fl_stepped_run_trials, .cases = fl_stepped_cases,   \
    .time = fl_stepped_time, .close = fl_stepped_close
