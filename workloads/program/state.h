/* A program under test: what its fault-free runs showed, and all that its trials share. */
#pragma once

#include "workloads/program/catalog.h"
#include "workloads/program/judge.h"
#include "workloads/program/launch.h"

/* The dynamic operands of one site. */
typedef struct {
    const fl_shape *shape; /* NULL if the site holds every shape */
    int weights;           /* for FL_FD_WEIGHTS */
    GArray *threads;       /* a uint64_t for each: its operands */
    uint64_t total;
    bool is_steady; /* each thread had the same number in every fault-free run */
    bool is_scaled; /* positions are shares of the total, in parts of FL_SCALED_POPULATION */
} fl_population;

/* A run's key and its replay need a population that is the same each time, which threads deny. */
#define FL_SCALED_POPULATION (UINT64_C(1) << 48)

typedef struct {
    fl_context *context;
    fl_experiment *experiment; /* the context's, in a program's own options */
    char **command;            /* with the program's path first */
    fl_sandbox sandbox;
    fl_run_cell cell; /* for fault-free runs */
    fl_judge judge;
    fl_catalog catalog;

    /* From the first fault-free run. */
    uint64_t instructions;
    double cpu_seconds;
    double wall_seconds;
    fl_limits limits;
    bool is_threaded;
    bool is_wrapped;       /* it is started by another program */
    bool buffers_stderr;   /* in trials, since that is seen to leave the output as it is */
    bool output_varies;    /* between fault-free runs, in what is compared */
    const char *objection; /* of its declared verification; NULL if it passes */

    GArray *populations; /* of fl_population */
    GArray *sites;       /* of fl_site, in the same order */

    /* For `bench`. */
    char **baseline; /* the command line of the plain variant, or NULL */
    fl_case timed;
} fl_program;

/* golden.c: the first fault-free run, and those that show whether runs are alike. With `injects`,
 * the latter also find the sites. */
bool fl_run_golden(fl_program *program, bool injects, fl_error *error);

/* A traced run, which is also the first fault-free run if there has been none. Returns its survey.
 */
GBytes *fl_run_traced(fl_program *program, double *seconds, fl_error *error);

/* trace.c: adds the features to the facts. */
bool fl_trace_program(fl_program *program, fl_error *error);

/* Whether the experiment's faults are those that the features describe. */
bool fl_has_default_faults(const fl_experiment *experiment);
