/* Where runs take place. A sandbox holds what all runs share; each of its cells holds the folders
 * and rules for one run at a time. However this process ends, the runs are killed and the folders
 * are removed. */
#pragma once

#include "harness/options.h"

#include <sys/types.h>

typedef struct {
    char **environment;
    const char *input; /* the path of standard input */
    double timeout;    /* seconds, for fault-free runs */
    GBytes *filter;    /* NULL if unconfined */
    bool has_fixed_addresses;
    char *path;
    int folder;
    int lifeline[2]; /* a pipe that nobody writes to, and whose closing ends everything */
    pid_t janitor;
    unsigned cell_count;
} fl_sandbox;

/* The experiment must outlive it. Close it even after a failure. */
bool fl_sandbox_open(fl_sandbox *sandbox, const fl_experiment *experiment, fl_error *error);
void fl_sandbox_close(fl_sandbox *sandbox);

/* Descriptors; the rules are -1 if unconfined. */
typedef struct {
    const fl_sandbox *sandbox;
    int files;       /* the scratch folder of the process started */
    int trial_files; /* that of a trial forked from it */
    int rules;       /* allow writing to both */
    int trial_rules; /* to the second alone */
} fl_run_cell;

/* Close it even after a failure. */
bool fl_cell_open(fl_run_cell *cell, fl_sandbox *sandbox, fl_error *error);
void fl_cell_close(fl_run_cell *cell);
