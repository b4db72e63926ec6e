#include "predictor/learning/voting.h"

#include "base/random.h"
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    NEIGHBOURS = 3
};

/* A new array with mean 0 and variance 1, or of zeros. */
static double *standardised(const double *values, size_t count, size_t stride) {
    const double mean = fl_mean_of(values, count, stride);
    const double deviation = sqrt(fl_variance_of(values, count, stride));
    double *scaled = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        scaled[i] = deviation > 0 ? (values[i * stride] - mean) / deviation : 0;
    }
    return scaled;
}

double fl_correlation_p_value(const fl_samples *samples, size_t input) {
    const size_t count = samples->count;
    g_autofree double *inputs = standardised(samples->inputs + input, count, samples->width);
    g_autofree double *targets = standardised(samples->targets, count, 1);
    const double correlation = fl_dot(inputs, targets, count) / (double)count;
    const double unexplained = fmax(0, 1 - correlation * correlation);
    return count > 2 ? fl_beta_cdf(unexplained, (double)(count - 2) / 2, 0.5) : 1;
}

/* The estimator assumes that no two values are equal. */
static void break_ties(double *values, size_t count, uint64_t stream) {
    fl_random random = fl_random_stream(0, "ties", stream);
    for (size_t i = 0; i < count; i++) {
        values[i] += 1e-10 * fl_random_unit(&random);
    }
}

static double neighbour_distance(const double *first, const double *second, size_t count,
                                 size_t from) {
    double nearest[NEIGHBOURS] = {INFINITY, INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++) {
        double distance = MAX(fabs(first[i] - first[from]), fabs(second[i] - second[from]));
        for (size_t j = 0; i != from && j < NEIGHBOURS; j++) {
            const double farther = MAX(nearest[j], distance);
            nearest[j] = MIN(nearest[j], distance);
            distance = farther;
        }
    }
    return nearest[NEIGHBOURS - 1];
}

static size_t count_within(const double *values, size_t count, size_t from, double radius) {
    size_t within = 0;
    for (size_t i = 0; i < count; i++) {
        within += fabs(values[i] - values[from]) < radius;
    }
    return within;
}

double fl_mutual_information(const fl_samples *samples, size_t input) {
    const size_t count = samples->count;
    if (count <= NEIGHBOURS) {
        return 0;
    }
    g_autofree double *inputs = standardised(samples->inputs + input, count, samples->width);
    g_autofree double *targets = standardised(samples->targets, count, 1);
    break_ties(inputs, count, 0);
    break_ties(targets, count, 1);
    g_autofree double *digamma = g_new0(double, count + 1); /* less a constant, which cancels */
    for (size_t i = 2; i <= count; i++) {
        digamma[i] = digamma[i - 1] + 1 / (double)(i - 1);
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double radius = neighbour_distance(inputs, targets, count, i);
        sum += digamma[count_within(inputs, count, i, radius)] +
               digamma[count_within(targets, count, i, radius)];
    }
    return fmax(0, digamma[count] + digamma[NEIGHBOURS] - sum / (double)count);
}

/* The lower the better. */
static double demerit(const fl_samples *samples, size_t input, fl_ranking ranking) {
    switch (ranking) {
    case FL_BY_VARIANCE:
        return -fl_variance_of(samples->inputs + input, samples->count, samples->width);
    case FL_BY_P_VALUE:
        return fl_correlation_p_value(samples, input);
    default:
        return -fl_mutual_information(samples, input);
    }
}

static int compare_votes(const void *left, const void *right) {
    const fl_vote *first = left;
    const fl_vote *second = right;
    if (first->varies != second->varies) {
        return first->varies ? -1 : 1;
    }
    if (first->total != second->total) {
        return first->total < second->total ? -1 : 1;
    }
    return first->feature < second->feature ? -1 : 1;
}

fl_vote *fl_vote_on(const fl_samples *samples) {
    const size_t width = samples->width;
    fl_vote *votes = g_new0(fl_vote, width);
    g_autofree double *demerits = g_new(double, width);
    for (fl_ranking ranking = 0; ranking < FL_RANKING_COUNT; ranking++) {
        for (size_t i = 0; i < width; i++) {
            demerits[i] = demerit(samples, i, ranking);
        }
        for (size_t i = 0; i < width; i++) {
            size_t place = 1; /* equals share one */
            for (size_t j = 0; j < width; j++) {
                place += demerits[j] < demerits[i];
            }
            votes[i].feature = i;
            votes[i].places[ranking] = place;
            votes[i].total += place;
            votes[i].varies |= ranking == FL_BY_VARIANCE && demerits[i] < 0;
        }
    }
    qsort(votes, width, sizeof *votes, compare_votes);
    return votes;
}
