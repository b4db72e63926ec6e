#include "workloads/gemm/damage.h"

#include <math.h>
#include <string.h>

enum {
    COMPARED_AT_ONCE = 32 /* elements */
};

/* Only elements that left their golden bits need judging: the others have passed. */
void fl_assess_element(const fl_gemm *gemm, size_t row, size_t column, const char *result,
                       fl_damage *found) {
    const uint64_t bits = fl_bits_at(gemm->y_type, result, column);
    if (bits != fl_bits_at(gemm->y_type, gemm->host_y, row * gemm->shape.n + column)) {
        const double value = fl_dtype_decode(gemm->y_type, bits);
        const double excess = fl_reference_excess(gemm->reference, row, column, value);
        found->changed++;
        found->excess = MAX(found->excess, excess);
        found->not_finite |= !isfinite(value);
    }
}

void fl_assess_row(const fl_gemm *gemm, size_t row, const char *result, fl_damage *found) {
    const size_t size = fl_dtype_size(gemm->y_type);
    const char *golden = (const char *)gemm->host_y + row * gemm->y_bytes;
    for (size_t first = 0; first < gemm->shape.n; first += COMPARED_AT_ONCE) {
        const size_t end = MIN(first + COMPARED_AT_ONCE, gemm->shape.n);
        if (memcmp(result + first * size, golden + first * size, (end - first) * size) == 0) {
            continue;
        }
        for (size_t j = first; j < end; j++) {
            fl_assess_element(gemm, row, j, result, found);
        }
    }
}

uint8_t fl_damage_cause(fl_damage found) {
    if (found.not_finite) {
        return FL_CAUSE_NOT_FINITE;
    }
    if (found.excess > 1) {
        return FL_CAUSE_WRONG_RESULT;
    }
    return found.changed ? FL_CAUSE_TOLERATED : FL_CAUSE_IDENTICAL;
}
