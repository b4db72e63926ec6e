/* The C face of Google Benchmark. It runs a schedule of slices, in order, each as a benchmark of
 * its own with fixed iterations and manual time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs slice `index`, and gives the seconds that all its runs took. */
typedef bool fl_slice(void *state, size_t index, uint64_t runs, double *seconds);

/* Fills `seconds[count]` with the time of one run in each slice. False, with no further slice
 * run, if one fails. */
bool fl_run_slices(fl_slice *slice, void *state, size_t count, uint64_t runs, double *seconds);

#ifdef __cplusplus
}
#endif
