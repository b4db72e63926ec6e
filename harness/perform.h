/* Performs one experiment of verify, inject or bench, from its first worker to its stored run. */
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

/* Gives the id of the stored run. An entry that an interrupted suite finished is not run again.
 * A failed verification is a result, not an error. */
bool fl_perform(fl_host *host, const fl_experiment *experiment, const fl_destination *destination,
                char id[FL_KEY_SIZE], fl_error *error);
