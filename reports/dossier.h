/* The runs that a report is about, with their tables, which are built when they are first asked
 * for. Figures and findings are made from these tables, so the three cannot disagree. */
#pragma once

#include "reports/reading.h"
#include "reports/tables.h"

typedef struct fl_collection fl_collection;

/* One run. */
typedef struct {
    fl_collection *collection;
    const fl_run *run;
    char *label; /* short, and unlike those of the other runs of its command */
    fl_subject subject;
    fl_reading reading; /* zeroed until fl_dossier_summary has been called */
    GHashTable *tables; /* by name */
} fl_dossier;

struct fl_collection {
    fl_results *results;
    double confidence; /* 0 for each run's own */
    fl_dossier *dossiers;
    size_t count;
    fl_error failure; /* the first read that failed */
};

/* `results` and the loaded `runs` must outlive it. */
fl_collection *fl_collection_new(fl_results *results, const GPtrArray *runs, double confidence);
void fl_collection_free(fl_collection *collection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_collection, fl_collection_free)

/* A read that fails leaves tables absent. Call this before showing anything made of them. */
bool fl_collection_check(const fl_collection *collection, fl_error *error);

size_t fl_collection_count(const fl_collection *collection, fl_command command);

/* NULL unless the run is a campaign. */
const fl_summary *fl_dossier_summary(fl_dossier *dossier);

/* NULL if the run has no such table. The dossier owns it. */
fl_table *fl_dossier_table(fl_dossier *dossier, const char *name);

/* A new array of the borrowed names of all its tables, or of those shown by default. */
GPtrArray *fl_dossier_table_names(const fl_dossier *dossier, bool by_default);

/* The new name of one of the run's timed cases. */
char *fl_case_name(const fl_dossier *dossier, size_t index);

/* The confidence that all the runs are reported at; 0 if they differ. */
double fl_shared_confidence(const fl_collection *collection);
