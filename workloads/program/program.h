/* Instruction-level injection into a user's program, built with faultline-cc: `-- ./a.out ARGS`.
 * Workloads that come down to such a program are made of the same functions. */
#pragma once

#include "harness/workload.h"

extern const fl_workload fl_program_workload;
extern const fl_option fl_program_options[];

/* The program that another workload comes down to. */
typedef struct {
    char *const *command;
    const char *verdict;  /* that it prints if it verifies; required beside any --pass */
    bool compares_output; /* the rest must be the golden output too, with numbers equal in value */

    /* That workload's options which mean something else to a program, ending with NULL; or NULL. */
    const char *const *withheld;
} fl_program_request;

/* For the `open` of a workload whose other functions are FL_PROGRAM_FUNCTIONS. */
void *fl_program_open(fl_context *context, const fl_program_request *request, fl_error *error);

bool fl_program_verify(void *opened, bool *passed, fl_error *error);
bool fl_program_golden(void *opened, fl_golden *found, fl_error *error);
bool fl_program_run_trials(void *opened, const fl_batch *batch, fl_error *error);
bool fl_program_cases(void *opened, const fl_case **found, size_t *count, fl_error *error);
bool fl_program_time(void *opened, size_t index, fl_variant variant, uint64_t runs, double *seconds,
                     fl_error *error);
void fl_program_close(void *opened);

#define FL_PROGRAM_FUNCTIONS                                                                       \
    .verify = fl_program_verify, .golden = fl_program_golden, .run_trials = fl_program_run_trials, \
    .cases = fl_program_cases, .time = fl_program_time, .close = fl_program_close
