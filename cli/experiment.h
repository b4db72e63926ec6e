/* What the commands that store a run, and a suite's entries, share: perform, store, then print from
 * the store. */
#pragma once

#include "cli/command.h"
#include "harness/perform.h"

/* The fl_cli_command of a command that performs one experiment. */
#define FL_EXPERIMENT_COMMAND(word, bit, sentence)                                                 \
    {                                                                                              \
        .name = (word), .command = (bit), .operands = "WORKLOAD\n-- PROGRAM [ARGUMENT...]",        \
        .fewest_operands = 1, .most_operands = 1, .summary = (sentence), .starts_workers = true,   \
        .run = fl_run_experiment,                                                                  \
    }

/* The results file that -o and --shard name, as a new string. */
char *fl_results_path(const fl_experiment *options);

/* Performs the experiment into the store of the file at `path`. Prints its tables or, if `json` is
 * not NULL, sets that to its new object. Returns FL_OK, FL_VERDICT_FAILED or the error's status. */
fl_status fl_perform_and_show(fl_console *console, const fl_experiment *experiment,
                              const fl_destination *destination, const char *path, json_t **json,
                              fl_error *error);

/* The body of verify, inject, bench and predict; and the same into another results file. */
fl_status fl_run_experiment(const fl_invocation *invocation);
fl_status fl_run_experiment_into(const fl_invocation *invocation, const char *path);

/* As fl_perform, for `train`. Outside a suite, it writes the predictor too. */
bool fl_perform_training(fl_host *host, const fl_experiment *experiment,
                         const fl_destination *destination, const char *path, char id[FL_KEY_SIZE],
                         fl_error *error);
