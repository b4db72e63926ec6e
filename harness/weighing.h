/* The summary's estimates for a run that was sampled by importance. Private to the summary.
 *
 * A failure's rate is the mean of weight x event, which is unbiased, and success is the rest.
 * Other rates are shares of summed weights. */
#pragma once

#include "harness/question.h"
#include "harness/summary.h"

typedef struct fl_weighing fl_weighing;

/* `run` must outlive the result. */
fl_weighing *fl_weighing_new(const fl_run *run, double confidence);
void fl_weighing_free(fl_weighing *weighing);

void fl_weighing_add(fl_weighing *weighing, const fl_trial *trial);

/* For one site, or for all that have trials. */
fl_estimate fl_weighing_answer(const fl_weighing *weighing, size_t site, fl_question asked);
double fl_weighing_ceiling(const fl_weighing *weighing, size_t site, fl_question asked);
