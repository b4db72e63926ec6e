/* The thirty features of PARIS, with and without its resilience weights. */
#pragma once

#include "predictor/features/memory.h"

#include <jansson.h>

void fl_add_paris_features(const fl_trace *trace, const fl_flow *flow, const fl_memory *memory,
                           json_t *features);

/* The share of flips in the inputs of comparisons that leave their results as they are. */
double fl_comparison_margin(const fl_trace *trace);
