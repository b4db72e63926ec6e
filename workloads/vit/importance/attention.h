/* Attention's backward pass for one image, in fp32: its products run on the device. */
#pragma once

#include "workloads/vit/model.h"

typedef struct fl_attention_gradient fl_attention_gradient;

/* The model and the device must outlive the result. A failure shows at the device's next
 * `finish`. */
fl_attention_gradient *fl_attention_gradient_new(const fl_model *model, fl_device *device);
void fl_attention_gradient_free(fl_attention_gradient *room);

/* From the gradient at the context, [tokens][width], to that at qkv, [tokens][3 * width]. All
 * arrays are on the host. */
void fl_attention_backward(const fl_attention_gradient *room, size_t block, float *at_qkv,
                           const float *qkv, const float *at_context);

/* What that leaves of a block. */
typedef struct {
    /* On the device. */
    void *qkv;
    void *at_context;

    /* On the host. */
    float *context;
    float *log_sums; /* [heads][tokens]: a query's probabilities are exp(score - this) */
    float *worths;   /* [heads][tokens]: its context times the gradient there */
} fl_attention_trace;

/* By block. */
const fl_attention_trace *fl_attention_traces(const fl_attention_gradient *room);

enum {
    FL_QUERIES,
    FL_KEYS,
    FL_VALUES
};

/* One of the `parts` fp32 matrices that lie side by side in `data`, cut into heads. */
fl_operand fl_by_head(const fl_model *model, void *data, size_t part, size_t parts);

/* [heads][rows][tokens]. */
fl_operand fl_by_token(const fl_model *model, void *data, size_t rows);

/* With `to_tokens`, C = scale A B^T has a column for each token; otherwise A has, and
 * C = scale A B. */
fl_product fl_head_product(const fl_model *model, size_t rows, fl_operand c, fl_operand a,
                           fl_operand b, bool to_tokens, float scale);
