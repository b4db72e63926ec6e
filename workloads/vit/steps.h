/* The arithmetic of one layer, in three steps. The pass that reads a layer's output also writes
 * the next layer's input where it can, and takes both layers' checksums on its way. */
#pragma once

#include "workloads/vit/workspace.h"

/* Writes the layer's input, unless the layer before has done so. */
void fl_prepare(fl_workspace *space, const fl_layer *layer, bool protect);

void fl_multiply(fl_workspace *space, const fl_layer *layer, bool protect);

/* Checks the layer's output and passes it on. With `fuse`, it may prepare the next layer too, and
 * returns whether it has. After FL_FC2 the residual stream is in fl_next_stream. */
bool fl_consume(fl_workspace *space, const fl_layer *layer, bool protect, bool fuse);

/* The buffer that the current block leaves its result in. */
static inline void *fl_next_stream(const fl_workspace *space) {
    return space->residuals[space->x == space->residuals[0]];
}
