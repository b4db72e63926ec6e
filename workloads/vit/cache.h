/* The golden activations of a few images, which fast trials resume from and compare with. */
#pragma once

#include "workloads/vit/forward.h"
#include "workloads/vit/importance/tape.h"

/* Arrays hold [capacity][tokens] rows, on the device. */
typedef struct {
    fl_arena *arena;
    size_t capacity; /* in images */
    void *patches;   /* [capacity][patches][patch_values] */
    void **streams;  /* the residual stream before each block, and after the last */
    void **qkv;      /* for each block */
    void **contexts;
} fl_cache;

/* Holds as many images as fit the device's budget, up to `images`. Naive trials need
 * `patches_only`. A failure shows at the device's next `finish`. */
fl_cache *fl_cache_new(const fl_workspace *space, size_t images, bool patches_only);
void fl_cache_free(fl_cache *cache);

/* Runs the `images` whose patches are in the workspace, and keeps them from place `first` on.
 * With no `cache`, only the tape is written. `tape` may be NULL, and must be NULL for more than one
 * image. */
void fl_cache_record(const fl_cache *cache, fl_workspace *space, size_t first, size_t images,
                     const fl_tape *tape);
