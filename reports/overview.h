/* Tables with rows from several runs. Each is new, and has no rows if no run has any for it. */
#pragma once

#include "reports/dossier.h"

typedef struct {
    const char *name;
    fl_table *(*build)(fl_collection *collection);
} fl_overview_kind;

/* Ends with a zeroed row. */
extern const fl_overview_kind fl_overview_kinds[];

/* The three rates of each campaign. */
fl_table *fl_outcomes_table(fl_collection *collection);

/* Each protected campaign's coverage, beside the overhead that the file's latest `bench` of the
 * same binary, device, workload and options measured. */
fl_table *fl_coverage_table(fl_collection *collection);

/* What it costs to protect a model's layers, in the order of `curves`, up to 99% coverage. */
fl_table *fl_selective_table(fl_collection *collection);
