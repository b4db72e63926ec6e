/* What protecting each layer costs, for choosing among them. */
#pragma once

#include "workloads/vit/study.h"

double fl_model_weight_bytes(const fl_model *model);

/* For one image. */
double fl_layer_checksum_operations(const fl_layer *layer);

/* Times each kind of layer, and adds the "costs" table to the facts. The workspace must hold a
 * finished forward pass. */
void fl_record_layer_costs(fl_study *study);
