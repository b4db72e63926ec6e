/* What runs show, in plain sentences. Arrays are new, and own their strings. */
#pragma once

#include "reports/dossier.h"

/* The first sentence names the run, and can stand alone. */
GPtrArray *fl_run_findings(fl_dossier *dossier);

/* A few sentences on all the runs; failures and unfinished runs come first. */
GPtrArray *fl_overall_findings(fl_collection *collection);

/* The same as a new table. */
fl_table *fl_findings_table(fl_collection *collection);

/* A new sentence that gives the confidence of the intervals in the findings. */
char *fl_intervals_caption(const fl_collection *collection);
