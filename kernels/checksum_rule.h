/* When a checksum raises the alarm. The rule is inline so that CPU and CUDA passes share it. */
#pragma once

#include <math.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define FL_HOST_DEVICE __host__ __device__
#else
#define FL_HOST_DEVICE
#endif

/* All zeros asks for equality, as integers do. */
typedef struct {
    double centre;     /* the fault-free mean of observed - expected */
    double fixed;      /* the part of the threshold that is the same for every row */
    double relative;   /* the part that is a multiple of the row's scale */
    double input_gain; /* how much of the input row's energy counts towards the scale */
} fl_threshold;

typedef struct {
    double difference;    /* observed - expected */
    double scale_squared; /* what rounding noise grows with */
} fl_discrepancy;

/* `output_energy` is the sum of squares of the tile, `input_energy` that of the input row. */
static inline FL_HOST_DEVICE fl_discrepancy fl_checksum_discrepancy(const fl_threshold *threshold,
                                                                    double observed,
                                                                    double expected,
                                                                    double output_energy,
                                                                    double input_energy) {
    const fl_discrepancy discrepancy = {observed - expected,
                                        output_energy + threshold->input_gain * input_energy};
    return discrepancy;
}

/* NaN and infinity always alarm, in the scale too: an overflow must not widen the threshold. */
static inline FL_HOST_DEVICE bool fl_checksum_alarm(const fl_threshold *threshold,
                                                    fl_discrepancy discrepancy) {
    const double excess = fabs(discrepancy.difference - threshold->centre) - threshold->fixed;
    const double allowed = threshold->relative * threshold->relative * discrepancy.scale_squared;
    return !(allowed < INFINITY && (excess <= 0 || excess * excess <= allowed));
}
