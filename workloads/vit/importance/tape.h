/* What one image's fault-free pass leaves on the host, for its backward pass to read. */
#pragma once

#include "workloads/vit/workspace.h"

/* Of a linear layer. Values have the types that the model stores. */
typedef struct {
    void *input; /* NULL unless faults fall in inputs */
    void *output;
    void *stream;      /* what the LayerNorm before it read; NULL if there is none */
    float *row_scales; /* of its input's rows in an int8 model; otherwise ones */
} fl_taped_layer;

typedef struct {
    const fl_model *model;
    fl_taped_layer *layers; /* by layer number; attention's products are left empty */
} fl_tape;

/* The model must outlive the tape. */
fl_tape *fl_tape_new(const fl_model *model, fl_target target);
void fl_tape_free(fl_tape *tape);

/* For the `multiplied` hook of a whole pass over one image. */
void fl_tape_record(const fl_tape *tape, const fl_workspace *space, const fl_layer *layer);

static inline const fl_taped_layer *fl_taped(const fl_tape *tape, const fl_layer *layer) {
    return &tape->layers[fl_layer_number(tape->model, layer)];
}
