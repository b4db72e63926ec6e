/* Reports on stored runs: tables in any format, and the object that --json prints. */
#pragma once

#include "harness/store/results.h"

#include <stdio.h>

/* The names of the formats, as a CHOICE option lists them. */
#define FL_REPORT_FORMATS "text|md|latex|csv|json"

typedef struct {
    const char *table;  /* NULL for each run's default set */
    const char *format; /* NULL for text */
    double confidence;  /* 0 for the one that each run was made with */
} fl_report_request;

/* Writes tables of `runs`, an array from fl_results_select, and flushes. Runs that lack the table
 * named are passed over. If all do, it writes nothing and fails with FL_BAD_INPUT, naming the
 * tables that they have. The table "runs" lists the whole file, whatever `runs` holds; for it,
 * `runs` may be NULL. A failed write is FL_CANNOT_RUN. */
bool fl_report_write(fl_results *results, const GPtrArray *runs, const fl_report_request *request,
                     FILE *stream, fl_error *error);

/* The new --json object of one loaded run of verify, inject or bench. `confidence` is as above. */
json_t *fl_report_json(fl_results *results, const fl_run *run, double confidence, fl_error *error);
