/* The workload contract: a computation with a declared verification phase. Everything but the
 * descriptor's plain fields and `matches` is used in a worker process only.
 *
 * A worker calls `open`, then what the command needs: `verify`; or `golden` and any number of
 * `run_trials`; or `cases` and any number of `time`. Then it calls `close`. Arrays and strings
 * that a workload hands out stay its own, and live until `close`. */
#pragma once

#include "harness/options.h"
#include "harness/sampling.h"
#include "harness/trial.h"
#include "kernels/device.h"

/* What the worker lends to a workload, from `open` to `close`. */
typedef struct fl_context {
    const fl_experiment *experiment;
    fl_device *device;

    /* Filled by `open`: hashes of every file whose contents can change results. It is part of the
     * run's key and of its provenance. */
    json_t *inputs;

    /* Filled at any time up to the end of `verify`, `golden` or `cases`, and stored with the run.
     * Members appear at the top level of --json. Some have a meaning to every command:
     *   "notes"      sentences that qualify the results, printed above them
     *   "criterion"  how an outcome is judged, in a few words
     *   "labels"     an integer column's name to an array of the texts that its values stand for
     *   "protected"  true if there is a protected variant even under `--protect none` */
    json_t *facts;

    /* A line for the user, shown at once; and how far a long step of the set-up has come. */
    void (*say)(const struct fl_context *context, const char *line);
    void (*progress)(const struct fl_context *context, const char *step, size_t done, size_t total);
} fl_context;

/* What the golden run finds. */
typedef struct {
    const fl_site *sites;
    size_t site_count;
    const fl_column *columns;
    size_t column_count; /* at most FL_MAX_COLUMNS */
} fl_golden;

typedef struct fl_batch {
    const fl_fault *faults;
    size_t count;
    const fl_sampler *sampler;

    /* Takes each trial's record once, in any order, as soon as it is known. */
    void (*emit)(const struct fl_batch *batch, const fl_trial *trial);

    /* For `replay`, an array that takes sentences about the one trial; otherwise NULL. */
    json_t *explanation;
} fl_batch;

/* Something to time. Costs are for one run. */
typedef struct {
    const char *name;
    double operations; /* a multiply-add is two */
    double bytes;      /* of the data that it holds */
    double protection_operations;
    double protection_bytes;
} fl_case;

typedef enum {
    FL_PLAIN,
    FL_PROTECTED
} fl_variant;

/* For `faultline list`. A table ends with a row whose name is NULL. */
typedef struct {
    const char *name;
    const char *summary;
} fl_example;

typedef struct {
    const char *family;
    const fl_example *examples;
    const fl_option *options; /* may be NULL; a row replaces the core option of its name */
    bool cpu_only;

    /* Trials may kill or hang their worker. They then run in order, in -j single-threaded workers
     * on the CPU, or in one worker on a GPU. */
    bool may_crash;

    /* `name` is as the user typed it; it is "--" when a program's command line follows. */
    bool (*matches)(const char *name);

    /* May be NULL. Of workloads that match one name and share their options, one that has this
     * takes only the experiments that it suits, and needs only the functions that those call. */
    bool (*suits)(const fl_experiment *experiment);

    /* Loads the inputs. It is the only step before a run's key is known. */
    void *(*open)(fl_context *context, fl_error *error);

    /* The fault-free run and its verification. A failed verification is no error. */
    bool (*verify)(void *workload, bool *passed, fl_error *error);

    /* Prepares for trials. Fails if the fault-free run does not verify. */
    bool (*golden)(void *workload, fl_golden *golden, fl_error *error);
    bool (*run_trials)(void *workload, const fl_batch *batch, fl_error *error);

    /* Prepares for timing; then gives the seconds that `runs` runs of one case take. */
    bool (*cases)(void *workload, const fl_case **cases, size_t *count, fl_error *error);
    bool (*time)(void *workload, size_t index, fl_variant variant, uint64_t runs, double *seconds,
                 fl_error *error);

    void (*close)(void *workload);
} fl_workload;

/* The first of `workloads`, which ends with NULL, that matches `name`; or FL_BAD_INPUT. */
const fl_workload *fl_find_workload(const fl_workload *const *workloads, const char *name,
                                    fl_error *error);

/* The same, for the first that also suits the experiment. */
const fl_workload *fl_choose_workload(const fl_workload *const *workloads,
                                      const fl_experiment *experiment, fl_error *error);

/* Adds a sentence to the "notes" fact. */
void fl_note(fl_context *context, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a sentence to the batch's explanation, if it has one. */
void fl_explain(const fl_batch *batch, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a table to the facts, for `--table NAME`, and returns it; with `show`, it is printed
 * unasked. Takes over `columns`, an array of names, and `rows`, an array of arrays. */
json_t *fl_add_table(fl_context *context, const char *name, const char *title, json_t *columns,
                     json_t *rows, bool show);
