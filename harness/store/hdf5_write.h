/* Adding a run to the results file. */
#pragma once

#include "harness/store/journal_file.h"

/* Fails if the run's columns cannot be stored: too many, or two of one name. */
bool fl_hdf5_check_columns(const fl_run *run, fl_error *error);

/* Copies the file's bytes to the temporary name, adds the run there under its id, and renames the
 * copy. `trials` may be NULL. After a failure the file is as it was. */
bool fl_hdf5_add_run(const char *path, const fl_run *run, const fl_journal_file *trials,
                     fl_error *error);
