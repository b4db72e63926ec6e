/* Adding the runs of several results files to one. Whole runs are copied with their UUIDs and their
 * suites' invocations. A campaign's shards become one run, which takes shard 0's place and suite.
 */
#pragma once

#include "harness/store/store.h"

typedef struct {
    size_t added;
    size_t joined;  /* of those added, the ones made of shards */
    size_t present; /* runs that were in the store already */
    uint64_t trials;
    GPtrArray *notes; /* the caller's; it takes new sentences about what was left out */
} fl_merge_summary;

/* Adds all the runs or none. A campaign that lacks a shard is FL_BAD_INPUT or, with
 * `skip_incomplete`, a note. */
bool fl_merge(fl_store *store, const GPtrArray *paths, bool skip_incomplete,
              fl_merge_summary *summary, fl_error *error);
