#include "harness/timing/timing.h"

#include "base/clock.h"
#include "harness/timing/slices.h"

#include <math.h>

enum {
    USUAL_PAIRS = 200,
    MOST_RUNS = 1 << 30
};

typedef struct {
    const fl_timed_case *timed;
    fl_error *error;
} schedule;

static fl_variant variant_of(const fl_timed_case *timed, size_t slice) {
    return timed->paired && (slice % 4 == 1 || slice % 4 == 2) ? FL_PROTECTED : FL_PLAIN;
}

static bool run_slice(void *state, size_t slice, uint64_t runs, double *seconds) {
    const schedule *order = state;
    const fl_timed_case *timed = order->timed;
    if (!timed->workload->time(timed->opened, timed->index, variant_of(timed, slice), runs, seconds,
                               order->error)) {
        return false;
    }
    return (*seconds >= 0 && isfinite(*seconds)) ||
           fl_fail(order->error, FL_CANNOT_RUN, "the timer gave %g seconds", *seconds);
}

/* The wall-clock seconds of one pair, with whatever the workload does around its timer. */
static bool try_pair(schedule *order, uint64_t runs, double *wall) {
    const double start = fl_seconds();
    double unused = 0;
    const bool ran = run_slice(order, 0, runs, &unused) &&
                     (!order->timed->paired || run_slice(order, 1, runs, &unused));
    *wall = fl_seconds() - start;
    return ran;
}

/* The first pair pays for cold caches and lazy set-up. The runs then double until a pair is long
 * enough, judged by the quicker of two tries, lest one hiccup leave the slices too short. */
static bool warm_up(schedule *order, double target, uint64_t *runs, double *wall) {
    if (!try_pair(order, 1, wall)) {
        return false;
    }
    for (*runs = 1;; *runs *= 2) {
        const double before = *runs == 1 ? *wall : INFINITY;
        double again = before;
        if (!try_pair(order, *runs, wall) ||
            (*runs > 1 && *wall >= target && !try_pair(order, *runs, &again))) {
            return false;
        }
        *wall = fmin(*wall, again);
        if (*wall >= target || *runs >= MOST_RUNS) {
            return true;
        }
    }
}

/* An even number, and enough for the median's interval to have both its ends. */
static size_t count_pairs(const fl_experiment *experiment, double pair_seconds) {
    if (fl_option_given(experiment, "pairs")) {
        return fl_option_count(experiment, "pairs");
    }
    const double fewest = ceil(log2(2 / (1 - fl_option_real(experiment, "confidence"))));
    const double affordable =
        fmin(fl_option_real(experiment, "seconds") / pair_seconds, 2 * USUAL_PAIRS);
    return 2 * (size_t)ceil(fmax(fewest, affordable) / 2);
}

json_t *fl_time_case(const fl_timed_case *timed, const fl_experiment *experiment, fl_error *error) {
    const bool divided =
        fl_option_given(experiment, "pairs") && fl_option_given(experiment, "seconds");
    const double shares = divided ? (double)fl_option_count(experiment, "pairs") : USUAL_PAIRS;
    /* Doubling overshoots by up to 2, so aim low. Under a millisecond, timers' costs show. */
    const double target = fmax(fl_option_real(experiment, "seconds") / shares / M_SQRT2, 1e-3);
    schedule order = {timed, error};
    uint64_t runs = 0;
    double pair_seconds = 0;
    if (!warm_up(&order, target, &runs, &pair_seconds)) {
        return NULL;
    }
    const size_t slices = count_pairs(experiment, pair_seconds) * (timed->paired ? 2 : 1);
    g_autofree double *seconds = g_new(double, slices);
    fl_error_set(error, FL_CANNOT_RUN, "Google Benchmark did not run every slice");
    if (!fl_run_slices(run_slice, &order, slices, runs, seconds)) {
        return NULL;
    }
    json_auto_t *plain = json_array();
    json_auto_t *protected = json_array();
    for (size_t i = 0; i < slices; i++) {
        if (seconds[i] <= 0) {
            fl_error_set(error, FL_CANNOT_RUN, "the timer saw no time pass");
            return NULL;
        }
        json_array_append_new(variant_of(timed, i) == FL_PLAIN ? plain : protected,
                              json_real(seconds[i]));
    }
    return json_pack("{sIsOsO}", "runs", (json_int_t)runs, "plain", plain, "protected", protected);
}
