/* The special functions are written here because the C libraries that have them (GSL, R's
 * mathlib) are under the GPL. */
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

static double off_zero(double x) {
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

/* The continued fraction of DLMF 8.17.22, by Lentz's method. It converges in O(sqrt(a + b))
 * terms while x < (a + 1) / (a + b + 2). */
static double beta_fraction(double x, double a, double b) {
    double numerators = 1;
    double denominators = 0;
    double fraction = 1;
    for (int term = 1; term < 10000000; term++) {
        const double m = floor(term / 2.0);
        const double top = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        const double d = top * x / ((a + term - 1) * (a + term));
        denominators = 1 / off_zero(1 + d * denominators);
        numerators = off_zero(1 + d / numerators);
        fraction *= numerators * denominators;
        if (term % 2 && fabs(numerators * denominators - 1) < 1e-14) {
            break;
        }
    }
    return 1 / fraction;
}

double fl_beta_cdf(double x, double a, double b) {
    if (x <= 0 || x >= 1) {
        return x >= 1;
    }
    const double front =
        exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log1p(-x));
    if (x < (a + 1) / (a + b + 2)) {
        return front * beta_fraction(x, a, b) / a;
    }
    return 1 - front * beta_fraction(1 - x, b, a) / b;
}

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

/* Bisects on the log of the odds, so that tiny quantiles keep their relative precision. */
double fl_beta_quantile(double probability, double a, double b) {
    double low = -700;
    double high = 40;
    while (high - low > 1e-11) {
        const double middle = (low + high) / 2;
        *(fl_beta_cdf(logistic(middle), a, b) < probability ? &low : &high) = middle;
    }
    return logistic((low + high) / 2);
}

double fl_half_width(fl_estimate estimate) {
    return fmax(estimate.high - estimate.value, estimate.value - estimate.low);
}

fl_estimate fl_proportion(double events, double trials, double confidence) {
    if (!(trials > 0)) {
        return (fl_estimate){NAN, 0, 1};
    }
    const double tail = (1 - confidence) / 2;
    const double hits = fmin(events, trials);
    const double misses = trials - hits;
    return (fl_estimate){
        .value = hits / trials,
        .low = hits > 0 ? fl_beta_quantile(tail, hits, misses + 1) : 0,
        .high = misses > 0 ? fl_beta_quantile(1 - tail, hits + 1, misses) : 1,
    };
}

fl_estimate fl_weighted_proportion(double event_weight, double total_weight, double largest_weight,
                                   double confidence) {
    return fl_proportion(event_weight / largest_weight, total_weight / largest_weight, confidence);
}

uint64_t fl_sample_size(double half_width, double confidence) {
    const double z = fl_normal_tail_quantile((1 - confidence) / 2);
    return (uint64_t)ceil(z * z / (4 * half_width * half_width));
}

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

fl_estimate fl_median(double *values, size_t count, double confidence) {
    fl_estimate median = {NAN, -INFINITY, INFINITY};
    if (count == 0) {
        return median;
    }
    qsort(values, count, sizeof *values, ascending);
    median.value = (values[(count - 1) / 2] + values[count / 2]) / 2;
    /* values[k] lies above the true median if at most k values lie below it: a binomial tail. */
    for (size_t k = 0; k < count / 2; k++) {
        if (fl_beta_cdf(0.5, (double)(count - k), (double)k + 1) > (1 - confidence) / 2) {
            break;
        }
        median.low = values[k];
        median.high = values[count - 1 - k];
    }
    return median;
}

double fl_normal_tail_quantile(double tail) {
    double low = -40;
    double high = 40;
    while (high - low > 1e-13) {
        const double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) / 2 > tail ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

double fl_student_tail_quantile(double tail, double degrees) {
    const double x = fl_beta_quantile(2 * tail, degrees / 2, 0.5);
    return sqrt(degrees * (1 - x) / x);
}
