/* How draws are shared among images and lenses. Images are named by their places in the golden
 * set, and layers by their numbers. */
#pragma once

#include "workloads/vit/importance/score.h"
#include "workloads/vit/study.h"

/* The share of draws that are uniform. Its inverse bounds a trial's weight within its layer. */
#define FL_UNIFORM_SHARE 0.1

typedef struct fl_mixture fl_mixture;

fl_mixture *fl_mixture_new(const fl_study *study);
void fl_mixture_free(fl_mixture *mixture);

/* The few images of smallest margin that get draws by the threats in each of their layers. Before
 * any draw in a layer, each must have its total threat there set, which is above 0. */
const size_t *fl_mixture_scouts(const fl_mixture *mixture, size_t *count);
void fl_mixture_set_threat(fl_mixture *mixture, size_t layer, size_t image, double threat);

size_t fl_mixture_draw_image(const fl_mixture *mixture, size_t layer, fl_random *random);

/* The chance of drawing this image together with each lens, times the number of images. */
void fl_mixture_boosts(const fl_mixture *mixture, size_t layer, size_t image,
                       double boosts[FL_LENSES]);

/* An index below `count`, in proportion to its chance. All chances are above 0. */
size_t fl_draw_in_proportion(const double *chances, size_t count, fl_random *random);
