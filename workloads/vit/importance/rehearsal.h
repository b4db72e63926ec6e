/* A rehearsal foretells what a fault does to the margin, for a few thousandths of a trial's cost.
 * It follows the change in the struck token alone through the rest of the sketched model. What
 * that token does to the others in each attention is counted by their gradients. */
#pragma once

#include "workloads/vit/importance/gradient.h"

typedef struct {
    size_t row;
    size_t column;
    float change; /* in what the value stands for */

    /* Written. */
    float loss;     /* of margin */
    float upheaval; /* the sizes of that loss's parts, which its error grows with */
} fl_candidate;

typedef struct fl_rehearsal fl_rehearsal;

/* The sketch must have forward layers. The arguments must outlive the result. A failure shows at
 * the device's next `finish`. */
fl_rehearsal *fl_rehearsal_new(const fl_sketch *sketch, const fl_tape *tape,
                               const fl_gradient *gradient, fl_device *device, fl_target target);
void fl_rehearsal_free(fl_rehearsal *rehearsal);

/* For faults in one layer of the taped image, once the gradient has come down to that layer. No
 * candidate's result depends on the others. */
void fl_rehearse(fl_rehearsal *rehearsal, const float *logits, size_t top, const fl_layer *layer,
                 fl_candidate *candidates, size_t count);
