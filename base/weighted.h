/* Intervals for trials whose weights differ by orders of magnitude, as under importance sampling.
 *
 * A sum of weights is treated as a gamma variable of the same mean and variance, and its upper
 * bound allows for one more event, as Fay and Feuer do for standardised rates. They give that
 * event the largest weight possible, `bound`, which would hide all that the sampling gained. Here
 * it has that weight only while events are few, and then one that tends to a few times the largest
 * seen. So these intervals assume that faults much heavier than any event seen do not matter.
 * fl_weighted_ceiling assumes nothing. */
#pragma once

#include "base/statistics.h"

/* The weights of some trials. */
typedef struct {
    uint64_t count;
    double sum;
    double squares;
    double largest;
} fl_weights;

void fl_weights_add(fl_weights *weights, double weight);

/* Adds each weight of `more`, times `scale`. */
void fl_weights_join(fl_weights *weights, fl_weights more, double scale);

/* For events among a fixed number of trials, whose sum varies less than a Poisson one: lowers
 * `squares` to the sum's variance. */
fl_weights fl_weights_among(fl_weights events, uint64_t trials);

/* The rate that the events' weights add up to. Only a sum above 1 is biased, by being cut to 1. */
fl_estimate fl_weighted_total(fl_weights events, double bound, double confidence);

/* An upper bound on that rate, whatever the faults that were not drawn do. */
double fl_weighted_ceiling(fl_weights events, double bound, double confidence);

/* The share that `part` has of itself and `rest`. */
fl_estimate fl_weighted_share(fl_weights part, fl_weights rest, double bound, double confidence);

/* The same, where both are events that the sampling seeks alike, such as caught and missed
 * mismatches: an unseen one of either kind is taken to weigh as those seen of both kinds do. */
fl_estimate fl_weighted_split(fl_weights part, fl_weights rest, double bound, double confidence);
