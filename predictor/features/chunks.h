/* Chunks: one execution of an outermost loop, or the stretch between two. */
#pragma once

#include "predictor/features/memory.h"

/* A new array with the first visit of each chunk, and then the end of the last. */
GArray *fl_find_chunks(const fl_trace *trace, const fl_flow *flow);

/* A new array with, for each chunk, the share of its addresses that no later chunk touches. */
double *fl_dead_location_rates(const fl_trace *trace, const fl_memory *memory,
                               const GArray *chunks);
