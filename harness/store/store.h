/* Writing to a results file. A store holds the file's lock from open to close, so there is one
 * writer. It keeps no HDF5 file open between calls, and its descriptors close on exec.
 *
 *   verify, bench   fl_store_add
 *   inject          fl_journal_open, fl_journal_append for what is not done, fl_journal_finish
 *
 * A process that may meet a limit on file size should ignore SIGXFSZ, to get an error instead. */
#pragma once

#include "harness/store/row.h"

typedef struct fl_store fl_store;
typedef struct fl_journal fl_journal;

/* Call it before any work. Fails with FL_BAD_INPUT for a bad path, a file that is not ours or one
 * of a newer format, and with FL_CANNOT_RUN for a second writer or a place that cannot be written.
 * The file itself appears with its first finished run. */
fl_store *fl_store_open(const char *path, fl_error *error);
void fl_store_close(fl_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_store, fl_store_close)

/* Adds a finished run that has no trials, and sets its id. */
bool fl_store_add(fl_store *store, fl_run *run, fl_error *error);

/* Adds all of these runs or none, and sets their ids. None may be in the file already. */
bool fl_store_add_all(fl_store *store, const fl_addition *additions, size_t count, fl_error *error);

/* The id of the stored run with this UUID, or NULL. The text lives until the store is closed. */
const char *fl_store_find(const fl_store *store, const char *uuid);

/* Starts a campaign, or resumes the unfinished one that has the same key and shard. `run` has had
 * fl_run_set_campaign. It and the store must outlive the journal, which keeps the run's
 * `trial_count` and `trial_seconds` up to date: after this call they tell what was resumed. */
fl_journal *fl_journal_open(fl_store *store, fl_run *run, fl_error *error);

/* Whether the trial with this number is already recorded. */
bool fl_journal_has(const fl_journal *journal, uint64_t trial);

/* Records trials, in any order, with one write; syncs if a second has passed since the last sync.
 * A trial that is already recorded is skipped. One that is not of this run is an error. */
bool fl_journal_append(fl_journal *journal, const fl_trial *trials, size_t count, fl_error *error);

/* Streams the recorded trials numbered from `first` to before `end`, in trial order. */
bool fl_journal_trials(const fl_journal *journal, uint64_t first, uint64_t end,
                       fl_trial_visitor visit, void *context, fl_error *error);

/* Moves the run, as it is now described, into the results file, and sets its id. Fails if a trial
 * of its shard is missing. After any failure the run can still be resumed. A campaign that stops
 * early lowers its `planned_trials` first, to the unbroken run of trials that it has recorded. */
bool fl_journal_finish(fl_journal *journal, fl_error *error);

/* Always needed. A run that was not finished stays resumable, if it has any trial. */
void fl_journal_close(fl_journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_journal, fl_journal_close)

/* Gives the invocation to pass to fl_run_set_suite: that of the suite with this name which was
 * begun and never ended, or else a new one. */
bool fl_store_begin_suite(fl_store *store, const char *name, char invocation[FL_UUID_SIZE],
                          fl_error *error);

/* Call it once every entry has been tried, and not after an interruption. */
void fl_store_end_suite(fl_store *store, const char *name);

/* The id of a finished run with the suite invocation, entry, key and shard of `run`, which can
 * therefore be skipped; or NULL. The text lives until the store is closed. */
const char *fl_store_finished_entry(const fl_store *store, const fl_run *run);
