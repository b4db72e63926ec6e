/* The peer of gemm_direct.c: Y = X W^T by calling a vendor's library as its own examples do, with
 * none of our code in the way. Each program links one implementation. */
#pragma once

#include "kernels/device.h"

typedef struct fl_direct fl_direct;

extern const char fl_direct_library[];
extern const char fl_direct_device[]; /* where it runs, as fl_device_open names it */

/* Copies the weights and `x`, which is [spec->typical_rows][spec->inputs] on the host. */
fl_direct *fl_direct_open(const fl_linear_spec *spec, const void *x, fl_error *error);
void fl_direct_close(fl_direct *direct);

/* Runs the product `calls` times, and waits. */
bool fl_direct_run(fl_direct *direct, size_t calls, fl_error *error);

/* The last result, to the host. */
bool fl_direct_read(fl_direct *direct, void *y, fl_error *error);
