/* A vision transformer on a device: its layers in the order that they run. */
#pragma once

#include "base/range.h"
#include "harness/matrix/checksum.h"
#include "workloads/vit/input/checkpoint.h"

typedef enum {
    FL_EMBED,
    FL_QKV,
    FL_QK, /* attention's scores, Q K^T */
    FL_PV, /* attention's context, P V */
    FL_PROJ,
    FL_FC1,
    FL_FC2,
    FL_HEAD,
    FL_LAYER_KINDS,
} fl_layer_kind;

/* Y[rows][outputs] = X[rows][inputs] W^T + b. In attention's products, X is Q or P, W is K or V,
 * and the rows are those of all heads. Pointers are device memory. */
typedef struct {
    char name[32];
    fl_layer_kind kind;
    size_t index;        /* of its block, or of its classifier */
    size_t rows;         /* for one image */
    fl_linear_spec spec; /* without weights or bias */
    fl_linear *linear;   /* NULL in attention's products */
    fl_range weight_range;
    const float *gamma; /* of the LayerNorm before it, if there is one */
    const float *beta;

    /* Of an int8 layer; see fl_pass. */
    const float *smoothing;
    const float *column_scales;
    const float *bias;

    fl_protection protection;
    fl_checksum sums; /* without room for rows */
    fl_linear *twin;  /* duplication's own copy of the weights */
} fl_layer;

typedef struct {
    fl_device *device;
    fl_arena *arena;
    const fl_vit_config *config;
    fl_dtype dtype; /* of the activations; fp32 in an int8 model */
    bool quantised;
    size_t tokens;
    size_t head_width;
    fl_layer *layers;
    size_t layer_count;
    void *positions; /* [tokens][width]; the prefix tokens' rows have the tokens added */
} fl_model;

/* Names and sizes the layers, all unprotected and without weights. `dtype` is that of the linear
 * layers, and `batch` the number of images to tune them for. `config` must outlive the model. */
fl_model *fl_model_new(fl_device *device, const fl_vit_config *config, fl_dtype dtype,
                       size_t batch);
void fl_model_free(fl_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_model, fl_model_free)

/* Loads the weights, twice for a duplicated layer, and sums them unless `checksums` has no tiles.
 * For int8, peaks[layer] holds the largest magnitude seen in each column of that layer's input;
 * otherwise it is NULL. */
bool fl_model_load(fl_model *model, fl_checkpoint *checkpoint, fl_checksum_shape checksums,
                   float *const *peaks, fl_error *error);

/* Reads a linear layer's weights and bias, as the checkpoint has them. */
bool fl_layer_read(const fl_layer *layer, fl_checkpoint *checkpoint, fl_parameters *parameters,
                   fl_error *error);
void fl_parameters_clear(fl_parameters *parameters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_parameters, fl_parameters_clear)

/* The layer of this kind in a block; or classifier `index`'s head. */
const fl_layer *fl_model_layer(const fl_model *model, fl_layer_kind kind, size_t index);

static inline size_t fl_layer_number(const fl_model *model, const fl_layer *layer) {
    return (size_t)(layer - model->layers);
}

/* The factor on attention's scores. */
static inline float fl_score_scale(const fl_model *model) {
    return 1 / sqrtf((float)model->head_width);
}

static inline bool fl_is_attention(const fl_layer *layer) {
    return layer->kind == FL_QK || layer->kind == FL_PV;
}

/* The token that a row of the layer's input or output belongs to. */
static inline size_t fl_token_of_row(const fl_model *model, const fl_layer *layer, size_t row) {
    if (layer->kind == FL_EMBED) {
        return model->config->prefix_tokens + row;
    }
    return layer->kind == FL_HEAD ? layer->index : row % model->tokens;
}

/* The type of a layer's output. */
fl_dtype fl_layer_output_type(const fl_layer *layer);

/* For one image, all tokens counted. */
double fl_layer_multiply_adds(const fl_layer *layer);

/* What a method of protection keeps beside the model for this layer. */
double fl_layer_protection_bytes(const fl_layer *layer, fl_protection protection);
