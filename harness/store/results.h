/* Reading a results file, and the unfinished runs in the journals beside it. Reading needs no lock
 * and changes nothing; it sees the runs that were there at fl_results_open. Close the results
 * before starting a worker. */
#pragma once

#include "harness/store/row.h"

typedef struct fl_results fl_results;

/* Fails with FL_BAD_INPUT if there is neither a file nor a journal, or if the file is damaged, not
 * ours, or of a newer format. */
fl_results *fl_results_open(const char *path, fl_error *error);
void fl_results_close(fl_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_results, fl_results_close)

/* The finished runs, oldest first, then the unfinished. These are outlines, owned by `results`:
 * they have no facts, sites or cases. */
size_t fl_results_count(const fl_results *results);
const fl_run *fl_results_outline(const fl_results *results, size_t index);

/* The whole description of the run with this id, for the caller to free. */
fl_run *fl_results_load(fl_results *results, const char *id, fl_error *error);

/* A new array of whole descriptions (fl_run *), which it owns; never empty. It holds the run with
 * this id. If `id` is NULL, it holds the latest finished run (failing that, the latest unfinished)
 * or, if that is part of a suite, the latest run of each entry of that invocation, in order. */
GPtrArray *fl_results_select(fl_results *results, const char *id, fl_error *error);

/* Whether the suite with this name was begun and has not ended. */
bool fl_results_suite_is_open(const fl_results *results, const char *suite);

/* Streams the trials of a loaded run in trial order, in bounded memory. */
bool fl_results_trials(fl_results *results, const fl_run *run, fl_trial_visitor visit,
                       void *context, fl_error *error);

/* Fills `trials` with those of a finished run at the `count` places from `first`, for a reader that
 * walks two runs in step. */
bool fl_results_read(fl_results *results, const fl_run *run, uint64_t first, size_t count,
                     fl_trial *trials, fl_error *error);

/* One trial by its number. Fails with FL_BAD_INPUT if the run does not hold it. */
bool fl_results_trial(fl_results *results, const fl_run *run, uint64_t number, fl_trial *trial,
                      fl_error *error);
