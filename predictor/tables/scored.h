/* Programs with what each method predicted for them, having never seen them. */
#pragma once

#include "predictor/model/study.h"

typedef struct {
    const fl_record *record;

    /* At FL_PREDICTION_CONFIDENCE; unset for the methods that the predictor lacks. */
    fl_estimate rates[FL_METHOD_COUNT][FL_OUTCOME_COUNT];

    /* Of the predictor's best method. */
    GArray *calibrations[FL_OUTCOME_COUNT];
    bool unfamiliar; /* false in cross-validation */
} fl_scored;

typedef enum {
    FL_CROSS_VALIDATED,
    FL_CROSS_VALIDATED_OUTSIDE, /* a part of the above */
    FL_HELD_OUT
} fl_set_kind;

/* It borrows its records. */
typedef struct {
    char *name;
    fl_set_kind kind;
    GArray *programs; /* of fl_scored */
} fl_scored_set;

/* A new array that owns its sets (fl_scored_set). */
GArray *fl_scored_sets_new(void);

/* Adds the study's programs, each with intervals from the errors of the other families; and apart,
 * if they are only some, those that calibrate the predictor. */
void fl_score_study(GArray *sets, const fl_study *study);

/* Adds a held-out set, without the programs that the predictor was trained on, which it counts in
 * `seen`. Fails if a program lacks a feature. */
bool fl_score_held_out(GArray *sets, const char *name, const GPtrArray *dataset,
                       const fl_predictor *predictor, size_t *seen, fl_error *error);
