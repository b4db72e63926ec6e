/* The hooks that deliver faults to a forward pass, and watch what the struck layer's checks say. */
#pragma once

#include "workloads/vit/shortcut.h"
#include "workloads/vit/study.h"

/* Arrays hold one entry for each trial of the pass. */
typedef struct {
    fl_hooks hooks;
    const fl_study *study;
    fl_workspace *space;
    fl_striker striker;
    fl_target target;
    bool in_range;  /* faults must stay within the profiled range */
    bool permanent; /* they strike again on replay, and their records are rewritten for that */

    fl_trial *trials; /* take `before`, `after` and `detected` */
    fl_lane *lanes;
    bool *out_of_range; /* whether a range check on the layer's output would notice */
    size_t count;

    /* Private. */
    fl_shortcut *shortcut;
    bool protect;
    const fl_layer *done; /* the last layer that was struck and checked */
    fl_error *error;
    bool failed;
} fl_injector;

/* The rows and the columns of what faults hit in a layer, for one image. */
size_t fl_target_rows(const fl_layer *layer, fl_target target);
size_t fl_target_columns(const fl_layer *layer, fl_target target);
fl_dtype fl_target_type(const fl_layer *layer, fl_target target);

/* Runs the trials. With a shortcut, lanes are in the order of their layers. Without one there is
 * one trial, and its patches are in the workspace. `plan` needs no hooks. */
bool fl_inject(fl_injector *injector, fl_shortcut *shortcut, fl_pass_plan plan, fl_error *error);
