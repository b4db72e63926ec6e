/* Adding runs to the results file. */
#pragma once

#include "harness/store/row.h"

/* Fails if the run's columns cannot be stored: too many, or two of one name. */
bool fl_hdf5_check_columns(const fl_run *run, fl_error *error);

/* Copies the file's bytes to the temporary name, adds each run there under its id, and renames the
 * copy. After a failure the file is as it was. */
bool fl_hdf5_add_runs(const char *path, const fl_addition *additions, size_t count,
                      fl_error *error);
