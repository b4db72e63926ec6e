/* What is learnt from the calibration images: quantisation, ranges and thresholds. */
#pragma once

#include "workloads/vit/study.h"

/* Runs the model in fp32. Returns, for each linear layer, the largest magnitude in each column of
 * its input; entries for other layers are NULL. */
GPtrArray *fl_profile_inputs(const fl_study *study, fl_error *error);

/* Whether there are checksums whose thresholds are still to be found. */
bool fl_needs_thresholds(const fl_study *study);

/* Sets those thresholds and, if `profile_ranges`, the study's ranges, and adds them to the facts.
 * The study must be loaded. */
bool fl_calibrate(fl_study *study, bool profile_ranges, fl_error *error);
