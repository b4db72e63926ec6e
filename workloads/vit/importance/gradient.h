/* The backward pass: how one image's lead over its runner-up answers to each value that a fault
 * can hit. It is approximate, which costs efficiency alone: trials are weighted by the chances
 * that they were really drawn with. */
#pragma once

#include "workloads/vit/importance/attention.h"
#include "workloads/vit/importance/sketch.h"

/* What faults hit in one linear layer, for one image. Matrices are [rows][columns], on the host. */
typedef struct {
    const fl_layer *layer;
    size_t rows;
    size_t columns;
    fl_dtype dtype;
    const void *stored;
    const float *row_scales; /* with the next, what a stored unit stands for */
    const float *column_scales;

    /* If GELU follows, this holds the values that it takes, and the gradient is at its result:
     * a fault can lift a value out of the flat region, where the gradient at the value is 0. */
    const float *before_gelu;
    const float *gradient;
} fl_slope;

/* The slope is valid during the call. */
typedef void fl_slope_visitor(void *context, const fl_slope *slope);

typedef struct fl_gradient fl_gradient;

/* `device` is the model's, or split from it. The arguments must outlive the result. A failure
 * shows at the device's next `finish`. */
fl_gradient *fl_gradient_new(const fl_sketch *sketch, const fl_tape *tape, fl_device *device,
                             fl_target target);
void fl_gradient_free(fl_gradient *gradient);

/* Visits the linear layers of the taped image from the last down to `lowest`, and perhaps a few
 * before it. At a head's output, a class behind the runner-up counts by how near it is. */
void fl_gradient_run(fl_gradient *gradient, const float *logits, size_t top, const fl_layer *lowest,
                     fl_slope_visitor *visit, void *context);

/* What the pass has left of each block that it has been through. */
const fl_attention_trace *fl_gradient_traces(const fl_gradient *gradient);
