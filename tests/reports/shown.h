/* Reports on the results file of tests/harness/store/fixture.h. */
#pragma once

#include "reports/report.h"
#include "tests/harness/store/fixture.h"

/* `table` may also be "figure NAME". */
bool write_report(const char *table, const char *format, FILE *stream, fl_error *error);

/* New text; the report must succeed. */
char *report(const char *table, const char *format);

/* Runs of spaces count as one. */
void expect_in(const char *table, const char *format, const char *words);

/* `text` is JSON, with apostrophes for quotation marks. */
void set_facts(fl_run *run, const char *text);
