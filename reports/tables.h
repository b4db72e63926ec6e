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

/* `requested`; or the confidence that the run was made with, if that is 0 or if the run keeps no
 * samples to make its intervals from again. */
double fl_report_confidence(const fl_run *run, double requested);

/* New sentences that say how the run was made. */
char *fl_run_caption(const fl_subject *subject);

/* A table titled "TITLE: WORKLOAD", with a caption that says how the run was made. */
fl_table *fl_run_table(const fl_subject *subject, const char *name, const char *title);

/* Adds the sentences that qualify the run's results, ahead of the table's own. */
void fl_add_run_notes(fl_table *table, const fl_subject *subject);

/* Adds the warning that tables with both counts and rates need under importance sampling. */
void fl_note_weights(fl_table *table, const fl_run *run);

/* These need the summary. */
fl_table *fl_rates_table(const fl_subject *subject);
fl_table *fl_sites_table(const fl_subject *subject);
fl_table *fl_bits_table(const fl_subject *subject);
fl_table *fl_site_bits_table(const fl_subject *subject);

fl_table *fl_trials_table(const fl_subject *subject);
fl_table *fl_timings_table(const fl_subject *subject);

/* The verdict of `verify`, and the facts that are scalars or estimates. */
fl_table *fl_facts_table(const fl_subject *subject);

/* The table facts["tables"][name]; NULL if there is none, or if it has no columns. */
fl_table *fl_stored_table(const fl_subject *subject, const char *name);

fl_table *fl_runs_table(const fl_results *results);

/* The workload as it was typed, with a program's arguments; new. */
char *fl_workload_label(const fl_run *run);

/* The same with no folders, for figures and sentences; new. */
char *fl_short_workload_label(const fl_run *run);

bool fl_has_random_weights(const fl_run *run);

/* Such as "bit, in output"; new. */
char *fl_fault_model_label(const fl_run *run);

/* What narrowed the faults drawn, such as "bits 0-22, sites head"; new, or NULL if nothing did. */
char *fl_fault_limits(const fl_run *run);

/* One or two words for what protects a protected run. */
const char *fl_protection_label(const fl_run *run);

/* What a timed case's name adds to its workload's; new, or NULL if nothing. */
char *fl_case_label(const fl_run *run, size_t index);

/* Whether the run has a verdict, and that is not a pass. */
bool fl_did_not_pass(const fl_run *run);
