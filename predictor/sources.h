/* Reading datasets from results files and CSV, and writing them as CSV. docs/predictor.md gives the
 * columns. */
#pragma once

#include "harness/host.h"
#include "predictor/model/dataset.h"

#include <stdio.h>

/* Adds the programs of a file of either kind. The host hears of each run that is passed over. */
bool fl_dataset_read(GPtrArray *dataset, const char *path, fl_host *host, fl_error *error);

/* Adds those of a results file: its campaigns of single flips in all of a program's instructions,
 * and its predictions. If `invocation` is not NULL, only the runs of that invocation of a suite. */
bool fl_dataset_read_results(GPtrArray *dataset, const char *path, const char *invocation,
                             fl_host *host, fl_error *error);

/* Failures name the line. */
bool fl_dataset_parse_csv(GPtrArray *dataset, const char *text, fl_error *error);
bool fl_dataset_write_csv(const GPtrArray *dataset, FILE *stream, fl_error *error);

/* Adds the stored programs: the training set, or the test set. */
bool fl_dataset_read_built_in(GPtrArray *dataset, bool test, fl_error *error);

/* Drops the programs that lack a label or features, saying so, and sorts the rest. */
void fl_dataset_finish(GPtrArray *dataset, fl_host *host);

/* One line for the host's user. */
void fl_tell(fl_host *host, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails with FL_BAD_INPUT once the dataset has more than FL_MAX_PROGRAMS. */
bool fl_dataset_check_size(const GPtrArray *dataset, fl_error *error);
