/* Picks one of a trial's candidates, after they have been rehearsed. Any candidate may be picked,
 * with a known chance, so a poor rehearsal costs precision and causes no bias. */
#pragma once

#include "base/random.h"
#include "workloads/vit/importance/rehearsal.h"
#include "workloads/vit/importance/score.h"

enum {
    FL_MOST_CANDIDATES = 256
};

/* How the mixture came to draw a candidate. */
typedef struct {
    double weight;
    double exempt; /* the chance that it came from a part that the screen must not thin */
} fl_origin;

/* The number of candidates that a trial gets. */
size_t fl_candidate_count(const fl_model *model);

/* Returns the one picked, and its new weight. */
size_t fl_screen(const fl_candidate *candidates, const fl_origin *origins, size_t count,
                 fl_fragility fragility, fl_random *random, double *weight);
