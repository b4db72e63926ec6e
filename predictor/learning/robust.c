/* Linear regressors that resist outliers. */
#include "predictor/learning/regressors.h"

#include <math.h>
#include <stdlib.h>

enum {
    HUBER_ROUNDS = 100,
    THEIL_SEN_SUBSETS = 500,
    RANSAC_SUBSETS = 100,
};

/* The line is an intercept and its slopes. */
static double miss_of(const double *line, const fl_samples *samples, size_t row) {
    const double rise = fl_dot(line + 1, fl_samples_row(samples, row), samples->width);
    return fabs(samples->targets[row] - line[0] - rise);
}

/* Huber's proposal 2: the scale whose square is the mean of the clipped squared misses. */
static double huber_scale(const double *misses, size_t count, double epsilon, double scale) {
    for (int step = 0; step < 20; step++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            const double clipped = MIN(misses[i], epsilon * scale);
            sum += clipped * clipped;
        }
        scale = sqrt(sum / (double)count);
    }
    return fmax(scale, 1e-9);
}

/* Reweighted least squares, which lowers the loss over the line and the scale by turns. */
fl_fit *fl_fit_huber(const fl_fitting *fitting, fl_error *error) {
    const fl_samples *samples = fitting->samples;
    const double epsilon = fitting->setting.second;
    g_autofree double *misses = g_new0(double, samples->count);
    g_autofree double *weights = g_new(double, samples->count);
    double scale = 1;
    for (int round = 1;; round++) {
        for (size_t i = 0; i < samples->count; i++) {
            weights[i] = misses[i] > epsilon * scale ? epsilon * scale / misses[i] : 1;
        }
        fl_fit *fit = fl_weighted_ridge(samples, weights, fitting->setting.first * scale, error);
        double change = 0;
        for (size_t i = 0; fit && i < samples->count; i++) {
            const double miss = miss_of(fl_doubles(fit->numbers), samples, i);
            change = fmax(change, fabs(miss - misses[i]));
            misses[i] = miss;
        }
        if (change < 1e-5 || round == HUBER_ROUNDS) {
            return fit;
        }
        fl_fit_free(fit);
        scale = huber_scale(misses, samples->count, epsilon, scale);
    }
}

/* A new array of `count` lines, each through a random subset just large enough to fix it. Solving
 * for one weight a sample lets every subset share one matrix of products. */
static double *draw_lines(const fl_fitting *fitting, size_t count, fl_error *error) {
    const fl_samples *samples = fitting->samples;
    const size_t length = samples->width + 1;
    const size_t size = MIN(length, samples->count);
    g_autofree double *products = fl_row_products(samples, 1);
    g_autofree size_t *order = g_new(size_t, samples->count);
    g_autofree double *matrix = g_new(double, size *size);
    g_autofree double *weights = g_new(double, size);
    g_autofree double *lines = g_new0(double, count *length);
    for (double *line = lines; line < lines + count * length; line += length) {
        fl_random_permutation(fitting->random, order, samples->count);
        for (size_t i = 0; i < size; i++) {
            weights[i] = samples->targets[order[i]];
            for (size_t j = 0; j < size; j++) {
                matrix[i * size + j] = products[order[i] * samples->count + order[j]];
            }
        }
        if (!fl_solve_symmetric(matrix, 0, weights, size, error)) {
            return NULL;
        }
        for (size_t i = 0; i < size; i++) {
            line[0] += weights[i];
            fl_add_scaled(line + 1, weights[i], fl_samples_row(samples, order[i]), samples->width);
        }
    }
    return g_steal_pointer(&lines);
}

/* The spatial median of the lines, by Weiszfeld's iteration from their mean. */
fl_fit *fl_fit_theil_sen(const fl_fitting *fitting, fl_error *error) {
    const size_t length = fitting->samples->width + 1;
    const size_t count = fitting->samples->count > length ? THEIL_SEN_SUBSETS : 1;
    g_autofree double *lines = draw_lines(fitting, count, error);
    if (!lines) {
        return NULL;
    }
    g_autofree double *median = g_new0(double, length);
    double moved = INFINITY;
    for (int round = 0; round < 300 && (round < 2 || moved > 1e-6); round++) {
        g_autofree double *next = g_new0(double, length);
        double total = 0;
        for (const double *line = lines; line < lines + count * length; line += length) {
            const double weight =
                round ? 1 / fmax(sqrt(fl_squared_distance(line, median, length)), 1e-12) : 1;
            fl_add_scaled(next, weight, line, length);
            total += weight;
        }
        moved = 0;
        for (size_t i = 0; i < length; i++) {
            moved += pow(next[i] / total - median[i], 2);
            median[i] = next[i] / total;
        }
    }
    fl_fit *fit = fl_fit_new(FL_FORM_LINEAR, median[0]);
    fl_fit_add_all(fit, median + 1, length - 1);
    return fit;
}

static double median_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, fl_compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double median_deviation(const fl_samples *samples) {
    g_autofree double *values = g_memdup2(samples->targets, samples->count * sizeof(double));
    const double median = median_of(values, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        values[i] = fabs(values[i] - median);
    }
    return median_of(values, samples->count);
}

/* Least squares on the samples that agree with the most popular line. */
fl_fit *fl_fit_ransac(const fl_fitting *fitting, fl_error *error) {
    const fl_samples *samples = fitting->samples;
    const size_t length = samples->width + 1;
    const size_t count = samples->count > length ? RANSAC_SUBSETS : 1;
    g_autofree double *lines = draw_lines(fitting, count, error);
    if (!lines) {
        return NULL;
    }
    const double threshold = fitting->setting.first * median_deviation(samples);
    const double *best = NULL;
    double best_support = 0;
    for (const double *line = lines; line < lines + count * length; line += length) {
        double support = 0; /* the samples that agree, less a trace of their misses for ties */
        for (size_t i = 0; i < samples->count; i++) {
            const double miss = miss_of(line, samples, i);
            support += miss <= threshold ? 1 - 1e-6 * miss * miss : 0;
        }
        best = support > best_support ? line : best;
        best_support = fmax(support, best_support);
    }
    g_autofree double *agrees = g_new(double, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        agrees[i] = !best || miss_of(best, samples, i) <= threshold;
    }
    return fl_weighted_ridge(samples, agrees, 0, error);
}
