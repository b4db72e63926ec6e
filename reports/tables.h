/* The tables that are built from stored results. Each builder gives a new table, which must not
 * outlive what it was built from. */
#pragma once

#include "harness/summary.h"
#include "reports/model/tally.h"
#include "reports/table.h"

/* What a run's tables are built from. */
typedef struct {
    fl_results *results;
    const fl_run *run; /* loaded */
    double confidence;
    const fl_summary *summary;                /* of its trials, for the builders that need one */
    const fl_model_tally *model;              /* likewise */
    const struct fl_attribution *attribution; /* likewise, of a program's campaign */
} fl_subject;

/* `requested`, or if that is 0, the confidence that the run was made with. */
double fl_report_confidence(const fl_run *run, double requested);

/* A table titled "TITLE: WORKLOAD", with a caption that says how the run was made. */
fl_table *fl_run_table(const fl_subject *subject, const char *name, const char *title);

/* Adds the sentences that qualify the run's results, ahead of the table's own. */
void fl_add_run_notes(fl_table *table, const fl_subject *subject);

/* These need the summary. */
fl_table *fl_rates_table(const fl_subject *subject);
fl_table *fl_sites_table(const fl_subject *subject);
fl_table *fl_bits_table(const fl_subject *subject);

fl_table *fl_trials_table(const fl_subject *subject);
fl_table *fl_timings_table(const fl_subject *subject);

/* The verdict of `verify`, and the facts that are scalars or estimates. */
fl_table *fl_facts_table(const fl_subject *subject);

/* The table facts["tables"][name]; NULL if there is none, or if it has no columns. */
fl_table *fl_stored_table(const fl_subject *subject, const char *name);

fl_table *fl_runs_table(const fl_results *results);

/* The workload as it was typed, with a program's arguments; new. */
char *fl_workload_label(const fl_run *run);
