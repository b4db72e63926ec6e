/* How far predictions are from observations. */
#pragma once

#include "base/statistics.h"

/* A running mean and variance. It starts as zeros, and passes over what is not finite. */
typedef struct {
    size_t count;
    double sum;
    double squares;
} fl_moments;

void fl_moments_add(fl_moments *moments, double value);

/* NaN with too few values. */
double fl_moments_mean(fl_moments moments);
double fl_moments_variance(fl_moments moments);

/* The mean of values that lie in [0, 1], with Student's interval. */
fl_estimate fl_moments_estimate(fl_moments moments, double confidence);

/* The paper's measure, 1 - error / observed. NaN for a rate that was never observed. */
double fl_paper_accuracy(double error, double observed);

/* It starts as zeros. */
typedef struct {
    fl_moments error; /* absolute */
    fl_moments accuracy;
} fl_score;

void fl_score_add(fl_score *score, double error, double observed);
