/* Products with packed weights on oneDNN. */
#pragma once

#include "base/error.h"

#include <dnnl.h>
#include <stddef.h>

typedef struct {
    dnnl_engine_t engine;
    bool owns_engine;
    bool single_threaded;
    dnnl_stream_t stream;
    void *scratch;
    size_t scratch_bytes;
    bool has_avx2;
    bool has_avx512;
    bool has_vnni;
    bool has_bf16;
} fl_onednn;

bool fl_onednn_open(fl_onednn *onednn, fl_error *error);

/* A single-threaded user of the same engine, which may run its products alongside others. */
bool fl_onednn_share(fl_onednn *onednn, const fl_onednn *owner, fl_error *error);
void fl_onednn_close(fl_onednn *onednn);

/* Y[rows][outputs] = X[rows][inputs] W^T + b. */
typedef struct {
    dnnl_data_type_t type;
    size_t inputs;
    size_t outputs;
    size_t typical_rows;
    const float *bias; /* may be NULL; it must outlive the product */
} fl_onednn_shape;

typedef struct fl_onednn_product fl_onednn_product;

/* Chooses a kernel and a layout of the weights. `onednn` must outlive the product. */
fl_onednn_product *fl_onednn_plan(const fl_onednn *onednn, const fl_onednn_shape *shape,
                                  fl_error *error);
void fl_onednn_free(fl_onednn_product *product);

size_t fl_onednn_packed_bytes(const fl_onednn_product *product);

/* Packs weights[outputs][inputs] into `packed`, which later products read. */
bool fl_onednn_pack(fl_onednn_product *product, void *packed, const void *weights, fl_error *error);

/* Where a weight stands in the packed array, in elements. */
size_t fl_onednn_weight_offset(const fl_onednn_product *product, size_t output, size_t input);

bool fl_onednn_run(fl_onednn *onednn, fl_onednn_product *product, void *y, const void *x,
                   size_t rows, fl_error *error);

/* Y[rows][outputs] = X W^T + offsets[outputs]; or, with no offsets, Y += X W^T. Sums wrap. */
bool fl_onednn_multiply_integers(int32_t *y, const uint8_t *x, const int8_t *weights,
                                 const int32_t *offsets, size_t rows, size_t inputs, size_t outputs,
                                 fl_error *error);
