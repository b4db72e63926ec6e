/* The paper's feature selection: three rankings, and their sum. */
#pragma once

#include "predictor/learning/samples.h"

typedef enum {
    FL_BY_VARIANCE,
    FL_BY_P_VALUE,
    FL_BY_INFORMATION,
    FL_RANKING_COUNT
} fl_ranking;

typedef struct {
    size_t feature;
    size_t places[FL_RANKING_COUNT]; /* from 1 for the best */
    size_t total;
    bool varies;
} fl_vote;

/* A new array with a vote for each input, best first; those that do not vary come last. */
fl_vote *fl_vote_on(const fl_samples *samples);

/* The two-sided p-value of one input's correlation with the targets. */
double fl_correlation_p_value(const fl_samples *samples, size_t input);

/* In nats, by the estimator of Kraskov, Stoegbauer and Grassberger with three neighbours. */
double fl_mutual_information(const fl_samples *samples, size_t input);
