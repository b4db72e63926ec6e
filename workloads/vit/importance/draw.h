/* Draws the faults of the trials that fall in one layer of one image. */
#pragma once

#include "workloads/vit/importance/rehearsal.h"
#include "workloads/vit/importance/score.h"
#include "workloads/vit/runner.h"

typedef struct {
    uint64_t seed;
    fl_scoring *scoring;
    double boosts[FL_LENSES]; /* see fl_mixture_boosts */
    size_t candidates;        /* for each trial */
    fl_rehearsal *rehearsal;  /* NULL if there is only one */
    const float *logits;
} fl_drawing;

/* Moves each job's fault within its image, and corrects its weight. Fails if a row has no fault
 * that stays in range. */
bool fl_draw_faults(const fl_drawing *drawing, const fl_job *jobs, size_t count, fl_error *error);
