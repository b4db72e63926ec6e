/* Intervals from the errors that a method made on programs it had not seen: conformal prediction.
 * A calibration is a GArray of such errors (double), each from fl_scaled_error, least first. */
#pragma once

#include "base/statistics.h"

#include <glib.h>
#include <stdbool.h>

/* The absolute error, in a unit that shrinks as the prediction nears 0 or 1. */
double fl_scaled_error(double predicted, double observed);

/* The most that n errors can vouch for: n / (n + 1). */
double fl_supported_confidence(const GArray *calibration);

/* Past the supported confidence, the bounds are 0 and 1. */
fl_estimate fl_calibrated(const GArray *calibration, double predicted, double confidence);

/* The rate after `events` in `trials` injections. The prediction is a prior as wide as its errors,
 * and gives way to trials that contradict it. Past the supported confidence, the bounds are those
 * of the trials alone, stretched to hold the value. */
fl_estimate fl_refined(const GArray *calibration, double predicted, bool unfamiliar, double events,
                       double trials, double confidence);
