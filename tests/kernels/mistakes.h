/* Small CUDA programs with a planted mistake each, for showing that the stand-in notices. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Has each of 128 threads read another warp's shared value, and counts those that were wrong. */
int count_wrong_exchanges(bool with_barrier);

/* Has a kernel write element `index`. */
void write_in_kernel(float *values, size_t index);

#ifdef __cplusplus
}
#endif
