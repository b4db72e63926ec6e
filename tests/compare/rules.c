/* The rules, on made-up runs. */
#include "harness/timing/rounds.h"
#include "reports/compare/comparison.h"
#include "tests/harness/store/fixture.h"

#include <math.h>

TestSuite(rules, .init = enter_scratch_folder, .fini = remove_scratch_folder);

/* Every fault is an sdc, and is detected unless `missed` says otherwise. The sites "first" and
 * "second" take turns, and have shares of 0.25 and 0.75. */
static void store_faults(const char *path, fl_run *run, uint64_t mask, bool (*missed)(uint64_t)) {
    fl_error error;
    g_autoptr(fl_store) store = fl_store_open(path, &error);
    g_autoptr(fl_journal) journal = fl_journal_open(store, run, &error);
    g_autofree fl_trial *trials = g_new0(fl_trial, run->planned_trials);
    for (uint64_t i = 0; i < run->planned_trials; i++) {
        trials[i].fault = make_trial(i).fault;
        trials[i].fault.mask = mask;
        trials[i].fault.weight *= json_object_get(run->facts, "largest_weight") ? 1e-4 : 1;
        trials[i].cause = FL_CAUSE_WRONG_RESULT;
        trials[i].detected = !missed(i);
    }
    cr_assert(fl_journal_append(journal, trials, run->planned_trials, &error) &&
              fl_journal_finish(journal, &error));
}

static void store_campaign(const char *path, const char *options, uint64_t mask,
                           bool (*missed)(uint64_t)) {
    g_autoptr(fl_run) run = make_campaign(options);
    store_faults(path, run, mask, missed);
}

/* By importance, at a rate of 1e-4. */
static void store_model(const char *path, const char *options, bool (*missed)(uint64_t)) {
    g_autoptr(fl_run) run = make_campaign(options);
    g_free(run->workload);
    run->workload = g_strdup("model:toy");
    json_object_set_new(run->facts, "largest_weight", json_real(10));
    store_faults(path, run, 1, missed);
}

static void store_in(const char *path, fl_run *run) {
    fl_error error;
    g_autoptr(fl_store) store = fl_store_open(path, &error);
    cr_assert(fl_store_add(store, run, &error));
}

static fl_comparison *compare(const char *before, const char *after) {
    fl_comparison_request request = {{before, after}, .confidence = 0.99, .drift = NAN};
    for (fl_measure measure = 0; measure < FL_GRADED_MEASURES; measure++) {
        request.thresholds[measure] = fl_measure_rules[measure].threshold;
    }
    fl_error error;
    fl_comparison *comparison = fl_compare(&request, &error);
    cr_assert(comparison, "%s", error.message);
    return comparison;
}

/* The first row of this measure, without its strings. */
static fl_compared judged(const char *before, const char *after, fl_measure measure) {
    g_autoptr(fl_comparison) comparison = compare(before, after);
    for (guint i = 0; i < comparison->rows->len; i++) {
        if (g_array_index(comparison->rows, fl_compared, i).measure == measure) {
            return g_array_index(comparison->rows, fl_compared, i);
        }
    }
    cr_assert_fail("there is no row for %s", fl_measure_rules[measure].name);
    return (fl_compared){0};
}

static bool a_third(uint64_t trial) {
    return trial % 3 == 0;
}

static bool a_third_and_twenty_of_the_second_site(uint64_t trial) {
    return a_third(trial) || (trial < 120 && trial % 6 == 1);
}

static bool a_third_and_two(uint64_t trial) {
    return a_third(trial) || trial == 1 || trial == 7;
}

#define PROTECTED "protect=checksum trials=1200"

/* Twenty of a site's 600 trials, at a share of 0.75, are 2.5%. */
Test(rules, pairs_show_a_weighted_fall_that_two_rates_cannot) {
    store_campaign("base.h5", PROTECTED, 1, a_third);
    store_campaign("same faults.h5", PROTECTED, 1, a_third_and_twenty_of_the_second_site);
    store_campaign("other faults.h5", PROTECTED, 2, a_third_and_twenty_of_the_second_site);
    const fl_compared paired = judged("base.h5", "same faults.h5", FL_MEASURE_COVERAGE);
    cr_expect(paired.paired && paired.finding == FL_WORSE);
    cr_expect_float_eq(paired.change.value, -0.025, 1e-12);
    cr_expect_eq(judged("same faults.h5", "base.h5", FL_MEASURE_COVERAGE).finding, FL_BETTER);
    const fl_compared apart = judged("base.h5", "other faults.h5", FL_MEASURE_COVERAGE);
    cr_expect(!apart.paired && apart.finding == FL_INCONCLUSIVE);
    cr_expect_float_eq(apart.change.value, -0.025, 1e-12);
}

Test(rules, a_few_changed_trials_neither_fail_nor_pass) {
    store_campaign("base.h5", PROTECTED, 1, a_third);
    store_campaign("again.h5", PROTECTED, 1, a_third);
    store_campaign("new.h5", PROTECTED, 1, a_third_and_two);
    store_campaign("few.h5", "protect=checksum trials=4", 1, a_third);
    cr_expect_eq(judged("base.h5", "again.h5", FL_MEASURE_COVERAGE).finding, FL_SAME);
    cr_expect_eq(judged("base.h5", "few.h5", FL_MEASURE_COVERAGE).finding, FL_INCONCLUSIVE);
    cr_expect_eq(judged("base.h5", "new.h5", FL_MEASURE_COVERAGE).finding, FL_INCONCLUSIVE);
}

static bool two_thirds(uint64_t trial) {
    return !a_third(trial);
}

Test(rules, a_fall_in_coverage_of_rare_sdcs_is_worse_unless_the_seed_chose_other_images) {
    store_model("base.h5", PROTECTED, a_third);
    store_model("again.h5", PROTECTED, a_third);
    store_model("new.h5", PROTECTED, two_thirds);
    store_model("seed.h5", PROTECTED " seed=2", two_thirds);
    cr_expect_eq(judged("base.h5", "again.h5", FL_MEASURE_COVERAGE).finding, FL_SAME);
    cr_expect_eq(judged("base.h5", "new.h5", FL_MEASURE_COVERAGE).finding, FL_WORSE);
    cr_expect_eq(judged("base.h5", "seed.h5", FL_MEASURE_COVERAGE).finding, FL_INCONCLUSIVE);
}

Test(rules, a_regression_is_both_significant_and_large) {
    static const struct {
        fl_estimate change;
        fl_estimate strict;
        fl_finding expected;
    } cases[] = {
        {{0.10, 0.08, 0.12}, {0.10, 0.06, 0.14}, FL_WORSE},
        {{0.10, 0.02, 0.18}, {0.10, -0.01, 0.21}, FL_INCONCLUSIVE},
        {{0.03, 0.02, 0.04}, {0.03, 0.01, 0.05}, FL_SAME},
        {{0.04, 0.02, 0.06}, {0.04, 0.01, 0.07}, FL_INCONCLUSIVE},
        {{-0.10, -0.12, -0.08}, {-0.10, -0.14, -0.06}, FL_BETTER},
        {{NAN, -INFINITY, INFINITY}, {NAN, -INFINITY, INFINITY}, FL_INCONCLUSIVE},
    };
    g_autoptr(GArray) rows = fl_compared_rows_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fl_compared *row = fl_compared_add(rows, "a case", FL_MEASURE_TIME);
        row->change = cases[i].change;
        row->limit = 0.05;
        fl_compared_judge(row, cases[i].strict);
        cr_expect_eq(row->finding, cases[i].expected, "case %zu", i);
    }
}

/* Newcombe's worked example, 56/70 less 48/80, from their Wilson intervals at 95%. */
Test(rules, a_difference_has_the_published_bounds) {
    const fl_estimate difference = fl_difference((fl_estimate){0.6, 0.49045, 0.70038},
                                                 (fl_estimate){0.8, 0.69183, 0.87695}, 0);
    cr_expect_float_eq(difference.low, 0.0524, 1e-4);
    cr_expect_float_eq(difference.high, 0.3339, 1e-4);
}

/* From SciPy: trim_mean, winsorize and t.ppf on the logarithms, in Yuen's formula. */
Test(rules, two_wild_rounds_move_neither_a_ratio_nor_its_bounds) {
    json_auto_t *record = json_pack("{s:[ffffffffff]}", "time", 1.0, 1.01, 0.99, 1.02, 3.0, 0.98,
                                    1.03, 1.0, 0.2, 1.005);
    const fl_estimate ratio = fl_rounds_typical(record, "time", 0.99);
    cr_expect_float_eq(ratio.value, 1.0041235, 1e-6);
    cr_expect_float_eq(ratio.high, 1.0322477, 1e-6);
}

/* `count` cases, of which the first has rounds that average 8% slower, with t = 4.3 on 7 degrees:
 * one chance in 280, either way. */
static void store_timings(size_t count) {
    static const fl_pair pair = {1, NAN};
    g_autoptr(fl_run) before = make_run(FL_COMMAND_BENCH, "", (fl_shard){0, 1}, NULL, 0);
    g_autoptr(fl_run) after = make_run(FL_COMMAND_BENCH, "", (fl_shard){0, 1}, NULL, 0);
    json_t *records = json_array();
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("case %zu", i);
        fl_run_add_case(before, &(fl_case){.name = name}, &pair, 1);
        fl_run_add_case(after, &(fl_case){.name = name}, &pair, 1);
        json_t *ratios = json_array();
        for (int round = 0; round < 12; round++) {
            json_array_append_new(ratios,
                                  json_real(i ? 1 : 1.08 * exp(round % 2 ? 0.0387 : -0.0387)));
        }
        json_array_append_new(records, json_pack("{s:s, s:o}", "name", name, "time", ratios));
    }
    json_t *fact = json_deep_copy(before->provenance);
    json_object_set_new(fact, "cases", records);
    json_object_set_new(after->facts, FL_SIDE_BY_SIDE, fact);
    store_in("base.h5", before);
    store_in("new.h5", after);
}

Test(rules, significance_allows_for_the_number_of_rows) {
    store_timings(1);
    cr_expect_eq(judged("base.h5", "new.h5", FL_MEASURE_TIME).finding, FL_WORSE);
    store_timings(20);
    cr_expect_eq(judged("base.h5", "new.h5", FL_MEASURE_TIME).finding, FL_INCONCLUSIVE);
}

static void store_facts(const char *path, fl_command command, const char *facts) {
    g_autoptr(fl_run) run = make_run(command, "", (fl_shard){0, 1}, NULL, 0);
    json_auto_t *parsed = json_loads(facts, 0, NULL);
    cr_assert(parsed);
    fl_run_set_facts(run, parsed);
    run->passed = true;
    store_in(path, run);
}

#define ALARMS(count)                                                                              \
    "{\"false_alarms\": " #count                                                                   \
    ", \"tables\": {\"false-alarms\": {\"rows\": [[\"image\", 4], [\"crop\", 200]]}}}"

Test(rules, new_false_alarms_fail) {
    store_facts("none.h5", FL_COMMAND_VERIFY, ALARMS(0));
    store_facts("again.h5", FL_COMMAND_VERIFY, ALARMS(0));
    store_facts("many.h5", FL_COMMAND_VERIFY, ALARMS(40));
    cr_expect_eq(judged("none.h5", "again.h5", FL_MEASURE_FALSE_ALARMS).finding, FL_SAME);
    const fl_compared row = judged("none.h5", "many.h5", FL_MEASURE_FALSE_ALARMS);
    cr_expect(row.finding == FL_WORSE && row.after == 0.2);
}

#define ERRORS(success)                                                                            \
    "{\"errors\": {\"suite\": {\"success\": {\"value\": " #success                                 \
    "}, \"sdc\": {\"value\": 0.1}, \"interruption\": {\"value\": 0.1}}}}"

Test(rules, a_worse_predictor_fails) {
    store_facts("base.h5", FL_COMMAND_TRAIN, ERRORS(0.10));
    store_facts("near.h5", FL_COMMAND_TRAIN, ERRORS(0.11));
    store_facts("far.h5", FL_COMMAND_TRAIN, ERRORS(0.15));
    cr_expect_eq(judged("base.h5", "near.h5", FL_MEASURE_PREDICTOR_ERROR).finding, FL_SAME);
    cr_expect_eq(judged("base.h5", "far.h5", FL_MEASURE_PREDICTOR_ERROR).finding, FL_WORSE);
}

static void store_predictions(const char *path, double native, double traced) {
    for (int i = 0; i < 4; i++) {
        g_autoptr(fl_run) prediction = make_run(FL_COMMAND_PREDICT, "", (fl_shard){0, 1}, NULL, 0);
        g_autoptr(fl_run) campaign = make_campaign("");
        prediction->workload[0] = campaign->workload[0] = (char)('a' + i);
        json_object_set_new(prediction->facts, "trace_seconds", json_real(traced));
        json_object_set_new(campaign->facts, "native_seconds", json_real(native + 0.01 * i));
        store_in(path, prediction);
        store_in(path, campaign);
    }
}

Test(rules, the_predictors_time_is_counted_in_native_runs) {
    store_predictions("base.h5", 1, 5);
    store_predictions("slow machine.h5", 2, 10);
    store_predictions("slow trace.h5", 1.1, 11);
    cr_expect_eq(judged("base.h5", "slow machine.h5", FL_MEASURE_PREDICTOR_TIME).finding, FL_SAME);
    cr_expect_eq(judged("base.h5", "slow trace.h5", FL_MEASURE_PREDICTOR_TIME).finding, FL_WORSE);
}

Test(rules, another_device_never_passes) {
    store_facts("base.h5", FL_COMMAND_VERIFY, "{}");
    g_autoptr(fl_run) run = make_run(FL_COMMAND_VERIFY, "", (fl_shard){0, 1}, NULL, 0);
    json_object_set_new(run->provenance, "device", json_string("slide rule"));
    run->passed = true;
    store_in("new.h5", run);
    g_autoptr(fl_comparison) comparison = compare("base.h5", "new.h5");
    cr_expect_str_eq(fl_comparison_verdict(comparison), "inconclusive");
}
