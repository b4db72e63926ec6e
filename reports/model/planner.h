/* Chooses the layers to protect, from a stored campaign on a model. */
#pragma once

#include "reports/model/selection.h"

/* A new plan, as harness/matrix/plan.h reads it: the quickest set of layers, heads included, whose
 * coverage has a lower bound of at least `target` on the trials that did not choose it. If even all
 * layers fall short, it fails: with FL_VERDICT_FAILED where the method is shown to, and otherwise
 * with FL_CANNOT_RUN, saying how many trials would do. */
json_t *fl_make_plan(const fl_model_tally *tally, fl_protection method, fl_ranking ranking,
                     double target, fl_error *error);
