/* A rough copy of the model, for the passes that only steer sampling. Its weights are int8: a
 * quarter of the memory and time, and exact on every device. */
#pragma once

#include "workloads/vit/importance/tape.h"

/* Y = X W^T with no bias, on the device. */
typedef struct {
    size_t inputs;
    size_t outputs;
    fl_linear *linear;
    const float *smoothing;
    float *scales; /* on the host */
} fl_rough_linear;

typedef struct {
    fl_rough_linear backward; /* dX = dY W; unset for a head */
    fl_rough_linear forward;  /* unset unless it was asked for */

    /* On the host. */
    float *head_weights; /* [classes][width], of a head */
    float *gamma;        /* of the LayerNorm before it; or NULL */

    /* A stored value stands for value * row's scale * column's scale + bias. Outside an int8
     * model, the scales are ones and the biases zeros. */
    float *input_scales;
    float *output_scales;
    float *output_biases;
} fl_sketched_layer;

typedef struct {
    const fl_model *model;
    fl_arena *arena;
    fl_sketched_layer *layers; /* by layer number; attention's products are left empty */
} fl_sketch;

/* Reads the weights again. The model must be loaded, and outlive the result. */
fl_sketch *fl_sketch_new(const fl_model *model, fl_checkpoint *checkpoint, bool forward,
                         fl_error *error);
void fl_sketch_free(fl_sketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_sketch, fl_sketch_free)

static inline const fl_sketched_layer *fl_sketched(const fl_sketch *sketch, const fl_layer *layer) {
    return &sketch->layers[fl_layer_number(sketch->model, layer)];
}

/* What `count` rows of a layer's taped output stand for, from row `first`. */
void fl_recall_output(const fl_sketch *sketch, const fl_tape *tape, const fl_layer *layer,
                      size_t first, size_t count, float *values);

/* The columns of the widest matrix that a linear layer reads or writes. */
size_t fl_widest_row(const fl_model *model);

/* Device memory for rough products. */
typedef struct {
    fl_device *device;
    void *floats;
    void *quantised;
    void *products;
    float *row_scales;
} fl_rough_room;

fl_rough_room fl_rough_room_new(fl_arena *arena, fl_device *device, const fl_model *model,
                                size_t rows);

/* `y` and `x` are on the host, and may be the same. */
void fl_rough_multiply(const fl_rough_room *room, const fl_rough_linear *layer, float *y,
                       const float *x, size_t rows);

/* to[columns][rows] from from[rows][columns]. */
void fl_transpose_matrix(float *to, const float *from, size_t rows, size_t columns);

/* A polynomial within 0.01 of the normal distribution function, which vectorises. */
static inline float fl_rough_normal_cdf(float x) {
    const float u = CLAMP(x * 0.345F, -1.0F, 1.0F);
    const float s = u * u;
    return 0.5F + u * (35 - s * (35 - s * (21 - 5 * s))) * (1.0F / 32);
}

static inline float fl_rough_gelu(float x) {
    return x * fl_rough_normal_cdf(x);
}
