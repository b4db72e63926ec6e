/* One thing that a comparison judges, and the rule that judges it. */
#pragma once

#include "base/statistics.h"

#include <glib.h>
#include <stdbool.h>

typedef enum {
    FL_MEASURE_TIME,
    FL_MEASURE_OVERHEAD,
    FL_MEASURE_COVERAGE,
    FL_MEASURE_SDC,
    FL_MEASURE_PROTECTED_SDC,
    FL_MEASURE_INTERRUPTION,
    FL_MEASURE_FALSE_ALARMS,
    FL_MEASURE_PREDICTOR_ERROR,
    FL_MEASURE_PREDICTOR_TIME,
    FL_GRADED_MEASURES, /* those above have a size and a threshold */
    FL_MEASURE_VERIFICATION = FL_GRADED_MEASURES,
    FL_MEASURE_EXPERIMENT,
    FL_MEASURE_COUNT
} fl_measure;

typedef struct {
    const char *name;
    double threshold; /* the default */
    bool of_baseline; /* the threshold is a share of the baseline's value */
    bool higher_is_better;
} fl_measure_rule;

extern const fl_measure_rule fl_measure_rules[FL_MEASURE_COUNT];

typedef enum {
    FL_UNJUDGED,
    FL_BETTER,
    FL_SAME,
    FL_INCONCLUSIVE,
    FL_WORSE,
    FL_FINDING_COUNT
} fl_finding;

const char *fl_finding_name(fl_finding finding);

typedef struct {
    char *subject; /* the experiment, and the case if it has several */
    fl_measure measure;
    double before; /* NaN where there is no number */
    double after;
    fl_estimate change; /* for times, a ratio less 1; for rates, a difference */
    double limit;       /* the threshold, in the change's unit */
    bool paired;
    bool none_worse; /* the same faults or inputs, and not one of them fared worse */
    fl_finding finding;
    char *reason; /* may be NULL */
} fl_compared;

/* A new array of fl_compared, which owns their strings. */
GArray *fl_compared_rows_new(void);

/* Appends an unjudged row with no numbers. The pointer is good until the next is added. */
fl_compared *fl_compared_add(GArray *rows, const char *subject, fl_measure measure);

/* Gives a row its finding, and says why. */
void fl_compared_settle(fl_compared *row, fl_finding finding, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whether the change is past the limit, either way. Only then does its significance matter. */
bool fl_compared_is_large(const fl_compared *row);

/* Judges an unjudged row. `strict` is its change at a confidence that allows for the number of
 * rows: any one of them can fail a comparison, while all must hold for it to pass. */
void fl_compared_judge(fl_compared *row, fl_estimate strict);

/* The second estimate less the first, by squaring and adding the distances to their bounds
 * (Newcombe's method). */
fl_estimate fl_difference(fl_estimate first, fl_estimate second, double correlation);
