/* int8 weights for a linear layer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Transformers have a few input columns far larger than the rest, which would leave the rest few
 * levels. So each input column is multiplied by smoothing[column], and the weights' column is
 * divided by it, until both have the same peak; `peaks` holds the inputs' from calibration. Each
 * output's weights then get one symmetric scale.
 *
 * `weights` and `quantised` are [outputs][inputs]; `scales` is [outputs]. */
void fl_quantise_layer(const float *weights, size_t outputs, size_t inputs, const float *peaks,
                       int8_t *quantised, float *smoothing, float *scales);
