/* What the built-in kernels share. Like them, it needs nothing but faultline.h and the C library,
 * and compiles as C and as CUDA. */
#pragma once

#include <faultline.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For an inner loop whose iterations are independent, and for one that adds to `sum`. */
#ifdef __CUDACC__
#define IN_VECTORS
#define SUM_IN_ANY_ORDER
#else
#define IN_VECTORS _Pragma("omp simd")
#define SUM_IN_ANY_ORDER _Pragma("omp simd reduction(+ : sum)")
#endif

/* The larger of two errors. Unlike fmax, it keeps a NaN. */
static inline double worse(double left, double right) {
    return right > left || isnan(right) ? right : left;
}

/* The largest difference between two host arrays, or NaN. */
static inline double largest_difference(const double *left, const double *right, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        const double difference = fabs(left[i] - right[i]);
        if (__builtin_expect(!(difference <= largest), 0)) {
            largest = worse(largest, difference);
        }
    }
    return largest;
}

/* From 1 to 2 in size and of either sign, so that a checksum is blind to no element. */
static inline double random_weight(fl_setup *setup) {
    const double draw = fl_uniform(setup, -1, 1);
    return draw + copysign(1, draw);
}

/* A size that must be a multiple of `unit`. */
static inline size_t size_in_units(fl_setup *setup, const char *name, size_t usual, size_t unit,
                                   size_t highest) {
    const size_t size = fl_size(setup, name, usual, unit, highest);
    if (size % unit != 0) {
        fl_refuse(setup, "--set %s=%zu: expected a multiple of %zu", name, size, unit);
    }
    return size;
}
