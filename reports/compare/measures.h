/* The rows of matched runs. Each function appends rows with their numbers, and settles those that
 * numbers cannot decide. Which rows there are never depends on the confidence. */
#pragma once

#include "reports/compare/matching.h"
#include "reports/compare/row.h"

typedef struct {
    fl_results *before;
    fl_results *after;
    const GArray *matches; /* of fl_match */
    double confidence;
    double drift; /* that stored times may have, as a share; NaN if it is not known */
    GArray *rows;

    /* For the predictor's rows, which come last. */
    GArray *predictor_times;  /* of double: the logarithm of each program's change */
    size_t observed_programs; /* campaigns of instruction faults */
    double observed_variance; /* of the change in their rates, summed, from being unpaired */
} fl_measuring;

void fl_measure_timings(fl_measuring *work, const fl_match *match);
bool fl_measure_campaign(fl_measuring *work, const fl_match *match, fl_error *error);
void fl_measure_false_alarms(fl_measuring *work, const fl_match *match);

/* The first only gathers; the last makes one row of all that was gathered. */
void fl_gather_prediction(fl_measuring *work, const fl_match *match);
void fl_measure_predictor_error(fl_measuring *work, const fl_match *match);
void fl_measure_predictor_time(fl_measuring *work);

/* The record (harness/timing/rounds.h) of a case of the new run, if it was timed beside the very
 * build, libraries, options and inputs of the baseline; or NULL. */
const json_t *fl_side_by_side_record(const fl_match *match, const char *case_name);

/* The run's case with this name, or NULL. */
const fl_run_case *fl_find_case(const fl_run *run, const char *name);
