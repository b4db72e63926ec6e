/* The test that must pass before a workload recomputes rows apart from their product. */
#pragma once

#include "kernels/device.h"

/* Whether rows of this layer keep their bits in products of other heights, up to `most_rows`, and
 * in other places, as device.h demands and a library may not grant. Only the type and sizes of
 * `layer` are read. */
bool fl_rows_are_independent(fl_device *device, fl_linear *linear, const fl_linear_spec *layer,
                             size_t most_rows);
