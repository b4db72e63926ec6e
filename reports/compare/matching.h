/* Which runs of two files are compared, and with which. */
#pragma once

#include "harness/store/results.h"

/* A new object with the options that a run was given, less those that only say how much to sample
 * and where. Runs of a workload with equal settings are repeats of one experiment. */
json_t *fl_given_settings(const fl_run *run);

/* One side of a comparison. */
typedef struct {
    const char *path;    /* borrowed */
    fl_results *results; /* NULL if there is no such file */
    GPtrArray *runs;     /* loaded */
    GPtrArray *doubts;   /* phrases that say why the runs are not all that the file should hold */
} fl_side;

/* Takes the run with this id. If `id` is NULL, it takes the latest suite or, if the latest run is
 * of none, the latest run of each experiment outside suites. A missing file is a doubt, and no
 * error. The side needs clearing even after a failure. */
bool fl_side_open(fl_side *side, const char *path, const char *id, fl_error *error);
void fl_side_clear(fl_side *side);

typedef struct {
    const fl_run *before; /* either may be NULL, if the other has no counterpart */
    const fl_run *after;
    char *name; /* for people; no two matches share one */
} fl_match;

/* Whether a run is matched with itself, or with a copy of itself. */
bool fl_is_one_run(const fl_match *match);

/* A new array of fl_match: the new side's runs in order, then the baseline's that are left.
 * Counterparts have one workload and the same options among those that define an experiment. Of
 * several candidates, the one that differs least is taken. */
GArray *fl_match_runs(const GPtrArray *before, const GPtrArray *after);
