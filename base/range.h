/* The least and greatest of some values. */
#pragma once

#include "base/dtype.h"

#include <math.h>

typedef struct {
    double low;
    double high;
} fl_range;

#define FL_EMPTY_RANGE ((fl_range){INFINITY, -INFINITY})

/* Grows to hold a host array. A NaN counts as an infinity. */
void fl_range_include(fl_range *range, fl_dtype dtype, const void *array, size_t count);

static inline bool fl_range_holds(fl_range range, double value) {
    return value >= range.low && value <= range.high;
}
