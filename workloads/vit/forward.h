/* The one forward pass. Plain, protected, golden, naive and fast runs are all this, with
 * different hooks. */
#pragma once

#include "workloads/vit/workspace.h"

/* In the order of --correct's words. */
typedef enum {
    FL_REPLAY,
    FL_NO_CORRECTION,
    FL_SKIP_LAYER,   /* leave out the attention or the MLP that raised the alarm */
    FL_SKIP_BLOCK,   /* and the rest of its block */
    FL_SKIP_TO_HEAD, /* and all later blocks */
} fl_correction;

/* Each may be NULL. A replayed layer calls them again. */
typedef struct fl_hooks {
    /* Before a layer. It may change which rows and images the workspace holds. */
    void (*select)(struct fl_hooks *hooks, fl_workspace *space, const fl_layer *layer);
    /* The layer's input is written, and its checksum taken. */
    void (*prepared)(struct fl_hooks *hooks, fl_workspace *space, const fl_layer *layer);
    /* Its output is written, and nothing has read it. */
    void (*multiplied)(struct fl_hooks *hooks, fl_workspace *space, const fl_layer *layer);
    /* Its output is checked. */
    void (*checked)(struct fl_hooks *hooks, fl_workspace *space, const fl_layer *layer);
} fl_hooks;

typedef struct {
    size_t image; /* within the batch */
    const fl_layer *layer;
    bool replayed;
    bool persistent; /* replay raised it again: a permanent fault or a false alarm */
} fl_alarm;

typedef struct {
    bool protect;

    /* Takes an fl_alarm for each image and layer that raises one. If it is NULL, alarms are left
     * for the hooks to read, and nothing is corrected. */
    GArray *alarms;
    fl_correction correction; /* skipping applies to the whole batch */
    fl_hooks *hooks;          /* may be NULL */
} fl_pass_plan;

/* From the patches of `images` images to their logits. */
void fl_forward(fl_workspace *space, size_t images, const fl_pass_plan *plan);
