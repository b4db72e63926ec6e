/* Suites: YAML files whose entries are commands with their options. docs/command-line.md gives the
 * format. suite_file.c reads the text into layers of settings, and suite.c makes experiments. */
#pragma once

#include "cli/settings.h"
#include "harness/workload.h"

typedef struct {
    char *name;    /* a built-in suite's, or the file's as typed */
    char *summary; /* may be NULL */
    fl_layer *defaults;
    GPtrArray *entries; /* of fl_layer, each with at least one setting */
} fl_suite;

/* A built-in suite by its name, or else a file. All failures are FL_BAD_INPUT. */
fl_suite *fl_suite_load(const char *name, fl_error *error);
void fl_suite_free(fl_suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_suite, fl_suite_free)

/* A new array that owns an fl_experiment for each entry: the defaults, then the entry's options,
 * then the command line's. Fails at the first setting that is bad, or that no entry takes. */
GPtrArray *fl_suite_experiments(fl_suite *suite, fl_layer *command_line,
                                const fl_workload *const *workloads, fl_error *error);
