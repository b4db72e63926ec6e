/* The journal on disk: a header that describes the run, then a checksummed record of fixed size
 * for each trial, in order of arrival. docs/results-file.md gives the bytes. */
#pragma once

#include "harness/store/row.h"

typedef struct fl_journal_file fl_journal_file;

/* Writes a journal with no trials at `path`, beside `results`. */
bool fl_journal_file_create(const char *results, const char *path, const fl_run *run,
                            fl_error *error);

/* Reads the header. If the file is missing or has no sound header, `*file` is NULL, and that is no
 * error. */
bool fl_journal_file_open(const char *path, bool writable, fl_journal_file **file, fl_error *error);
void fl_journal_file_close(fl_journal_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_journal_file, fl_journal_file_close)

/* The run, owned by the file. Its count of trials and their seconds follow the records. */
const fl_run *fl_journal_file_run(const fl_journal_file *file);

/* The same, as a new copy. */
fl_run *fl_journal_file_copy_run(const fl_journal_file *file);

/* Reads the records up to the first that is torn; a writable file is cut there. Call it once,
 * before any of the functions below. */
bool fl_journal_file_scan(fl_journal_file *file, fl_error *error);

bool fl_journal_file_has(const fl_journal_file *file, uint64_t trial);

/* Adds the trials that it lacks, with the campaign's seconds so far. After a failure, the file can
 * only be closed. */
bool fl_journal_file_append(fl_journal_file *file, const fl_trial *trials, size_t count,
                            double seconds, fl_error *error);
bool fl_journal_file_sync(fl_journal_file *file, fl_error *error);

/* Streams the rows in trial order, from trial `first` or somewhat before it. */
bool fl_journal_file_rows(const fl_journal_file *file, uint64_t first, fl_row_visitor visit,
                          void *context, fl_error *error);
