/* Findings, tables over several runs, trends, and the choice of figures and formats. */
#include "tests/reports/shown.h"

#include <string.h>

TestSuite(overview, .init = enter_scratch_folder, .fini = remove_scratch_folder);

static void store_campaign(const char *options, const char *night, uint64_t entry) {
    g_autoptr(fl_run) run = make_campaign(options);
    if (night) {
        fl_run_set_suite(run, "nightly", night, entry);
        json_object_set_new(run->provenance, "time", json_string(night));
    }
    store_trials(run, run->planned_trials);
}

/* Protection takes `ratio` times as long, in every pair. */
static void store_bench(const char *options, double ratio) {
    fl_pair pairs[20];
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        pairs[i] = (fl_pair){1, ratio};
    }
    g_autoptr(fl_run) run = make_run(FL_COMMAND_BENCH, options, (fl_shard){0, 1}, NULL, 0);
    fl_run_add_case(run, &(fl_case){"toy", 0, 0, 0, 0}, pairs, G_N_ELEMENTS(pairs));
    store_run(run);
}

static void expect_refusal(const char *table, const char *format, const char *words) {
    fl_error error;
    cr_assert_not(write_report(table, format, stdout, &error));
    cr_expect_eq(error.status, FL_BAD_INPUT);
    cr_expect(strstr(error.message, words), "%s", error.message);
}

/* Every fifth trial is an SDC at both sites. Only those at the first, with a quarter of the weight,
 * are detected. */
Test(overview, findings_give_weighted_rates_beside_plain_counts) {
    store_campaign("trials=1000 protect=checksum", NULL, 0);
    expect_in("findings", NULL, "In toy, 20.0% [");
    expect_in("findings", NULL, "end in silent data corruption: 200 SDCs in 1,000 trials.");
    expect_in("findings", NULL, "(checksum) missed 100 of 200 SDCs, and its coverage is 25% [");
    g_autofree char *text = report("findings", NULL);
    cr_expect_null(strstr(text, "more harm"), "no site or bit stands out in\n%s", text);
}

Test(overview, findings_start_with_an_unfinished_run_and_name_what_limits_the_faults) {
    g_autoptr(fl_run) run = make_campaign("trials=10 bits=0-9");
    store_trials(run, 4);
    expect_in("findings", "csv", "finding\n\"Run unfinished-");
    expect_in("findings", NULL, "is UNFINISHED, with 4 of 10 trials.");
    expect_in("findings", NULL, "of faults (bits 0-9) end");
    expect_in(NULL, "junit", "errors=\"1\"");
}

Test(overview, random_weights_are_labelled_in_findings_tables_and_figures) {
    g_autoptr(fl_run) run = make_campaign("trials=20");
    g_free(run->workload);
    run->workload = g_strdup("model:synthetic/toy");
    store_trials(run, 20);
    expect_in("findings", NULL, "In synthetic/toy, with random weights,");
    expect_in("outcomes", "latex", "have random weights");
    expect_in("figure bits", NULL, ">synthetic/toy (random weights)</text>");
}

Test(overview, coverage_is_paired_only_with_a_timing_of_the_same_options) {
    store_bench("protect=checksum", 1.5);
    store_bench("protect=checksum seed=2", 1.25);
    store_bench("protect=duplicate", 2);
    store_bench("protect=checksum dtype=fp16", 3);
    store_campaign("trials=100 protect=checksum", NULL, 0);
    expect_in("coverage", "csv", ",0.25,0.25,0.25,2,0.99,");
    store_campaign("trials=100 protect=checksum dtype=bf16", NULL, 0);
    expect_in("coverage", "csv", ",,,,,0.99,");
}

Test(overview, a_trend_follows_one_experiment_in_the_order_of_its_nights) {
    store_campaign("trials=10 seed=2", "2027-01-02", 0);
    store_campaign("trials=10 dtype=fp16", "2027-01-02", 1);
    store_campaign("trials=20 seed=3", "2027-01-01", 0);
    store_campaign("trials=10 seed=4", "2027-01-03", 0);
    g_autofree char *text = report("trends", "csv");
    cr_expect(g_regex_match_simple("^.*\ntoy,2027-01-01,,3,.*\ntoy,2027-01-02,,1,.*\n"
                                   "toy,2027-01-03,,4,.*\n$",
                                   text, 0, 0),
              "%s", text);
    expect_in("figure trends:sdc_rate", NULL, ">01-02</text>");
    expect_in(NULL, "html", "Trends in SDC rate");
    expect_refusal("figure trends:seconds", NULL, "no figure 'trends:seconds'");
}

Test(overview, a_heat_map_has_each_sites_rate_at_each_bit) {
    /* Bit 5 is flipped in trials 5, 21, 37, 53 and 69, all at the second site; 5 is an SDC. */
    store_campaign("trials=80", NULL, 0);
    expect_in("site-bits", "csv", "\nsecond,5,5,1,0.2,");
    expect_in("figure heat-map", NULL, "<title>second, bit 5; 20% [");
}

Test(overview, a_request_that_cannot_be_met_says_what_can) {
    store_campaign("trials=10", NULL, 0);
    expect_refusal("figure detection", NULL, "choose from outcomes, sites, bits, heat-map, or");
    expect_refusal("figure ", NULL, "there is no figure");
    expect_refusal("figure bits", "csv", "svg or html");
    expect_refusal("trends", NULL, "there is no table 'trends'");
    expect_refusal(NULL, "svg", "give --figure");
    expect_refusal("rates", "junit", "holds no tables");
    expect_refusal(NULL, "pdf", "is not one of");
}

Test(overview, a_files_ending_names_its_format) {
    cr_expect_str_eq(fl_format_of_path("a.b/Table 1.TEX"), "latex");
    cr_expect_str_eq(fl_format_of_path("report.html"), "html");
    cr_expect_null(fl_format_of_path("a.html/report"));
}

Test(overview, a_failed_verdict_leads_a_suites_findings_and_fails_in_junit) {
    store_campaign("trials=10", "night", 0);
    for (uint64_t entry = 1; entry < 3; entry++) {
        g_autoptr(fl_run) run = make_run(entry == 1 ? FL_COMMAND_VERIFY : FL_COMMAND_QUALIFY, "",
                                         (fl_shard){0, 1}, NULL, 0);
        fl_run_set_suite(run, "nightly", "night", entry);
        store_run(run);
    }
    expect_in(
        "findings", NULL,
        "finding\n With no fault, toy FAILED its verification.\n In run 3, abacus did NOT pass");
    expect_in(NULL, "junit", "tests=\"3\" failures=\"2\"");
}

Test(overview, counts_of_a_sample_by_importance_are_never_left_to_read_as_rates) {
    store_campaign("trials=100 protect=checksum", "night", 0);
    g_autoptr(fl_run) run = make_campaign("trials=100 protect=checksum dtype=fp16");
    fl_run_set_suite(run, "nightly", "night", 1);
    set_facts(run, "{'largest_weight': 10}");
    store_trials(run, 100);
    expect_in("findings", NULL, "missed 20 of 40 SDCs; that ratio is no rate");
    expect_in("outcomes", NULL, "In toy, fp16, faults were drawn by importance");
    expect_in("coverage", NULL, "In toy, fp16, faults were drawn by importance");
    expect_in("site-bits", NULL, "their ratio is no rate");
}

Test(overview, captions_tell_permanent_faults_from_transient_ones) {
    g_autoptr(fl_run) run = make_campaign("trials=10");
    json_object_set_new(run->options, "fault-duration", json_string("permanent"));
    store_trials(run, 10);
    expect_in("rates", NULL, "fault model bit (permanent), in output");
    expect_in("outcomes", NULL, "Fault model bit (permanent), in output");
}

Test(overview, a_suite_that_broke_off_between_entries_is_an_error_in_junit) {
    store_campaign("trials=10", "night", 0);
    expect_in(NULL, "junit", "errors=\"0\"");
    g_autoptr(fl_store) store = open_store();
    char invocation[FL_UUID_SIZE];
    fl_error error;
    cr_assert(fl_store_begin_suite(store, "nightly", invocation, &error));
    expect_in(NULL, "junit", "errors=\"1\"");
}
