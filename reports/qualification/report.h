/* Reports on stored qualifications: of one node, or of a fleet. */
#pragma once

#include "harness/store/results.h"

#include <stdio.h>

/* A new array that owns every finished qualification in the file (fl_run *). It may be empty. */
GPtrArray *fl_load_qualifications(fl_results *results, fl_error *error);

/* Writes one table, or for NULL the usual ones, and flushes. `format` is NULL for text. With no
 * table, "html" is one run's certificate. Several runs make a fleet, which is ranked. */
bool fl_qualification_report(const GPtrArray *runs, const char *table, const char *format,
                             FILE *stream, fl_error *error);
