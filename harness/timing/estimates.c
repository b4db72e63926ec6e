#include "harness/timing/estimates.h"

#include <math.h>

static double share_of(double part, double whole) {
    return whole > 0 && part > 0 ? part / whole : NAN;
}

fl_timing_summary fl_summarise_timing(const fl_run_case *timed, double confidence) {
    g_autofree double *plain = g_new(double, timed->pair_count);
    g_autofree double *protected_seconds = g_new(double, timed->pair_count);
    g_autofree double *overheads = g_new(double, timed->pair_count);
    size_t paired = 0;
    for (size_t i = 0; i < timed->pair_count; i++) {
        const fl_pair pair = timed->pairs[i];
        plain[i] = pair.plain;
        if (!isnan(pair.protected / pair.plain)) {
            protected_seconds[paired] = pair.protected;
            overheads[paired++] = pair.protected / pair.plain - 1;
        }
    }
    const fl_case *costs = &timed->costs;
    const fl_estimate seconds = fl_median(plain, timed->pair_count, confidence);
    const double operations = costs->operations > 0 ? costs->operations : NAN;
    return (fl_timing_summary){
        .seconds = seconds,
        .protected_seconds = fl_median(protected_seconds, paired, confidence),
        .operations_a_second = {operations / seconds.value, operations / seconds.high,
                                operations / fmax(seconds.low, 0)},
        .overhead = fl_median(overheads, paired, confidence),
        .operation_share = paired ? share_of(costs->protection_operations, costs->operations) : NAN,
        .byte_share = paired ? share_of(costs->protection_bytes, costs->bytes) : NAN,
    };
}
