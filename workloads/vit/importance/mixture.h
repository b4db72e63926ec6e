/* How draws are shared among images and lenses. */
#pragma once

#include "workloads/vit/importance/score.h"
#include "workloads/vit/study.h"

/* The share of draws that are uniform. Its inverse bounds a trial's weight within its layer. */
#define FL_UNIFORM_SHARE 0.1

typedef struct fl_mixture fl_mixture;

/* For the study's golden set. */
fl_mixture *fl_mixture_new(const fl_study *study);
void fl_mixture_free(fl_mixture *mixture);

/* A place in the golden set. */
size_t fl_mixture_draw_image(const fl_mixture *mixture, fl_random *random);

/* The chance of drawing this image together with each lens, times the number of images. */
void fl_mixture_boosts(const fl_mixture *mixture, size_t image, double boosts[FL_LENSES]);
