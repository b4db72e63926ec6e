/* The tables that only a campaign on a model has. They need the subject's model tally. */
#pragma once

#include "reports/tables.h"

/* The mismatch rate for images like these, and coverage beside that of a range check. */
fl_table *fl_model_table(const fl_subject *subject);

/* V_orig, P_prop and V_layer, by mismatch and by the change in loss. */
fl_table *fl_layers_table(const fl_subject *subject);

fl_table *fl_tokens_table(const fl_subject *subject);

/* Coverage against time and memory as layers are added, for each method that the run shows. */
fl_table *fl_curves_table(const fl_subject *subject);
