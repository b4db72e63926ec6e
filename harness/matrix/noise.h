/* A layer's fault-free checksum discrepancies, and the thresholds that follow from them. */
#pragma once

#include "kernels/device.h"

typedef enum {
    FL_SCALED,
    FL_NORMAL,
    FL_LAPLACE,
    FL_STUDENT
} fl_threshold_rule;

/* Bins of a histogram of magnitudes, evenly spaced in their logarithm. */
enum {
    FL_NOISE_BINS = 1024,
    FL_NOISE_BINS_AN_OCTAVE = 8
};

/* Starts as all zeros. It holds sums and counts, so its size does not grow with the samples. */
typedef struct {
    double count;
    double not_finite; /* samples left out of all the rest */
    double sum;
    double sum_of_magnitudes;
    double sum_of_squares;
    double sum_of_fourth_powers;
    double sum_of_scaled_squares;
    double sum_of_scales;
    double largest_scale;
    uint64_t scaled[FL_NOISE_BINS];     /* |difference| / scale */
    uint64_t by_sign[2][FL_NOISE_BINS]; /* |difference|: negative, then not */
} fl_noise;

/* Downloads and adds the trace of the `rows` rows that `sums` last observed. */
void fl_noise_add_trace(fl_noise *noise, fl_device *device, const fl_checksum *sums, size_t rows);

/* The least magnitude that falls in a bin. Bin 0 starts at zero. */
double fl_noise_bin_start(size_t bin);

/* Sets all of `threshold` but its gain, so that one check of outputs of type `stored` gives a
 * false alarm with probability `rate`. Integers get equality. Fails if the samples are too few or
 * not all finite. */
bool fl_noise_fit(const fl_noise *noise, fl_threshold_rule rule, fl_dtype stored, double rate,
                  fl_threshold *threshold, fl_error *error);

/* The mean and the largest difference that `threshold` allows the samples. */
double fl_noise_typical_allowance(const fl_noise *noise, const fl_threshold *threshold);
double fl_noise_largest_allowance(const fl_noise *noise, const fl_threshold *threshold);
