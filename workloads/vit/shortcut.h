/* Fast exact trials: which rows a batch of faulty inferences must compute.
 *
 * A row is *live* while it may differ from the golden run. A trial joins the pass at its fault's
 * layer, with the one row that the fault hits. After each attention and each block, rows that
 * have their golden bits again are dropped, and the others are packed side by side; a trial with
 * no live row has ended with the golden logits. The last block serves only the tokens that the
 * heads read. All else is read from the cache. Since rows are independent (see device.h), the
 * logits are those of a whole run, bit for bit. */
#pragma once

#include "workloads/vit/cache.h"

/* One trial of a batch. */
typedef struct {
    const fl_layer *layer; /* of its fault */
    size_t image;          /* its place in the cache */
    size_t row;            /* of that layer */
    bool every_row;        /* the fault is in a weight */

    /* Set by the shortcut: the trial's rows in the current layer; after the pass, its place among
     * the logits, with a count of 0 if it has none there. */
    size_t first;
    size_t count;
    bool all_nan; /* a NaN was sure to reach every logit, so the trial ended early */
} fl_lane;

typedef struct fl_shortcut fl_shortcut;

/* `faults_in_attention` keeps the last block's attention whole. The cache and the workspace must
 * outlive the shortcut. A failure shows at the device's next `finish`. */
fl_shortcut *fl_shortcut_new(const fl_workspace *space, const fl_cache *cache,
                             bool faults_in_attention);
void fl_shortcut_free(fl_shortcut *shortcut);

/* Starts a batch of up to the workspace's capacity. `lanes` is in the order of their layers, and
 * stays the caller's. */
void fl_shortcut_start(fl_shortcut *shortcut, fl_lane *lanes, size_t count);

/* The forward pass's `select` hook. */
void fl_shortcut_select(fl_shortcut *shortcut, fl_workspace *space, const fl_layer *layer);
