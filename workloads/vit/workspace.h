/* The activations of a batch of images. Each kind of layer has buffers of its own, so that all
 * that a block has read is still there when a check sends the pass back. */
#pragma once

#include "harness/matrix/strike.h"
#include "workloads/vit/model.h"

typedef struct {
    const fl_model *model;
    fl_device *device;
    fl_arena *arena;
    size_t capacity;     /* in images */
    size_t score_stride; /* of attention's scores and probabilities: tokens, padded */
    bool split;          /* attention runs as separate products, which can be struck and checked */

    /* What is in use. A hook may change these. */
    size_t images;  /* for the embedding, attention and the heads */
    size_t rows;    /* for the other layers */
    size_t queries; /* the leading tokens of each image that attention and the heads serve */
    void *x;        /* [rows][width]: the residual stream, as the block found it */
    void *qkv;      /* [images][tokens][3 * width] */
    void *context;  /* [rows][width] */

    void *patches; /* [capacity][patches][patch_values] */
    void *inputs[FL_LAYER_KINDS];
    float *input_scales[FL_LAYER_KINDS]; /* of int8 rows */
    void *outputs[FL_LAYER_KINDS];
    void *twin_outputs[FL_LAYER_KINDS]; /* duplication's */
    void *dequantised_qkv;
    void *patch_positions; /* the position embedding of the patches, for every image */
    void *residuals[2];    /* a block reads one and writes the other */
    void *middle;          /* the residual stream between attention and the MLP */
    void *logits[2];       /* [capacity][classes], for each classifier */

    fl_checksum rooms[FL_LAYER_KINDS]; /* the per-row arrays of checksums and of duplication */
    uint32_t *alarmed;                 /* [kinds]: the rooms' flags, side by side */

    /* On the host, for copying rows. */
    uint32_t *token_of_row; /* [capacity][tokens] */
    uint32_t *row_of_patch; /* [capacity][patches] */
} fl_workspace;

/* The model must be loaded, and outlive the workspace. `device` is its own, or split from it.
 * `split` is forced on a device that has no fused attention. A failure shows at the device's next
 * `finish`. */
fl_workspace *fl_workspace_new(const fl_model *model, fl_device *device, size_t capacity,
                               bool split);
void fl_workspace_free(fl_workspace *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_workspace, fl_workspace_free)

/* The bytes of `columns` activations. */
static inline size_t fl_row_bytes(const fl_workspace *space, size_t columns) {
    return columns * fl_dtype_size(space->model->dtype);
}

/* The rows that a layer has now. */
size_t fl_workspace_rows(const fl_workspace *space, const fl_layer *layer);

/* A layer's input or output; or the keys or values that stand for the weights of attention's
 * products. Q, K and V are all views of the whole `qkv`, in rows of one head's width. */
fl_view fl_workspace_view(const fl_workspace *space, const fl_layer *layer, fl_target target);

/* Where a layer's row stands in that view. They differ only in attention's products. */
size_t fl_workspace_view_row(const fl_workspace *space, const fl_layer *layer, fl_target target,
                             size_t row);

/* Downloads logits[images][classes], averaged over the classifiers. All NaNs have one sign and
 * payload, since theirs depend on the order of operations. */
void fl_workspace_logits(const fl_workspace *space, size_t images, float *logits);
