/* Reports on stored runs: tables in any format, and the object that --json prints. */
#pragma once

#include "harness/store/results.h"

#include <stdio.h>

#define FL_REPORT_FORMATS "text|md|latex|csv|json|html|svg|junit|gbench"

typedef struct {
    const char *table;  /* NULL for each run's default set */
    const char *format; /* NULL for text, or for a figure's SVG */
    double confidence;  /* 0 for the one that each run was made with */
} fl_report_request;

/* The format that a file's ending stands for; or NULL. */
const char *fl_format_of_path(const char *path);

/* Writes tables of `runs`, an array from fl_results_select, and flushes. Runs that lack the table
 * named are passed over. If all do, it writes nothing and fails with FL_BAD_INPUT, naming the
 * tables that they have. The table "runs" lists the whole file, whatever `runs` holds; for it,
 * `runs` may be NULL. With no table named, HTML is the whole report.
 * A failed write is FL_CANNOT_RUN. */
bool fl_report_write(fl_results *results, const GPtrArray *runs, const fl_report_request *request,
                     FILE *stream, fl_error *error);

/* The same for the figure NAME or NAME:CHOICE. The request names no table. */
bool fl_report_write_figure(fl_results *results, const GPtrArray *runs, const char *name,
                            const fl_report_request *request, FILE *stream, fl_error *error);

/* The new --json object of one loaded run of verify, inject or bench. `confidence` is as above. */
json_t *fl_report_json(fl_results *results, const fl_run *run, double confidence, fl_error *error);
