/* The model's parameters as a backward pass needs them. Gradients only steer sampling, so the
 * transposed weights are int8: a quarter of the memory and time, and exact on every device. */
#pragma once

#include "workloads/vit/model.h"

typedef struct {
    /* On the device: dX = dY W, as an int8 layer. Unset for a head. */
    fl_linear *linear;
    const float *smoothing;
    const float *scales;
    const float *zeros;

    /* On the host. */
    float *head_weights; /* [classes][width], of a head */
    float *gamma;        /* of the LayerNorm before it; or NULL */

    /* A stored value stands for value * row's scale * column's scale + bias. Outside an int8
     * model, the scales are ones and the biases zeros. */
    float *input_scales;
    float *output_scales;
    float *output_biases;
} fl_transposed_layer;

typedef struct {
    const fl_model *model;
    fl_arena *arena;
    fl_transposed_layer *layers; /* by layer number; attention's products are left empty */
} fl_transpose;

/* Reads the weights again. The model must be loaded, and outlive the result. */
fl_transpose *fl_transpose_new(const fl_model *model, fl_checkpoint *checkpoint, fl_error *error);
void fl_transpose_free(fl_transpose *transpose);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_transpose, fl_transpose_free)

/* to[columns][rows] from from[rows][columns]. */
void fl_transpose_matrix(float *to, const float *from, size_t rows, size_t columns);
