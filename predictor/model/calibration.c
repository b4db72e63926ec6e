#include "predictor/model/calibration.h"

#include "predictor/model/fit.h"

#include <math.h>

enum {
    COMPONENTS = 3,
    BISECTIONS = 30
};

/* A rate's binomial deviation, with a floor, since a prediction of 0 can be wrong too. */
static double error_unit(double predicted) {
    return sqrt(predicted * (1 - predicted) + 0.02);
}

double fl_scaled_error(double predicted, double observed) {
    return fabs(predicted - observed) / error_unit(predicted);
}

double fl_supported_confidence(const GArray *calibration) {
    return calibration->len / (calibration->len + 1.0);
}

/* From 1. The margin keeps 0.8 * 35, which rounds above 28, at 28. */
static size_t rank_for(const GArray *calibration, double confidence) {
    return (size_t)ceil(confidence * (calibration->len + 1.0) - 1e-9);
}

fl_estimate fl_calibrated(const GArray *calibration, double predicted, double confidence) {
    const size_t rank = rank_for(calibration, confidence);
    if (rank > calibration->len) {
        return (fl_estimate){predicted, 0, 1};
    }
    const double reach = fl_doubles(calibration)[rank - 1] * error_unit(predicted);
    return (fl_estimate){predicted, fmax(0, predicted - reach), fmin(1, predicted + reach)};
}

typedef struct {
    double weight;
    double events; /* the two shapes of a beta distribution */
    double others;
} component;

static component beta_around(double weight, double predicted, double variance) {
    const double mean = CLAMP(predicted, 0.01, 0.99);
    const double strength = fmax(2, mean * (1 - mean) / fmax(variance, 1e-6) - 1);
    return (component){weight, mean * strength, (1 - mean) * strength};
}

static double log_beta(double first, double second) {
    int sign = 0;
    return lgamma_r(first, &sign) + lgamma_r(second, &sign) - lgamma_r(first + second, &sign);
}

static void observe(component mixture[COMPONENTS], double events, double trials) {
    double largest = -INFINITY;
    for (component *part = mixture; part < mixture + COMPONENTS; part++) {
        const double before = log_beta(part->events, part->others);
        part->events += events;
        part->others += trials - events;
        part->weight = log(part->weight) + log_beta(part->events, part->others) - before;
        largest = fmax(largest, part->weight);
    }
    double total = 0;
    for (size_t i = 0; i < COMPONENTS; i++) {
        mixture[i].weight = exp(mixture[i].weight - largest);
        total += mixture[i].weight;
    }
    for (size_t i = 0; i < COMPONENTS; i++) {
        mixture[i].weight /= total;
    }
}

static double quantile(const component mixture[COMPONENTS], double probability) {
    double low = 0;
    double high = 1;
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle = (low + high) / 2;
        double below = 0;
        for (size_t i = 0; i < COMPONENTS; i++) {
            below += mixture[i].weight * fl_beta_cdf(middle, mixture[i].events, mixture[i].others);
        }
        *(below < probability ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

fl_estimate fl_refined(const GArray *calibration, double predicted, bool unfamiliar, double events,
                       double trials, double confidence) {
    const double *errors = fl_doubles(calibration);
    const double variance = fl_dot(errors, errors, calibration->len) / MAX(1, calibration->len) *
                            pow(error_unit(predicted), 2);
    /* The usual error; one 2.5 times as large; and no knowledge at all. */
    component mixture[COMPONENTS] = {
        beta_around(unfamiliar ? 0.3 : 0.85, predicted, variance),
        beta_around(unfamiliar ? 0.4 : 0.1, predicted, 6.25 * variance),
        {unfamiliar ? 0.3 : 0.05, 1, 1},
    };
    observe(mixture, events, trials);
    double mean = 0;
    for (size_t i = 0; i < COMPONENTS; i++) {
        mean += mixture[i].weight * mixture[i].events / (mixture[i].events + mixture[i].others);
    }
    const double tail = (1 - confidence) / 2;
    const fl_estimate bounds =
        rank_for(calibration, confidence) > calibration->len
            ? fl_proportion(events, trials, confidence)
            : (fl_estimate){mean, events > 0 ? quantile(mixture, tail) : 0,
                            events < trials ? quantile(mixture, 1 - tail) : 1};
    return (fl_estimate){mean, fmin(mean, bounds.low), fmax(mean, bounds.high)};
}
