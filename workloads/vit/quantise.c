#include "workloads/vit/quantise.h"

#include <glib.h>
#include <math.h>

/* A column that calibration saw almost silent may speak up on another image. Its peak counts as
 * at least this share of the columns' mean, so that it is not amplified without bound. */
#define QUIETEST_SHARE 0.25F

static void lift_quiet_columns(float *peaks, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += peaks[i];
    }
    const float least = sum > 0 ? QUIETEST_SHARE * (float)(sum / (double)count) : 1;
    for (size_t i = 0; i < count; i++) {
        peaks[i] = MAX(peaks[i], least);
    }
}

void fl_quantise_layer(const float *weights, size_t outputs, size_t inputs, const float *peaks,
                       int8_t *quantised, float *smoothing, float *scales) {
    g_autofree float *input_peaks = g_memdup2(peaks, inputs * sizeof *peaks);
    g_autofree float *weight_peaks = g_new0(float, inputs);
    for (size_t output = 0; output < outputs; output++) {
        for (size_t i = 0; i < inputs; i++) {
            weight_peaks[i] = MAX(weight_peaks[i], fabsf(weights[output * inputs + i]));
        }
    }
    lift_quiet_columns(input_peaks, inputs);
    lift_quiet_columns(weight_peaks, inputs);
    for (size_t i = 0; i < inputs; i++) {
        smoothing[i] = sqrtf(weight_peaks[i] / input_peaks[i]);
    }
#pragma omp parallel for
    for (size_t output = 0; output < outputs; output++) {
        const float *row = weights + output * inputs;
        float peak = 0;
        for (size_t i = 0; i < inputs; i++) {
            peak = MAX(peak, fabsf(row[i] / smoothing[i]));
        }
        scales[output] = peak > 0 ? peak / INT8_MAX : 1;
        for (size_t i = 0; i < inputs; i++) {
            quantised[output * inputs + i] = (int8_t)lrintf(row[i] / smoothing[i] / scales[output]);
        }
    }
}
