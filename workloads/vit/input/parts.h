/* Which tensors make up each part of a model, and in what shape. */
#pragma once

#include "workloads/vit/input/description.h"

/* How many values a part's weight and bias have. */
void fl_part_counts(const fl_vit_config *config, fl_vit_part part, size_t *weights, size_t *biases);

/* Fails if a tensor is missing, is of another shape than the description implies, or is unused. */
bool fl_parts_check(const fl_description *description, const fl_tensors *tensors, fl_error *error);

/* Fills arrays of fl_part_counts values, which start as zeros. */
bool fl_part_read(const fl_description *description, const fl_tensors *tensors, fl_vit_part part,
                  size_t index, const fl_parameters *parameters, fl_error *error);
