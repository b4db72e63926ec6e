/* Version 1, as Faultline 0.1.0 wrote it. Every later version must read these files, so they are
 * never made again. The expected values were read from them with h5py and Python's struct. */
#include "harness/store/results.h"
#include "harness/summary.h"

#include <criterion/criterion.h>

static fl_results *open_sample(void) {
    fl_error error;
    fl_results *results =
        fl_results_open(FL_SOURCE_DIR "/tests/fixtures/format-1/results.h5", &error);
    cr_assert(results, "%s", error.message);
    return results;
}

static fl_run *load(fl_results *results, const char *id) {
    fl_error error;
    fl_run *run = fl_results_load(results, id, &error);
    cr_assert(run, "%s", error.message);
    return run;
}

static fl_trial trial_of(fl_results *results, const fl_run *run, uint64_t number) {
    fl_error error;
    fl_trial trial;
    cr_assert(fl_results_trial(results, run, number, &trial, &error), "%s", error.message);
    return trial;
}

/* A member by its path, as in "rates/sdc/value". */
static const json_t *fact(const fl_run *run, const char *path) {
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    const json_t *value = run->facts;
    for (char **name = names; *name; name++) {
        value = json_is_array(value) ? json_array_get(value, 0) : json_object_get(value, *name);
    }
    cr_assert(value, "there is no %s", path);
    return value;
}

Test(format, every_kind_of_run_opens_with_its_trials) {
    static const struct {
        const char *id;
        const char *command;
        const char *workload;
        uint64_t trials;
        uint64_t sdcs;
        double rate;
    } runs[] = {
        {"1", "verify", "gemm:8x16x16", 0, 0, 0},
        {"2", "inject", "gemm:8x16x16", 40, 30, 0.75},
        {"3", "bench", "gemm:8x16x16", 0, 0, 0},
        {"4", "inject", "gemm:8x16x16", 40, 30, 0.75}, /* merged */
        {"5", "inject", "gemm:8x16x16", 20, 16, 0.8},  /* a shard */
        {"6", "predict", "stencil", 0, 0, 0},
        {"7", "inject", "stencil", 100, 9, 0.09}, /* instructions */
        {"8", "train", "predictor", 0, 0, 0},
        {"9", "inject", "model:synthetic/deit-tiny", 30, 13, 0.05109070751279695}, /* importance */
        {"10", "qualify", "qualification", 0, 0, 0},
        {"unfinished-cac1f224", "inject", "gemm:8x16x16", 20, 14, 0.7},
    };
    g_autoptr(fl_results) results = open_sample();
    cr_assert_eq(fl_results_count(results), G_N_ELEMENTS(runs));
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        fl_error error;
        g_autoptr(fl_run) run = load(results, runs[i].id);
        g_autoptr(fl_summary) summary = fl_summary_read(results, run, 0.99, &error);
        cr_assert(summary, "%s", error.message);
        const fl_rate sdc = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC);
        cr_expect_str_eq(fl_run_command_name(run), runs[i].command);
        cr_expect_str_eq(run->workload, runs[i].workload);
        cr_expect(run->trial_count == runs[i].trials && sdc.events == runs[i].sdcs, "run %s",
                  run->id);
        cr_expect(runs[i].trials == 0 || ABS(sdc.estimate.value - runs[i].rate) < 1e-12, "run %s",
                  run->id);
    }
}

Test(format, a_campaign_keeps_its_description_and_columns) {
    g_autoptr(fl_results) results = open_sample();
    g_autoptr(fl_run) run = load(results, "2");
    cr_expect_str_eq(run->uuid, "c78189aa-ed73-41cb-bbf8-398ddd3c1f25");
    cr_expect(g_str_equal(run->suite, "suite.yaml") && run->suite_entry == 1);
    cr_expect(fl_run_is_protected(run) && g_str_equal(fl_run_device(run), "cpu (AMD EPYC)"));
    cr_expect(g_str_equal(run->sites[0].name, "8x16x16") && run->sites[0].population == 128);
    const fl_trial last = trial_of(results, run, 39);
    cr_expect(last.fault.position == 9 && last.fault.bit == 10 && last.fault.mask == 1024);
    cr_expect(last.before == 3198145908 && last.after == 3198144884 && last.detected);
    cr_expect(last.cause == FL_CAUSE_WRONG_RESULT && last.protected_cause == FL_CAUSE_IDENTICAL);
    cr_expect_eq(last.cells[1].integer, 9);
    cr_expect_float_eq(last.cells[3].real, 6.81437671, 1e-8);

    g_autoptr(fl_run) shard = load(results, "5");
    cr_expect(shard->shard.index == 1 && shard->shard.count == 2 && shard->planned_trials == 40);
    g_autoptr(fl_run) program = load(results, "7");
    cr_expect_eq(trial_of(results, program, 99).cause, FL_CAUSE_CRASH);
}

Test(format, timings_and_facts_keep_their_values) {
    g_autoptr(fl_results) results = open_sample();
    g_autoptr(fl_run) verify = load(results, "1");
    g_autoptr(fl_run) bench = load(results, "3");
    g_autoptr(fl_run) predict = load(results, "6");
    g_autoptr(fl_run) train = load(results, "8");
    g_autoptr(fl_run) qualify = load(results, "10");
    cr_expect(verify->passed);
    cr_assert(bench->case_count == 1 && bench->cases[0].pair_count == 8);
    cr_expect(bench->cases[0].costs.operations == 4096 &&
              bench->cases[0].costs.protection_bytes == 208);
    cr_expect_eq(bench->cases[0].pairs[7].protected, 2.8629453137085648e-06);
    cr_expect_eq(json_real_value(fact(bench, "side_by_side/cases/0/time/0")), 0.8296245805077165);
    cr_expect_eq(json_real_value(fact(predict, "rates/sdc/value")), 0.2010659565089487);
    cr_expect_eq(json_real_value(fact(train, "errors/results.h5/sdc/value")), 0.11106603246288024);
    cr_expect_str_eq(json_string_value(fact(qualify, "verdict")), "inconclusive");
}

/* The sample ends in the middle of its twenty-first record. */
Test(format, a_journal_is_read_up_to_its_torn_record) {
    g_autoptr(fl_results) results = open_sample();
    g_autoptr(fl_run) run = load(results, "unfinished-cac1f224");
    cr_expect(!run->finished && run->planned_trials == 1000000000);
    const fl_trial last = trial_of(results, run, 19);
    cr_expect(last.fault.position == 118 && last.fault.bit == 2 && last.fault.weight == 1);
    cr_expect(last.before == 3214410897 && last.after == 3214410901);
    cr_expect(last.cause == FL_CAUSE_TOLERATED && !last.detected);
}
