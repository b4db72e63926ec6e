/* The record of one case timed side by side in two builds, and the estimates made from it. A record
 * is an object of arrays, each with a number for every round:
 *
 *   "seconds"            one plain run of the other build
 *   "time"               this build's plain time over the other's
 *   "protected_seconds"  one protected run of the other build
 *   "protected_time"     this build's protected time over the other's
 *   "overhead"           this build's ratio of protected to plain time, over the other's */
#pragma once

#include "base/statistics.h"
#include "harness/workload.h"

#define FL_SIDE_BY_SIDE "side_by_side"

typedef enum {
    FL_OTHER_BUILD,
    FL_THIS_BUILD,
    FL_BUILD_COUNT
} fl_build;

/* Neighbouring ABBA quartets of the two variants. */
typedef struct {
    double logarithms[2][FL_BUILD_COUNT]; /* of the seconds of one run, by fl_variant */
} fl_quartet;

/* Each number is the median over the round's quartets. */
void fl_add_round(json_t *record, const fl_quartet *quartets, size_t count, bool protected);

/* One of the record's ratios, less 1. It is the mean of the middle 60% of the rounds' logarithms,
 * with Tukey and McLaughlin's interval, so that a few unlucky processes neither move nor widen it.
 * With no such array, or too few rounds, the value is NaN. */
fl_estimate fl_rounds_change(const json_t *record, const char *name, double confidence);

/* The same estimate of any of its arrays, with nothing taken off. */
fl_estimate fl_rounds_typical(const json_t *record, const char *name, double confidence);
