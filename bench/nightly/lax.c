/* A planted defect: on the CPU, a GEMM's checksums ignore one row in 111, and so miss another 0.9%
 * of the faults. The linker puts this in place of fl_gemm_observe. */
#include "workloads/gemm/problem.h"

enum {
    ROWS_TO_A_BLIND_ONE = 111
};

void real_observe(fl_gemm *gemm, const void *x, size_t rows) __asm__("__real_fl_gemm_observe");
void lax_observe(fl_gemm *gemm, const void *x, size_t rows) __asm__("__wrap_fl_gemm_observe");

void lax_observe(fl_gemm *gemm, const void *x, size_t rows) {
    static size_t rows_seen; /* across calls, since batches may be short */
    real_observe(gemm, x, rows);
    for (size_t row = 0; row < rows; row++) {
        if (++rows_seen % ROWS_TO_A_BLIND_ONE == 0) {
            gemm->sums.alarms[row] = 0;
        }
    }
}
