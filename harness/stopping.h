/* When a campaign has reached the precision of --half-width or --relative-half-width.
 *
 * Its intervals are looked at only after all trials up to the end of a round, and each look fixes
 * the next. So the trials that it ends with depend on their outcomes alone, and not on the order
 * in which they ran or on any interruption. A shard cannot see the others' trials, and never stops
 * early. */
#pragma once

#include "harness/summary.h"

bool fl_may_stop_early(const fl_run *run);

/* The trials to run before the first look. */
uint64_t fl_first_look(const fl_run *run);

/* How far the widest bound in question lies from its value, over the distance asked for. */
double fl_imprecision(const fl_run *run, const fl_summary *summary);

/* The trials in all to run before the next look, given the imprecision after `trials` of them.
 * It is `trials` when the campaign is to end. */
uint64_t fl_next_look(const fl_run *run, uint64_t trials, double imprecision);
