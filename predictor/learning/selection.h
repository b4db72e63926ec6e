/* The choice of regressors for one lesson, by cross-validation within that lesson alone: screen
 * them at their defaults, then tune the best five, one stage at a time. */
#pragma once

#include "predictor/learning/lesson.h"
#include "predictor/model/predictor.h"
#include "predictor/model/score.h"

enum {
    FL_FINALISTS = 5,
    FL_BAGS = 5,
};

typedef struct {
    fl_recipe recipe;
    fl_score score; /* in the cross-validation that chose it */
    bool tuned;
    char setting[48]; /* the recipe's, in words */
} fl_candidate;

/* The regressor's defaults, on every feature. */
fl_recipe fl_default_recipe(const char *regressor, size_t features);

/* Screens the regressors named in `regressors`, which ends with NULL, and fits the tuned finalists
 * into `regression`, best first. Its `estimate` is set already, and names the lesson's base.
 * `candidates`, which may be NULL, gets an fl_candidate for each one screened, best first, and then
 * for each pipeline. */
bool fl_select(const fl_lesson *lesson, size_t folds, char *const *regressors,
               fl_regression *regression, GArray *candidates, fl_error *error);

/* The last stage of tuning alone: changes the recipe's setting to the best of its grid. */
bool fl_search_grid(const fl_lesson *lesson, size_t folds, fl_recipe *recipe, fl_error *error);
