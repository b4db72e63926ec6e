/* Performs one experiment of a workload, from its first worker to its stored run. */
#pragma once

#include "harness/host.h"
#include "harness/store/store.h"

/* Where a run goes, and what is stored about its origin. All is borrowed. */
typedef struct {
    fl_store *store;
    char *const *command_line;
    const char *suite; /* NULL outside a suite, and the next two are then unused */
    const char *suite_invocation;
    uint64_t suite_entry;
} fl_destination;

/* What makes a prediction of a traced run: the harness knows no predictor. All is borrowed. */
typedef struct fl_conclusion {
    const json_t *inputs; /* hashes to add to the run's */

    /* Completes the run, which is stored only if this succeeds. */
    bool (*draw)(const struct fl_conclusion *conclusion, fl_run *run, fl_error *error);
} fl_conclusion;

/* A new run, marked as its suite's entry if it is one. */
fl_run *fl_describe_run(const fl_experiment *experiment, const json_t *provenance,
                        const fl_destination *destination);

/* Gives the id of the stored run. An entry that an interrupted suite finished is not run again.
 * A failed verification is a result, not an error. `conclusion` is NULL but for `predict`. */
bool fl_perform(fl_host *host, const fl_experiment *experiment, const fl_destination *destination,
                const fl_conclusion *conclusion, char id[FL_KEY_SIZE], fl_error *error);
