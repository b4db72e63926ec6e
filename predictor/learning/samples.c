#include "predictor/learning/samples.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

fl_samples fl_samples_new(size_t count, size_t width) {
    return (fl_samples){count, width, g_new0(double, width *count), g_new0(double, count)};
}

void fl_samples_clear(fl_samples *samples) {
    g_clear_pointer(&samples->inputs, g_free);
    g_clear_pointer(&samples->targets, g_free);
}

fl_samples fl_samples_pick(const fl_samples *samples, const size_t *rows, size_t count) {
    fl_samples picked = fl_samples_new(count, samples->width);
    for (size_t i = 0; i < count; i++) {
        memcpy(fl_samples_row(&picked, i), fl_samples_row(samples, rows[i]),
               samples->width * sizeof(double));
        picked.targets[i] = samples->targets[rows[i]];
    }
    return picked;
}

/* About the first value, so that equal values have exactly their own mean, and no variance. */
double fl_mean_of(const double *values, size_t count, size_t stride) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i * stride] - values[0];
    }
    return values[0] + sum / (double)count;
}

double fl_variance_of(const double *values, size_t count, size_t stride) {
    const double mean = fl_mean_of(values, count, stride);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (values[i * stride] - mean) * (values[i * stride] - mean);
    }
    return sum / (double)count;
}

void fl_add_scaled(double *restrict to, double factor, const double *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] += factor * from[i];
    }
}

static void find_means(fl_normal_equations *equations, const fl_samples *samples,
                       const double *weights) {
    double total = 0;
    for (size_t i = 0; i < samples->count; i++) {
        total += weights ? weights[i] : 1;
    }
    for (size_t i = 0; i < samples->count; i++) {
        const double share = (weights ? weights[i] : 1) / total;
        fl_add_scaled(equations->means, share, fl_samples_row(samples, i), samples->width);
        equations->target_mean += share * samples->targets[i];
    }
}

fl_normal_equations fl_normal_equations_of(const fl_samples *samples, const double *weights) {
    const size_t width = samples->width;
    fl_normal_equations equations = {width, g_new0(double, width), 0, g_new0(double, width *width),
                                     g_new0(double, width)};
    find_means(&equations, samples, weights);
    g_autofree double *centred = g_new(double, width);
    for (size_t i = 0; i < samples->count; i++) {
        const double weight = weights ? weights[i] : 1;
        for (size_t j = 0; j < width; j++) {
            centred[j] = fl_samples_row(samples, i)[j] - equations.means[j];
        }
        for (size_t j = 0; j < width; j++) {
            fl_add_scaled(equations.matrix + j * width, weight * centred[j], centred, j + 1);
        }
        fl_add_scaled(equations.vector, weight * (samples->targets[i] - equations.target_mean),
                      centred, width);
    }
    for (size_t j = 0; j < width; j++) {
        for (size_t k = 0; k < j; k++) {
            equations.matrix[k * width + j] = equations.matrix[j * width + k];
        }
    }
    return equations;
}

void fl_normal_equations_clear(fl_normal_equations *equations) {
    g_clear_pointer(&equations->means, g_free);
    g_clear_pointer(&equations->matrix, g_free);
    g_clear_pointer(&equations->vector, g_free);
}

fl_fit *fl_line_through(const fl_normal_equations *equations, const double *slopes) {
    const double rise = fl_dot(slopes, equations->means, equations->width);
    fl_fit *fit = fl_fit_new(FL_FORM_LINEAR, equations->target_mean - rise);
    fl_fit_add_all(fit, slopes, equations->width);
    return fit;
}

static bool check_lapack(lapack_int status, const char *routine, fl_error *error) {
    return status == 0 ||
           fl_fail(error, FL_CANNOT_RUN, "LAPACK's %s failed with status %d", routine, (int)status);
}

bool fl_solve_symmetric(double *matrix, double ridge, double *vector, size_t size,
                        fl_error *error) {
    const double diagonal = fl_mean_of(matrix, size, size + 1);
    for (size_t i = 0; i < size; i++) {
        matrix[i * (size + 1)] += fmax(ridge, 1e-10 * fmax(diagonal, 1e-10));
    }
    const lapack_int order = (lapack_int)size;
    return check_lapack(
        LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', order, 1, matrix, order, vector, order), "dposv",
        error);
}

bool fl_decompose_symmetric(double *matrix, double *values, size_t size, fl_error *error) {
    const lapack_int order = (lapack_int)size;
    g_autofree double *work = g_new(double, 3 * size);
    return check_lapack(LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'L', order, matrix, order, values,
                                           work, 3 * order),
                        "dsyev", error);
}

double *fl_row_products(const fl_samples *samples, double constant) {
    const size_t count = samples->count;
    double *products = g_new(double, count *count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++) {
            products[i * count + j] = products[j * count + i] =
                constant +
                fl_dot(fl_samples_row(samples, i), fl_samples_row(samples, j), samples->width);
        }
    }
    return products;
}
