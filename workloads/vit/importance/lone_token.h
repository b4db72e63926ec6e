/* Attention when one token has changed and the others have their fault-free values. Each row is a
 * case of its own. Products run on the device, in fp32. */
#pragma once

#include "workloads/vit/importance/attention.h"

typedef struct fl_lone_tokens fl_lone_tokens;

/* For up to `rows` cases at once. The model and the device must outlive the result. A failure
 * shows at the device's next `finish`. */
fl_lone_tokens *fl_lone_tokens_new(const fl_model *model, fl_device *device, size_t rows);
void fl_lone_tokens_free(fl_lone_tokens *room);

/* Arrays are on the host, with a row or an entry for each case. */
typedef struct {
    size_t count;
    const size_t *tokens;
    const float *before; /* [3 * width]: the token's query, key and value */
    const float *after;
    float *context_changes; /* [width], written: of the token itself */
    float *margin_changes;  /* written: what the other tokens' contexts do to the margin */
} fl_lone_cases;

void fl_attend_alone(const fl_lone_tokens *room, const fl_attention_trace *trace,
                     const fl_lone_cases *cases);
