/* Seeded weights and images at the shapes of real models, for timing and regression. */
#pragma once

#include "workloads/vit/input/checkpoint.h"

#define FL_SYNTHETIC_PREFIX "synthetic/"

/* Fills all but `patches` and `patch_values`. */
bool fl_synthetic_config(const char *name, fl_vit_config *config, fl_error *error);

/* A part's values depend on the part, the index and the counts alone. */
void fl_synthetic_parameters(fl_vit_part part, size_t index, size_t weights, size_t biases,
                             const fl_parameters *parameters);

/* The caller frees the bytes with g_free. */
fl_pixels fl_synthetic_image(size_t height, size_t width, uint64_t key);
