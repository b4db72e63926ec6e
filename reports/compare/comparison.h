/* The regression verdict on two results files. docs/nightly.md gives the rules. */
#pragma once

#include "reports/compare/matching.h"
#include "reports/compare/row.h"

typedef struct {
    const char *paths[2]; /* the baseline's, then the new; they must outlive the comparison */
    const char *ids[2];   /* of one run; or NULL for the latest */
    double confidence;
    double drift; /* NaN if it is not known */
    double thresholds[FL_GRADED_MEASURES];
    bool skipped[FL_GRADED_MEASURES];
} fl_comparison_request;

typedef struct {
    fl_comparison_request request;
    fl_side sides[2];
    GArray *matches;  /* of fl_match */
    GArray *rows;     /* of fl_compared, all judged */
    GPtrArray *notes; /* sentences: what was read, and what changed */
    size_t tests;     /* the rows that could have failed by chance */
    size_t counts[FL_FINDING_COUNT];
    fl_status status; /* FL_OK, FL_VERDICT_FAILED, or FL_CANNOT_RUN if it is inconclusive */
} fl_comparison;

/* A file that does not exist makes the comparison inconclusive. One that cannot be read is an
 * error. */
fl_comparison *fl_compare(const fl_comparison_request *request, fl_error *error);
void fl_comparison_free(fl_comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_comparison, fl_comparison_free)

/* "pass", "fail" or "inconclusive". */
const char *fl_comparison_verdict(const fl_comparison *comparison);
