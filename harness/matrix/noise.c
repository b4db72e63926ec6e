#include "harness/matrix/noise.h"

#include "base/statistics.h"

#include <glib.h>
#include <math.h>

enum {
    LOWEST_OCTAVE = -96,
    FEWEST_SAMPLES = 8
};

static size_t bin_of(double magnitude) {
    const double place = (log2(magnitude) - LOWEST_OCTAVE) * FL_NOISE_BINS_AN_OCTAVE;
    return place > 0 ? (size_t)fmin(place, FL_NOISE_BINS - 1) : 0;
}

double fl_noise_bin_start(size_t bin) {
    return bin ? exp2((double)bin / FL_NOISE_BINS_AN_OCTAVE + LOWEST_OCTAVE) : 0;
}

static void add_sample(fl_noise *noise, fl_discrepancy sample) {
    const double d = sample.difference;
    const double scale = sqrt(sample.scale_squared);
    if (!isfinite(d) || !isfinite(scale)) {
        noise->not_finite++;
        return;
    }
    const double scaled = scale > 0 ? fabs(d) / scale : 0;
    noise->count++;
    noise->sum += d;
    noise->sum_of_magnitudes += fabs(d);
    noise->sum_of_squares += d * d;
    noise->sum_of_fourth_powers += d * d * d * d;
    noise->sum_of_scaled_squares += scaled * scaled;
    noise->sum_of_scales += scale;
    noise->largest_scale = fmax(noise->largest_scale, scale);
    noise->scaled[bin_of(scaled)]++;
    noise->by_sign[d >= 0][bin_of(fabs(d))]++;
}

void fl_noise_add_trace(fl_noise *noise, fl_device *device, const fl_checksum *sums, size_t rows) {
    const size_t count = rows * sums->tiles;
    g_autofree fl_discrepancy *trace = g_new(fl_discrepancy, count);
    device->ops->download(device, trace, sums->trace, count * sizeof *trace);
    for (size_t i = 0; i < count; i++) {
        add_sample(noise, trace[i]);
    }
}

/* The deviation of the narrowest normal distribution whose tails lie above the samples', from
 * the outer twentieth on. Scaled discrepancies are a mixture of normals, and the widest part of
 * the mixture decides how often a distant threshold is passed. */
static double tail_deviation(const fl_noise *noise) {
    double deviation = sqrt(noise->sum_of_scaled_squares / noise->count);
    double beyond = 0;
    for (size_t bin = FL_NOISE_BINS - 1; bin > 0; bin--) {
        beyond += (double)noise->scaled[bin];
        if (beyond > noise->count / 20) {
            break;
        }
        if (noise->scaled[bin]) {
            const double z = fl_normal_tail_quantile(beyond / noise->count / 2);
            deviation = fmax(deviation, fl_noise_bin_start(bin) / z);
        }
    }
    return deviation;
}

/* Rows unlike any sample can be noisier. Storing 16-bit outputs makes errors of at most 1.36
 * times their usual deviation, when all values sit just above a power of two. The errors of a
 * wider accumulator have no such bound, but are far below any fault that matters. */
static double safety_factor(fl_dtype stored) {
    return fl_dtype_size(stored) <= 2 ? 1.25 : 2;
}

static double fitted_distance(const fl_noise *noise, fl_threshold_rule rule, double rate) {
    const double mean = noise->sum / noise->count;
    const double variance =
        fmax(0, noise->sum_of_squares - noise->count * mean * mean) / (noise->count - 1);
    if (rule == FL_LAPLACE) {
        return -log(rate) * noise->sum_of_magnitudes / noise->count;
    }
    const double excess_kurtosis = noise->count * noise->sum_of_fourth_powers /
                                       (noise->sum_of_squares * noise->sum_of_squares) -
                                   3;
    if (rule == FL_STUDENT && excess_kurtosis > 1e-3) {
        const double degrees = 4 + 6 / excess_kurtosis;
        return sqrt(variance * (degrees - 2) / degrees) *
               fl_student_tail_quantile(rate / 2, degrees);
    }
    return sqrt(variance) * fl_normal_tail_quantile(rate / 2);
}

bool fl_noise_fit(const fl_noise *noise, fl_threshold_rule rule, fl_dtype stored, double rate,
                  fl_threshold *threshold, fl_error *error) {
    *threshold = (fl_threshold){.input_gain = threshold->input_gain};
    if (fl_dtype_is_integer(stored)) {
        return true;
    }
    if (noise->not_finite > 0) {
        return fl_fail(error, FL_BAD_INPUT,
                       "a fault-free checksum overflows; use a wider --checksum-precision or "
                       "--dtype");
    }
    if (noise->count < FEWEST_SAMPLES) {
        return fl_fail(error, FL_BAD_INPUT, "a threshold needs %d fault-free samples, and has %.0f",
                       FEWEST_SAMPLES, noise->count);
    }
    if (rule != FL_SCALED) {
        threshold->centre = noise->sum / noise->count;
        threshold->fixed = fitted_distance(noise, rule, rate);
        return true;
    }
    /* Student's t allows for a deviation that is itself estimated. Rounding the outputs alone
     * gives 0.42 of the roundoff, which few or lucky samples must not undercut. */
    const double deviation = fmax(tail_deviation(noise), 0.42 * fl_dtype_roundoff(stored));
    threshold->relative =
        safety_factor(stored) * deviation * fl_student_tail_quantile(rate / 2, noise->count);
    return true;
}

double fl_noise_largest_allowance(const fl_noise *noise, const fl_threshold *threshold) {
    return threshold->fixed + threshold->relative * noise->largest_scale;
}

double fl_noise_typical_allowance(const fl_noise *noise, const fl_threshold *threshold) {
    return threshold->fixed + threshold->relative * noise->sum_of_scales / noise->count;
}
