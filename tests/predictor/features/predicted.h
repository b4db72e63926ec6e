/* Reads the features that `faultline predict` prints. */
#pragma once

#include "tests/workloads/program/build.h"

#include <math.h>

static inline double feature(json_t *run, const char *name) {
    const json_t *value = json_object_get(member(run, "features"), name);
    cr_assert(json_is_number(value), "there is no feature %s", name);
    return json_number_value(value);
}

static inline void expect_feature(json_t *run, const char *name, double expected, double slack) {
    cr_expect(fabs(feature(run, name) - expected) <= slack, "%s is %g, not %g", name,
              feature(run, name), expected);
}
