/* Making one run of a campaign's shards, wherever they are stored. A whole run is a campaign of one
 * shard, and is joined unchanged. No file stays open, so there may be any number of them. */
#pragma once

#include "harness/store/row.h"

/* A run in some results file. */
typedef struct {
    const char *path; /* borrowed */
    fl_run *outline;
} fl_piece;

typedef struct {
    fl_run *run;
    const fl_piece **shards; /* by index; the pieces are borrowed */
    size_t count;
} fl_joined;

/* Takes finished shards of one key, and fails unless their sites, columns and sizes agree too. The
 * joined run's UUID follows from theirs, so that joining them again gives the same run. */
fl_joined *fl_join(const fl_piece *const *shards, size_t count, fl_error *error);
void fl_joined_free(fl_joined *joined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_joined, fl_joined_free)

/* For fl_store_add_all. It borrows from `joined`. */
fl_addition fl_joined_addition(const fl_joined *joined);
