/* How the measures of repeated experiments have moved, from a file that holds their history. */
#pragma once

#include "reports/dossier.h"

enum {
    FL_TREND_LENGTH = 60 /* the latest runs of an experiment that are read */
};

/* Ends with a zeroed row. These are the table's columns after "experiment", "started", "label" and
 * "run". */
extern const fl_table_column fl_trend_measures[];

/* A new table. For each run of the collection that the file holds more than once, it has a row for
 * each repetition up to that run, oldest first; timings have such rows for each case. Runs repeat
 * an experiment if they have one suite, command, workload, kind of device and options, apart from
 * the seed and the number of samples. */
fl_table *fl_trends_table(fl_collection *collection);
