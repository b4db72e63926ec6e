#include "base/random.h"
#include "predictor/model/calibration.h"
#include "predictor/model/predictor.h"

#include <criterion/criterion.h>
#include <math.h>

/* Around a prediction of 0.5, with heavier tails than a normal's. */
static double draw_rate(fl_random *random) {
    const double size = -0.04 * log(fl_random_unit(random));
    return 0.5 + fmin(size, 0.5) * (fl_random_below(random, 2) ? 1 : -1);
}

static GArray *draw_calibration(fl_random *random, size_t count) {
    GArray *errors = fl_doubles_new();
    for (size_t i = 0; i < count; i++) {
        const double error = fl_scaled_error(0.5, draw_rate(random));
        g_array_append_val(errors, error);
    }
    g_array_sort(errors, fl_compare_doubles);
    return errors;
}

static bool holds(fl_estimate estimate, double rate) {
    return estimate.low <= rate && rate <= estimate.high;
}

Test(intervals, they_hold_as_often_as_they_say_even_from_nine_programs) {
    fl_random random = fl_random_stream(1, "intervals", 0);
    size_t held = 0;
    for (size_t i = 0; i < 5000; i++) {
        g_autoptr(GArray) calibration = draw_calibration(&random, 9);
        held += holds(fl_calibrated(calibration, 0.5, 0.8), draw_rate(&random));
    }
    cr_expect_float_eq((double)held / 5000, 0.8, 0.02);
}

Test(intervals, a_confidence_that_the_programs_cannot_support_has_no_bounds) {
    fl_random random = fl_random_stream(1, "intervals", 1);
    g_autoptr(GArray) calibration = draw_calibration(&random, 19);
    cr_expect_gt(fl_calibrated(calibration, 0.5, 0.95).low, 0);
    const fl_estimate beyond = fl_calibrated(calibration, 0.5, 0.951);
    cr_expect(beyond.low == 0 && beyond.high == 1);
    /* With no event in 100 trials, Clopper and Pearson's bound is 1 - 0.005^(1/100). */
    cr_expect_float_eq(fl_refined(calibration, 0.5, false, 0, 100, 0.99).high, 0.0516, 1e-4);
}

Test(intervals, a_probe_beats_both_the_prediction_and_its_own_trials_and_its_intervals_hold) {
    fl_random random = fl_random_stream(1, "intervals", 2);
    g_autoptr(GArray) calibration = draw_calibration(&random, 200);
    double errors[3] = {0};
    size_t held = 0;
    for (size_t i = 0; i < 1000; i++) {
        const double rate = draw_rate(&random);
        double events = 0;
        for (size_t trial = 0; trial < 100; trial++) {
            events += fl_random_unit(&random) < rate;
        }
        const fl_estimate refined = fl_refined(calibration, 0.5, false, events, 100, 0.8);
        errors[0] += fabs(refined.value - rate);
        errors[1] += fabs(0.5 - rate);
        errors[2] += fabs(events / 100 - rate);
        held += holds(refined, rate);
    }
    cr_expect(errors[0] < 0.85 * errors[1] && errors[0] < 0.85 * errors[2]);
    cr_expect(held > 770 && held < 900, "%zu", held);
}

Test(intervals, trials_that_contradict_a_confident_prediction_overrule_it) {
    fl_random random = fl_random_stream(1, "intervals", 3);
    g_autoptr(GArray) calibration = draw_calibration(&random, 50);
    const fl_estimate refined = fl_refined(calibration, 0.9, false, 10, 50, 0.8);
    cr_expect(holds(refined, 0.2) && fabs(refined.value - 0.2) < 0.04);
    cr_expect_float_eq(fl_refined(calibration, 0.9, false, 2e5, 1e6, 0.8).low, 0.1995, 1e-4);
}

Test(intervals, rates_lie_between_zero_and_one_and_sum_to_one) {
    const fl_rates crowded = fl_rates_from((double[]){0.9, 0.3});
    cr_expect_float_eq(crowded.of[FL_SUCCESS], 0.75, 1e-15);
    cr_expect_float_eq(crowded.of[FL_INTERRUPTION], 0.25, 1e-15);
    cr_expect_eq(crowded.of[FL_SDC], 0);
    const fl_rates negative = fl_rates_from((double[]){0.75, -0.2});
    cr_expect(negative.of[FL_SDC] == 0.25 && negative.of[FL_INTERRUPTION] == 0);
}
