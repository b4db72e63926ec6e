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
void fl_attention_backward(const fl_attention_gradient *room, float *at_qkv, const float *qkv,
                           const float *at_context);
