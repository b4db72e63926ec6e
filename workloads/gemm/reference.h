/* The higher-precision reference that a product is verified against, on the host. */
#pragma once

#include "kernels/device.h"

typedef struct fl_reference fl_reference;

/* For x[rows][layer->inputs], on the host. An element may differ from the reference by what
 * rounding explains, and by `tolerance` times the typical size of an element. */
fl_reference *fl_reference_new(const fl_linear_spec *layer, const void *x, size_t rows,
                               double tolerance, fl_error *error);
void fl_reference_free(fl_reference *reference);

/* An element's error over its tolerance: above 1 fails. Infinite if `value` is not finite. */
double fl_reference_excess(const fl_reference *reference, size_t row, size_t column, double value);

double fl_reference_value(const fl_reference *reference, size_t row, size_t column);
