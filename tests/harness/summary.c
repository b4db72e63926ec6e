#include "harness/summary.h"
#include "harness/timing/estimates.h"

#include "tests/harness/store/fixture.h"

#include <math.h>

static void add(fl_summary *summary, uint32_t site, int count, fl_cause cause, bool detected,
                double weight) {
    const fl_trial trial = {
        .fault = {.site = site, .bit = (int16_t)cause, .weight = weight},
        .cause = (uint8_t)cause,
        .protected_cause = (uint8_t)(detected ? FL_CAUSE_STOPPED : cause),
        .detected = detected,
    };
    for (int i = 0; i < count; i++) {
        fl_summary_add(summary, &trial, 1);
    }
}

static void expect(fl_estimate found, double value, double low, double high) {
    cr_assert(fabs(found.value - value) + fabs(found.low - low) + fabs(found.high - high) < 1e-8,
              "%.10g [%.10g, %.10g]", found.value, found.low, found.high);
}

static fl_rate overall_sdc(const fl_summary *summary) {
    return fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC);
}

Test(summary, uneven_trials_are_reweighted_to_the_sites_shares) {
    g_autoptr(fl_run) run = make_campaign("protect=checksum");
    g_autoptr(fl_summary) summary = fl_summary_new(run, 0.99);
    add(summary, 0, 8, FL_CAUSE_WRONG_RESULT, true, 0.5);
    add(summary, 0, 2, FL_CAUSE_IDENTICAL, true, 0.5);
    add(summary, 1, 2, FL_CAUSE_NOT_FINITE, false, 1.5);
    add(summary, 1, 18, FL_CAUSE_TOLERATED, false, 1.5);
    /* The bounds are scipy.stats.beta's quantiles, with counts in units of 0.75 / 20. */
    expect(overall_sdc(summary).estimate, 0.25 * 0.8 + 0.75 * 0.1, 0.0902647744, 0.5407778279);
    const fl_rate coverage = fl_summary_coverage(summary, FL_ALL_SITES);
    expect(coverage.estimate, 0.2 / 0.275, 0.2218281427, 0.9849270913);
    cr_assert(coverage.events == 8 && coverage.trials == 10);
    expect(fl_summary_outcome(summary, 0, FL_PLAIN, FL_SDC).estimate, 0.8, 0.3517988337,
           0.9891494906);
    const fl_rate stopped =
        fl_summary_outcome(summary, FL_ALL_SITES, FL_PROTECTED, FL_INTERRUPTION);
    cr_assert_float_eq(stopped.estimate.value, 0.25, 1e-12);
    const fl_rate tolerated = fl_summary_cause(summary, FL_ALL_SITES, FL_PLAIN, FL_CAUSE_TOLERATED);
    cr_assert_float_eq(tolerated.estimate.value, 0.675, 1e-12);
    const fl_rate bit = fl_summary_bit_coverage(summary, FL_CAUSE_NOT_FINITE);
    cr_assert(bit.events == 0 && bit.trials == 2);
    expect(bit.estimate, 0, 0, 1 - sqrt(0.005));
}

Test(summary, a_site_with_no_trial_widens_the_bounds_by_its_share) {
    g_autoptr(fl_run) run = make_campaign("");
    g_autoptr(fl_summary) summary = fl_summary_new(run, 0.99);
    cr_assert(isnan(overall_sdc(summary).estimate.value) &&
              overall_sdc(summary).estimate.high == 1);
    add(summary, 1, 100, FL_CAUSE_WRONG_RESULT, true, 1.5);
    const double low = pow(0.005, 0.01); /* of 100 events in 100 trials */
    expect(overall_sdc(summary).estimate, 1, 0.75 * low, 1);
    expect(fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SUCCESS).estimate, 0, 0,
           0.75 * (1 - low) + 0.25);
    cr_assert_lt(fl_summary_coverage(summary, FL_ALL_SITES).estimate.low, 0.75);
}

Test(summary, a_site_that_is_not_selected_widens_nothing) {
    g_autoptr(fl_run) run = make_campaign("sites=second");
    g_autoptr(fl_summary) summary = fl_summary_new(run, 0.99);
    add(summary, 1, 100, FL_CAUSE_IDENTICAL, false, 1);
    expect(overall_sdc(summary).estimate, 0, 0, 1 - pow(0.005, 0.01));
}

Test(summary, an_exhaustive_run_is_bounded_by_its_missing_faults_and_at_last_exact) {
    g_autoptr(fl_run) run = make_campaign("exhaustive bits=0"); /* 100 and 300 faults */
    g_autoptr(fl_summary) summary = fl_summary_new(run, 0.99);
    add(summary, 0, 10, FL_CAUSE_WRONG_RESULT, true, 1);
    add(summary, 0, 90, FL_CAUSE_IDENTICAL, false, 1);
    add(summary, 1, 100, FL_CAUSE_IDENTICAL, false, 1);
    expect(overall_sdc(summary).estimate, 0.05, 10.0 / 400, 210.0 / 400);
    expect(fl_summary_coverage(summary, FL_ALL_SITES).estimate, 1, 10.0 / 210, 1);
    expect(fl_summary_outcome(summary, 1, FL_PLAIN, FL_SDC).estimate, 0, 0, 2.0 / 3);
    add(summary, 1, 200, FL_CAUSE_WRONG_RESULT, false, 1);
    const fl_estimate exact = overall_sdc(summary).estimate;
    expect(exact, 0.525, 0.525, 0.525);
    cr_assert(exact.low == exact.value && exact.high == exact.value);
}

Test(summary, overhead_is_the_median_of_the_pairs_ratios) {
    fl_pair pairs[9];
    for (int i = 0; i < 9; i++) {
        pairs[i] = (fl_pair){9 - i, (9 - i) * (1 + 0.01 * ((i + 2) % 9))};
    }
    const fl_run_case timed = {{"case", 90, 200, 9, 2}, pairs, 9};
    const fl_timing_summary timing = fl_summarise_timing(&timed, 0.99);
    expect(timing.seconds, 5, 1, 9);
    expect(timing.operations_a_second, 18, 10, 90);
    expect(timing.overhead, 0.04, 0, 0.08);
    cr_assert(timing.operation_share == 0.1 && timing.byte_share == 0.01);
}

enum {
    LAYERS = 50,
    CAMPAIGNS = 200
};

static fl_run *make_vit_run(void) {
    static const double block[] = {3, 1, 4, 4};
    fl_site sites[LAYERS] = {{"embed", 1, 0.0066, FL_FP32, 0}};
    for (int i = 1; i < LAYERS - 1; i++) {
        sites[i] = (fl_site){"layer", 1, (1 - 0.00664) * block[(i - 1) % 4] / 144, FL_FP32, 0};
    }
    sites[LAYERS - 1] = (fl_site){"head", 1, 0.00004, FL_FP32, 0};
    return make_run(FL_COMMAND_INJECT, "protect=checksum", (fl_shard){0, 1}, sites, LAYERS);
}

/* SDCs fall evenly in the layers whose shares lie between `least` and `most`. */
typedef struct {
    double sdc[LAYERS];
    double detection[LAYERS];
    double coverage;
} truth;

static truth make_truth(const fl_run *run, double rate, double least, double most) {
    truth made = {0};
    double share = 0;
    for (int i = 0; i < LAYERS; i++) {
        made.sdc[i] = run->sites[i].share > least && run->sites[i].share < most;
        share += made.sdc[i] * run->sites[i].share;
    }
    for (int i = 0; i < LAYERS; i++) {
        made.sdc[i] *= rate / share;
        made.detection[i] = i % 8 < 4 ? 0.999 : 0.8;
        made.coverage += run->sites[i].share * made.sdc[i] * made.detection[i] / rate;
    }
    return made;
}

/* Draws the gaps between SDCs, which is quicker than a draw for each trial. */
static void simulate_layer(fl_summary *summary, const truth *world, uint32_t layer, int trials,
                           fl_random *random) {
    for (int left = trials; left > 0;) {
        const double gap = log(fl_random_unit(random)) / log1p(-fmax(world->sdc[layer], 1e-300));
        const int harmless = (int)fmin(gap, left);
        add(summary, layer, harmless, FL_CAUSE_TOLERATED, false, 1);
        add(summary, layer, harmless < left, FL_CAUSE_WRONG_RESULT,
            fl_random_unit(random) < world->detection[layer], 1);
        left -= harmless + 1;
    }
}

static bool holds(fl_estimate estimate, double value) {
    return estimate.low <= value && value <= estimate.high;
}

/* At 90% rather than 99%, so that a few hundred campaigns can show a shortfall. */
static void expect_intervals_hold(const fl_run *run, const truth *world, double rate, int trials,
                                  fl_random *random) {
    int rates_held = 0;
    int coverages_held = 0;
    for (int campaign = 0; campaign < CAMPAIGNS; campaign++) {
        g_autoptr(fl_summary) summary = fl_summary_new(run, 0.9);
        for (uint32_t layer = 0; layer < LAYERS; layer++) {
            simulate_layer(summary, world, layer, trials + (layer % 3 == 0), random);
        }
        rates_held += holds(overall_sdc(summary).estimate, rate);
        coverages_held +=
            holds(fl_summary_coverage(summary, FL_ALL_SITES).estimate, world->coverage);
    }
    cr_expect(rates_held >= 0.9 * CAMPAIGNS && coverages_held >= 0.9 * CAMPAIGNS,
              "at rate %g with %d trials a layer, %d rates and %d coverages held", rate, trials,
              rates_held, coverages_held);
}

Test(summary, weighted_intervals_hold_the_truth_as_often_as_they_claim) {
    static const double rates[] = {1e-5, 1e-4, 1e-3, 0.01, 0.03};
    static const double spreads[][2] = {{0, 1}, {0.025, 1}, {0, 0.01}}; /* all, heavy, light */
    g_autoptr(fl_run) run = make_vit_run();
    fl_random random = fl_random_stream(1, "simulation", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(spreads); j++) {
            const truth world = make_truth(run, rates[i], spreads[j][0], spreads[j][1]);
            expect_intervals_hold(run, &world, rates[i], 100, &random);
            expect_intervals_hold(run, &world, rates[i], 400, &random);
        }
    }
}
