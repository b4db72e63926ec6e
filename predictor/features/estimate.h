/* What the model expects of a flip in each operand, and the features that sum that up. */
#pragma once

#include "predictor/features/model.h"

typedef struct {
    uint32_t node;
    uint32_t operand;
    double weight; /* its dynamic lanes */
    fl_chances chances;
    float tolerated_mantissa;
    uint8_t reaches;
} fl_operand_estimate;

/* A new array of them. Operands that together are a negligible part of the run are left out. */
GArray *fl_estimate_operands(const fl_model *model);

/* Solves the model on the way. */
void fl_add_model_features(fl_model *model, json_t *features);
