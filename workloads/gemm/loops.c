/* Y = X W^T in fp32 by three plain loops, as a stepped kernel of one step. faultline-cc builds it,
 * for instruction faults. */
#include "include/faultline.h"

#include <float.h>
#include <math.h>

typedef struct {
    size_t m;
    size_t k;
    size_t n;
    float *x; /* [m][k] */
    float *w; /* [k][n], so that the innermost loop runs along rows */
    float *y; /* [m][n] */
    double *exact;
    double *row_limits; /* an output may err by its row's times its column's */
    double *column_limits;
} product;

static void find_reference(product *a, double of_norms) {
    for (size_t row = 0; row < a->m; row++) {
        for (size_t i = 0; i < a->k; i++) {
            const double x = a->x[row * a->k + i];
            a->row_limits[row] += x * x;
            for (size_t column = 0; column < a->n; column++) {
                a->exact[row * a->n + column] += x * a->w[i * a->n + column];
            }
        }
        a->row_limits[row] = of_norms * sqrt(a->row_limits[row]);
    }
    for (size_t column = 0; column < a->n; column++) {
        for (size_t i = 0; i < a->k; i++) {
            const double w = a->w[i * a->n + column];
            a->column_limits[column] += w * w;
        }
        a->column_limits[column] = sqrt(a->column_limits[column]);
    }
}

static void set_up(fl_setup *setup, void *state) {
    product *a = state;
    a->m = fl_size(setup, "m", 1, 1, 1 << 20);
    a->k = fl_size(setup, "k", 1, 1, 1 << 20);
    a->n = fl_size(setup, "n", 1, 1, 1 << 20);
    const double extra = fl_real(setup, "tolerance", 0, 0, 1e9);
    fl_buffer(setup, &a->x, "x", FL_F32, a->m * a->k, FL_ROLE_INPUT);
    fl_buffer(setup, &a->w, "w", FL_F32, a->k * a->n, FL_ROLE_INPUT);
    fl_buffer(setup, &a->y, "y", FL_F32, a->m * a->n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->exact, "exact", FL_F64, a->m * a->n, FL_ROLE_REFERENCE);
    fl_buffer(setup, &a->row_limits, "row_limits", FL_F64, a->m, FL_ROLE_REFERENCE);
    fl_buffer(setup, &a->column_limits, "column_limits", FL_F64, a->n, FL_ROLE_REFERENCE);
    for (size_t i = 0; i < a->m * a->k; i++) {
        a->x[i] = (float)fl_uniform(setup, -1, 1);
    }
    for (size_t i = 0; i < a->k * a->n; i++) {
        a->w[i] = (float)fl_uniform(setup, -1, 1);
    }
    /* The bound that reference.c explains. */
    const double root = sqrt((double)a->k);
    find_reference(a, extra / root + (16 + root) * FLT_EPSILON / 2);
}

static bool multiply(fl_stepper *run, void *state) {
    (void)run;
    const product a = *(const product *)state;
    for (size_t row = 0; row < a.m; row++) {
        for (size_t i = 0; i < a.k; i++) {
            const float x = a.x[row * a.k + i];
            for (size_t column = 0; column < a.n; column++) {
                a.y[row * a.n + column] += x * a.w[i * a.n + column];
            }
        }
    }
    return false;
}

static double verify(const void *state) {
    const product *a = state;
    double worst = 0;
    for (size_t row = 0; row < a->m; row++) {
        for (size_t column = 0; column < a->n; column++) {
            const double exact = a->exact[row * a->n + column];
            const double allowed =
                a->row_limits[row] * a->column_limits[column] + FLT_EPSILON * fabs(exact);
            const double excess = fabs(a->y[row * a->n + column] - exact) / allowed;
            worst = excess <= worst ? worst : isnan(excess) ? INFINITY : excess;
        }
    }
    return worst;
}

FL_NAMED_KERNEL(gemm) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(product),
    .criterion = "every output within tolerance of a higher-precision product",
    .setup = set_up,
    .step = multiply,
    .verify = verify,
};
