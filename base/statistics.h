/* Estimates with two-sided confidence intervals. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double value; /* NaN when there is no data; the bounds then hold every possible value */
    double low;
    double high;
} fl_estimate;

/* How far the further bound lies from the value. */
double fl_half_width(fl_estimate estimate);

/* The Clopper-Pearson interval. Counts may be fractional. */
fl_estimate fl_proportion(double events, double trials, double confidence);

/* The share that events have of weighted trials: Clopper-Pearson at the effective sample size
 * total_weight / largest_weight. `largest_weight` is the most that any trial of the design can
 * weigh, seen among these trials or not. Counting in that unit keeps the interval valid when the
 * events gather in the heaviest trials, which Kish's effective size does not. */
fl_estimate fl_weighted_proportion(double event_weight, double total_weight, double largest_weight,
                                   double confidence);

/* The equally weighted trials that the normal formula asks for, at the worst rate, 0.5. */
uint64_t fl_sample_size(double half_width, double confidence);

/* The median, with a distribution-free interval between two order statistics. Sorts `values`.
 * With too few values for the confidence, the bounds are infinite. */
fl_estimate fl_median(double *values, size_t count, double confidence);

/* The value that a standard normal variable exceeds with probability `tail`. */
double fl_normal_tail_quantile(double tail);

/* The same for Student's t; `tail` is at most 0.5. */
double fl_student_tail_quantile(double tail, double degrees);

/* The regularised incomplete beta function: P(X <= x) for X of the Beta(a, b) distribution. */
double fl_beta_cdf(double x, double a, double b);

/* Its inverse. */
double fl_beta_quantile(double probability, double a, double b);
