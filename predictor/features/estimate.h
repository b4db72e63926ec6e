/* What the model expects of a flip in each operand, and the features that sum that up. */
#pragma once

#include "predictor/features/model.h"

/* Solves the model on the way. */
void fl_add_model_features(fl_model *model, json_t *features);
