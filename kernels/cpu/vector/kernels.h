/* The CPU's innermost loops. Each source here is compiled once for each instruction set that it
 * suits, and exports a table; the device picks its tables at run time. No array needs alignment or
 * padding unless it says so, and a row's result never depends on the other rows of a call. */
#pragma once

#include "base/dtype.h"

/* Kernels on one row of `n` floats. `to` may be the same array as an input. */
typedef struct {
    void (*widen)(fl_dtype dtype, float *to, const void *from, size_t n);
    void (*narrow)(fl_dtype dtype, void *to, const float *from, size_t n); /* fp32, fp16, bf16 */
    void (*widen_to_doubles)(fl_dtype dtype, double *to, const void *from, size_t n);
    const float *(*round)(fl_dtype dtype, float *values, size_t n); /* returns `values` */
    bool (*has_nan)(fl_dtype dtype, const void *values, size_t n);

    void (*add)(float *to, const float *left, const float *right, size_t n);
    void (*gelu)(float *to, const float *from, size_t n);
    void (*gelu_tanh)(float *to, const float *from, size_t n);
    void (*softmax)(float *to, const float *from, size_t n);
    void (*layer_norm)(float *to, const float *from, const float *gamma, const float *beta,
                       float epsilon, size_t n);

    /* As fl_pass defines them. `quantise` returns the row's scale. */
    void (*dequantise)(float *to, const int32_t *from, float row_scale, const float *column_scales,
                       const float *bias, size_t n);
    float (*quantise)(int8_t *to, const float *from, const float *smoothing, size_t n);
} fl_row_kernels;

typedef struct {
    double sum;
    double energy; /* the sum of the squares of the first array */
} fl_row_sums;

/* Kernels on arrays of floats or of doubles, which they also add in. */
typedef struct {
    size_t size;  /* of an element */
    size_t panel; /* columns of B that are packed side by side */

    /* From B, whose element (i, j) is b[i * k_stride + j * n_stride], to
     * panels[ceil(n / panel)][k][panel], padded with zeros. */
    void (*pack)(void *panels, const void *b, size_t n_stride, size_t k_stride, size_t n, size_t k);

    /* C[m][n] = scale * A[m][k] B. `n` may count columns of the panels' padding. */
    void (*multiply)(void *c, size_t c_stride, const void *a, size_t a_stride, const void *panels,
                     size_t m, size_t n, size_t k, float scale);

    fl_row_sums (*dot_and_energy)(const void *x, const void *y, size_t n);
    fl_row_sums (*sum_and_energy)(const void *x, size_t n);

    /* x with each row of y[rows][n]. */
    void (*dots)(double *to, const void *x, const void *y, size_t rows, size_t n);

    /* Of runs of `width` elements, of which the last may be shorter or empty. */
    void (*sum_tiles)(fl_row_sums *to, const void *x, size_t n, size_t tiles, size_t width);
} fl_algebra_kernels;

enum {
    FL_BYTE_PANEL = 64, /* outputs that are packed side by side */
    FL_BYTE_GROUP = 4,  /* inputs that one instruction adds up */
    FL_BYTE_SHIFT = 128 /* makes an int8 unsigned */
};

/* Exact int8 products. A panel is aligned to 64 bytes, and holds the weights plus FL_BYTE_SHIFT as
 * [ceil(k / FL_BYTE_GROUP)][FL_BYTE_PANEL][FL_BYTE_GROUP]. */
typedef struct {
    /* What undoes the shift for one row of X. */
    int32_t (*first_sum)(const int8_t *x, size_t k);

    /* Y[m][min(n, FL_BYTE_PANEL)] = X[m][k] times one panel. */
    void (*multiply)(int32_t *y, size_t y_stride, const int8_t *x, const int32_t *first_sums,
                     const uint8_t *panel, size_t m, size_t n, size_t k);
} fl_byte_kernels;

extern const fl_byte_kernels fl_bytes_vnni;
extern const fl_row_kernels fl_rows_baseline, fl_rows_avx2, fl_rows_avx512;
extern const fl_algebra_kernels fl_float_baseline, fl_float_avx2, fl_float_avx512;
extern const fl_algebra_kernels fl_double_baseline, fl_double_avx2, fl_double_avx512;
