#include "base/weighted.h"

#include "harness/summary.h"
#include "tests/harness/store/fixture.h"

#include <math.h>

static fl_weights equal_weights(int count, double weight) {
    fl_weights weights = {0};
    for (int i = 0; i < count; i++) {
        fl_weights_add(&weights, weight);
    }
    return weights;
}

/* The bounds are scipy.stats.beta's and scipy.stats.gamma's quantiles. */
Test(weighted, equal_weights_give_the_exact_binomial_and_poisson_bounds) {
    const fl_estimate share =
        fl_weighted_share(equal_weights(8, 0.01), equal_weights(2, 0.01), 0.01, 0.99);
    cr_expect_float_eq(share.low, 0.3517988337, 1e-8);
    cr_expect_float_eq(share.high, 0.9891494906, 1e-8);
    const fl_estimate total = fl_weighted_total(equal_weights(20, 1e-6), 1e-6, 0.99);
    cr_expect_float_eq(total.low, 10.353e-6, 0.02e-6);
    cr_expect_float_eq(total.high, 34.668e-6, 0.02e-6);
}

Test(weighted, a_few_light_events_do_not_rule_out_a_heavy_one) {
    const double none_seen = -log(0.005) * 0.01;
    cr_expect_geq(fl_weighted_total((fl_weights){0}, 0.01, 0.99).high, none_seen);
    cr_expect_geq(fl_weighted_total(equal_weights(4, 1e-7), 0.01, 0.99).high, none_seen);
    cr_expect_geq(fl_weighted_ceiling(equal_weights(400, 1e-7), 0.01, 0.99), none_seen);
    cr_expect_lt(fl_weighted_split(equal_weights(4, 1e-7), (fl_weights){0}, 0.01, 0.99).low, 0.01);
}

static fl_run *run_by_importance(void) {
    fl_run *run = make_campaign("protect=checksum");
    json_object_set_new(run->facts, "largest_weight", json_real(10));
    return run;
}

/* Each of five kinds of fault gets a fifth of the draws. */
static const struct {
    double weight;
    double mismatch;
} kinds[] = {{4.889, 0}, {0.1, 0.002}, {0.01, 0.05}, {0.0009, 0.4}, {0.0001, 1}};

/* The second site mismatches half as often, and only the lightest kind goes undetected. */
static fl_trial draw_trial(fl_random *random, uint32_t site) {
    const size_t kind = fl_random_below(random, G_N_ELEMENTS(kinds));
    const bool mismatch = fl_random_unit(random) < kinds[kind].mismatch / (site + 1);
    const uint8_t cause = mismatch ? FL_CAUSE_WRONG_RESULT : FL_CAUSE_TOLERATED;
    return (fl_trial){
        .fault = {.site = site, .bit = (int16_t)kind, .weight = kinds[kind].weight * (0.5 + site)},
        .cause = cause,
        .protected_cause = cause,
        .detected = kind < 4};
}

Test(weighted, summaries_hold_the_true_rate_and_coverage_and_success_is_the_rest) {
    g_autoptr(fl_run) run = run_by_importance();
    const double first = (0.0002 + 0.0005 + 0.00036 + 0.0001) / 5;
    const double truths[] = {first * (0.25 + 0.75 / 2), first / 2, 1 - 0.0001 / 5 / first, 0.05};
    int held[G_N_ELEMENTS(truths)] = {0};
    double mean = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        fl_random random = fl_random_stream(seed, "test", 0);
        g_autoptr(fl_summary) summary = fl_summary_new(run, 0.9);
        for (uint32_t i = 0; i < 9000; i++) {
            const fl_trial trial = draw_trial(&random, i % 3 > 0);
            fl_summary_add(summary, &trial, 1);
        }
        const fl_estimate found[] = {
            fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC).estimate,
            fl_summary_outcome(summary, 1, FL_PLAIN, FL_SDC).estimate,
            fl_summary_coverage(summary, FL_ALL_SITES).estimate,
            fl_summary_site_bit_outcome(summary, 0, 2, FL_SDC).estimate};
        for (size_t i = 0; i < G_N_ELEMENTS(truths); i++) {
            held[i] += found[i].low <= truths[i] && truths[i] <= found[i].high;
        }
        const fl_estimate success =
            fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SUCCESS).estimate;
        cr_assert_float_eq(success.value + success.low, 2 - found[0].value - found[0].high, 1e-12);
        cr_assert_lt(found[0].high, 4 * truths[0]);
        mean += found[0].value / 100;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(truths); i++) {
        cr_expect_geq(held[i], 84, "%zu: %d", i, held[i]); /* 90, less two standard errors */
    }
    cr_expect_float_eq(mean / truths[0], 1, 0.04);
}

Test(weighted, an_unfinished_run_on_images_leaves_its_missing_trials_open,
     .init = enter_scratch_folder, .fini = remove_scratch_folder) {
    g_autoptr(fl_run) run = make_campaign("trials=4000");
    json_object_set_new(run->facts, "golden_images", json_integer(10));
    store_trials(run, 1000);
    fl_error error;
    g_autoptr(fl_results) results = open_results();
    g_autoptr(GPtrArray) runs = fl_results_select(results, NULL, &error);
    g_autoptr(fl_summary) summary = fl_summary_read(results, runs->pdata[0], 0.99, &error);
    const fl_estimate rate = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC).estimate;
    cr_expect(rate.low < 0.2 / 4 && rate.high > 0.75 + 0.2 / 4);
}

Test(weighted, a_site_with_no_trial_widens_the_bounds_by_its_share) {
    g_autoptr(fl_run) run = run_by_importance();
    g_autoptr(fl_summary) summary = fl_summary_new(run, 0.99);
    fl_random random = fl_random_stream(1, "test", 0);
    for (int i = 0; i < 5000; i++) {
        const fl_trial trial = draw_trial(&random, 1);
        fl_summary_add(summary, &trial, 1);
    }
    const fl_estimate rate = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC).estimate;
    cr_expect(rate.high > 0.25 && rate.high < 0.251);
    cr_expect_eq(fl_summary_coverage(summary, FL_ALL_SITES).estimate.low, 0);
}
