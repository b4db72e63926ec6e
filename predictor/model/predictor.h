/* A trained predictor: several methods, each of which turns features into three rates. */
#pragma once

#include "base/error.h"
#include "harness/trial.h"
#include "predictor/model/pipeline.h"
#include "predictor/model/territory.h"

#include <jansson.h>

/* The first two are in the order of --features. The others are what those have to beat. */
typedef enum {
    FL_ALL_FEATURES,
    FL_PARIS_FEATURES,
    FL_CAUSAL_ESTIMATE,
    FL_CONSTANT_GUESS,
    FL_METHOD_COUNT
} fl_method_kind;

const char *fl_method_title(fl_method_kind kind);

/* Success and interruption are learned, in this order, and sdc is the rest. */
enum {
    FL_LEARNED_COUNT = 2
};

fl_outcome fl_learned_outcome(size_t learned);

typedef struct {
    double of[FL_OUTCOME_COUNT];
} fl_rates;

/* Three rates that lie in [0, 1] and sum to 1. */
fl_rates fl_rates_from(const double learned[FL_LEARNED_COUNT]);

/* One rate: `offset`, plus the feature that estimates it, plus the mean of the pipelines. */
typedef struct {
    double offset;
    int32_t estimate;     /* a feature's index, or -1 */
    bool corrects;        /* false if the pipelines did worse than nothing, and are left out */
    GPtrArray *pipelines; /* of fl_pipeline, owned */
} fl_regression;

fl_regression fl_regression_start(void);
void fl_regression_clear(fl_regression *regression);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_regression, fl_regression_clear)

/* Before any correction; and after it. Neither is held to [0, 1]. */
double fl_regression_base(const fl_regression *regression, const double *features);
double fl_regression_apply(const fl_regression *regression, const double *features);

typedef struct {
    GPtrArray *features; /* their names, owned; at most FL_MAX_FEATURES */
    fl_regression regressions[FL_LEARNED_COUNT];
    GArray *calibrations[FL_OUTCOME_COUNT]; /* see calibration.h */
    fl_territory territory;
} fl_method;

fl_method *fl_method_new(void);
void fl_method_free(fl_method *method);

/* Puts the method's features, from an object of name to number, in its order. Fails with
 * FL_BAD_INPUT, naming the first that is missing. */
bool fl_method_gather(const fl_method *method, const json_t *named, double *features,
                      fl_error *error);

typedef struct {
    fl_rates rates;
    fl_novelty novelty;
} fl_prediction;

bool fl_method_predict(const fl_method *method, const json_t *named, fl_prediction *prediction,
                       fl_error *error);

typedef struct {
    char *data_hash; /* of the training programs: see fl_dataset_hash */
    uint64_t seed;
    uint32_t programs;
    bool calibrated_outside;             /* on the programs that are not of the corpus alone */
    fl_method *methods[FL_METHOD_COUNT]; /* owned; NULL where the data had no such features */
} fl_predictor;

void fl_predictor_free(fl_predictor *predictor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_predictor, fl_predictor_free)

/* FL_ALL_FEATURES if it has that method, or else FL_PARIS_FEATURES. */
fl_method_kind fl_predictor_best(const fl_predictor *predictor);
