/* Campaigns on a model: its sites, the order that trials run in, and their records. */
#pragma once

#include "workloads/vit/study.h"

typedef struct fl_trials fl_trials;

/* Fills `golden`, and tests the shortcut against the golden logits. The study must have its
 * golden set, and outlive the result. */
fl_trials *fl_trials_new(const fl_study *study, fl_golden *golden, fl_error *error);
void fl_trials_free(fl_trials *run);

bool fl_trials_run(fl_trials *run, const fl_batch *batch, fl_error *error);
