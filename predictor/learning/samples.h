/* What a regressor is fitted to, and the algebra that the linear ones share. */
#pragma once

#include "base/error.h"
#include "predictor/model/fit.h"

typedef struct {
    size_t count; /* at least 1, as is the width */
    size_t width;
    double *inputs; /* count x width */
    double *targets;
} fl_samples;

/* Filled with zeros. */
fl_samples fl_samples_new(size_t count, size_t width);
void fl_samples_clear(fl_samples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_samples, fl_samples_clear)

static inline double *fl_samples_row(const fl_samples *samples, size_t row) {
    return samples->inputs + row * samples->width;
}

/* A copy of these rows, which may repeat. */
fl_samples fl_samples_pick(const fl_samples *samples, const size_t *rows, size_t count);

/* Of every `stride`-th value. The variance is that of the population. */
double fl_mean_of(const double *values, size_t count, size_t stride);
double fl_variance_of(const double *values, size_t count, size_t stride);

/* to += factor * from */
void fl_add_scaled(double *restrict to, double factor, const double *restrict from, size_t count);

/* The normal equations of weighted least squares, about the weighted means. */
typedef struct {
    size_t width;
    double *means;
    double target_mean;
    double *matrix; /* X'WX, width x width */
    double *vector; /* X'Wy */
} fl_normal_equations;

/* `weights` may be NULL. */
fl_normal_equations fl_normal_equations_of(const fl_samples *samples, const double *weights);
void fl_normal_equations_clear(fl_normal_equations *equations);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_normal_equations, fl_normal_equations_clear)

/* The line with these slopes through the means. */
fl_fit *fl_line_through(const fl_normal_equations *equations, const double *slopes);

/* Solves (matrix + ridge I) x = vector into `vector`, spoiling `matrix`, which is symmetric and
 * has no negative eigenvalue. The ridge is at least a trace, so that a singular matrix gives the
 * solution of least norm. */
bool fl_solve_symmetric(double *matrix, double ridge, double *vector, size_t size, fl_error *error);

/* Turns a symmetric matrix into its eigenvectors, one a row, and fills `values`, least first. */
bool fl_decompose_symmetric(double *matrix, double *values, size_t size, fl_error *error);

/* A new count x count matrix of the rows' dot products, each plus `constant`. */
double *fl_row_products(const fl_samples *samples, double constant);
