/* Values are ordered by their bits, which vectorises for every type and needs no conversion. */
#include "base/range.h"

/* Negative floating values run backwards in their bits; this turns them round, and back. */
static inline int32_t ordered(int32_t bits, int32_t magnitude_mask) {
    return bits ^ (bits < 0 ? magnitude_mask : 0);
}

static inline int32_t signed_bits_at(const void *array, size_t size, size_t index) {
    typedef int32_t __attribute__((may_alias)) word;
    if (size == 4) {
        return ((const word *)array)[index];
    }
    return size == 2 ? ((const int16_t *)array)[index] : ((const int8_t *)array)[index];
}

static inline __attribute__((always_inline)) void
find_ends(const void *array, size_t size, size_t count, int32_t mask, int32_t ends[2]) {
    int32_t low = INT32_MAX;
    int32_t high = INT32_MIN;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = 0; i < count; i++) {
        const int32_t key = ordered(signed_bits_at(array, size, i), mask);
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    ends[0] = ordered(low, mask);
    ends[1] = ordered(high, mask);
}

static void include_value(fl_range *range, double value) {
    const double end = isnan(value) ? copysign(INFINITY, value) : value;
    range->low = fmin(range->low, end);
    range->high = fmax(range->high, end);
}

void fl_range_include(fl_range *range, fl_dtype dtype, const void *array, size_t count) {
    const size_t size = fl_dtype_size(dtype);
    if (size == 8 || count == 0) {
        for (size_t i = 0; i < count; i++) {
            include_value(range, fl_value_at(dtype, array, i));
        }
        return;
    }
    const int32_t mask = fl_dtype_is_integer(dtype) ? 0 : INT32_MAX >> (32 - 8 * size);
    int32_t ends[2];
    if (size == 4) {
        find_ends(array, 4, count, mask, ends);
    } else if (size == 2) {
        find_ends(array, 2, count, mask, ends);
    } else {
        find_ends(array, 1, count, mask, ends);
    }
    for (int i = 0; i < 2; i++) {
        include_value(range, fl_dtype_decode(dtype, (uint32_t)ends[i]));
    }
}
