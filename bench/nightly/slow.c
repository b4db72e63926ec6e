/* A planted defect: each timed product of a GEMM workload keeps its core for a tenth longer. The
 * linker puts this in place of fl_gemm_run. */
#include "workloads/gemm/problem.h"

#include <time.h>

bool real_run(fl_gemm *gemm, fl_variant variant) __asm__("__real_fl_gemm_run");
bool slow_run(fl_gemm *gemm, fl_variant variant) __asm__("__wrap_fl_gemm_run");

static double busy_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool slow_run(fl_gemm *gemm, fl_variant variant) {
    const double start = busy_seconds();
    const bool alarmed = real_run(gemm, variant);
    const double end = start + 1.1 * (busy_seconds() - start);
    while (busy_seconds() < end) {
    }
    return alarmed;
}
