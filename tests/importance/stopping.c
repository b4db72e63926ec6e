#include "harness/stopping.h"

#include "tests/harness/store/fixture.h"

/* A uniform campaign in which every fault is an SDC with this chance. */
static fl_rate run_to_precision(const fl_run *run, double truth, uint64_t seed) {
    g_autoptr(fl_summary) summary = fl_summary_new(run, 0.9);
    fl_random random = fl_random_stream(seed, "test", 0);
    uint64_t trials = 0;
    for (uint64_t look = fl_first_look(run); look > trials;
         look = fl_next_look(run, trials, fl_imprecision(run, summary))) {
        for (; trials < look; trials++) {
            const fl_trial trial = {.fault.bit = -1,
                                    .cause = fl_random_unit(&random) < truth ? FL_CAUSE_WRONG_RESULT
                                                                             : FL_CAUSE_IDENTICAL};
            fl_summary_add(summary, &trial, 1);
        }
    }
    return fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC);
}

static void expect_valid(const char *options, double truth, double absolute, double relative) {
    g_autoptr(fl_run) run = make_campaign(options);
    int held = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        const fl_rate rate = run_to_precision(run, truth, seed);
        held += rate.estimate.low <= truth && truth <= rate.estimate.high;
        cr_assert_leq(fl_half_width(rate.estimate), absolute + relative * rate.estimate.value);
        cr_assert_lt(rate.trials, run->planned_trials / 2);
    }
    cr_expect_geq(held, 260, "%s: %d", options, held); /* 90%, less two standard errors */
}

Test(stopping, intervals_reach_their_width_early_and_still_hold) {
    expect_valid("sites=first confidence=0.9 half-width=0.005", 0.02, 0.005, 0);
    expect_valid("sites=first confidence=0.9 relative-half-width=0.3", 0.01, 0, 0.3);
}

Test(stopping, an_event_that_never_comes_ends_at_the_limit) {
    g_autoptr(fl_run) run = make_campaign("sites=first relative-half-width=0.1 max-trials=5000");
    cr_expect_eq(run_to_precision(run, 0, 1).trials, 5000);
}
