#include "tests/reports/shown.h"

#include <string.h>

TestSuite(report, .init = enter_scratch_folder, .fini = remove_scratch_folder);

static json_t *json_of(const fl_run *run) {
    fl_error error;
    g_autoptr(fl_results) results = open_results();
    g_autoptr(fl_run) read = fl_results_load(results, run->id, &error);
    return fl_report_json(results, read, 0, &error);
}

Test(report, a_campaign_shows_its_sites_rates_caption_and_notes) {
    g_autoptr(fl_run) run = make_campaign("trials=1000 protect=checksum confidence=0.95");
    set_facts(run, "{'notes': ['Made up.'], 'criterion': 'same top class'}");
    store_trials(run, 1000);
    expect_in(NULL, NULL,
              "Run 1 on abacus, fp32, protected by checksum. 1000 trials; fault model bit");
    expect_in(NULL, NULL,
              "Criterion: same top class. Intervals at 95% confidence.\nNote: Made up.");
    /* 100 of 500, by Clopper and Pearson: 16.58% to 23.78%. */
    expect_in(NULL, NULL,
              "second 75.0% 500 100 20.0% [16.5, 23.8] 15.0% [12.4, 17.9] 1 < 3.7% 100");
    expect_in(NULL, NULL, "protected coverage 100 200 25% [");
    expect_in(NULL, NULL, "protected missed 100 200 75% [");
    expect_in(NULL, NULL, "unprotected interruption 0 1000 < 0.56%");
    expect_in("bits", "csv", "\n15,62,13,0.2096774193548");
}

Test(report, trials_are_exported_in_order_with_the_workloads_columns) {
    g_autoptr(fl_run) run = make_campaign("trials=2");
    store_trials(run, 2);
    g_autofree char *text = report("trials", "csv");
    cr_assert_str_eq(text,
                     "trial,site,bit,weight,outcome,cause,position,mask,before,after,detected,"
                     "protected_outcome,protected_cause,image,loss,pattern\n"
                     "0,first,0,0.5,sdc,wrong_result,0,0x1,0x0,0x1,true,"
                     "success,identical,0,0,0xffffffffffffffff\n"
                     "1,second,1,1.5,success,tolerated,1,0x2,0x7,0x5,false,"
                     "success,tolerated,-1,0.25,0xfffffffffffffffe\n");
}

Test(report, trials_keep_their_types_in_json) {
    g_autoptr(fl_run) run = make_campaign("trials=2");
    store_trials(run, 2);
    g_autofree char *text = report("trials", "json");
    json_auto_t *parsed = json_loads(text, 0, NULL);
    json_auto_t *expected = json_pack(
        "{s:i, s:s, s:i, s:f, s:s, s:s, s:i, s:s, s:s, s:s, s:b, s:s, s:s, s:i, s:f, s:s}", "trial",
        0, "site", "first", "bit", 0, "weight", 0.5, "outcome", "sdc", "cause", "wrong_result",
        "position", 0, "mask", "0x1", "before", "0x0", "after", "0x1", "detected", true,
        "protected_outcome", "success", "protected_cause", "identical", "image", 0, "loss", 0.0,
        "pattern", "0xffffffffffffffff");
    json_t *first = NULL;
    cr_assert_eq(json_unpack(parsed, "{s:[{s:[o{}!]}]}", "tables", "rows", &first), 0, "%s", text);
    cr_expect(json_equal(first, expected), "%s", text);
}

Test(report, an_unfinished_sample_by_importance_leaves_its_rates_open) {
    g_autoptr(fl_run) run = make_campaign("trials=4000");
    set_facts(run, "{'largest_weight': 10}");
    store_trials(run, 1000);
    expect_in("rates", NULL, "No trial speaks for 75.0% of the faults");
    expect_in("findings", NULL, "20% [4, 82] of faults");
}

Test(report, an_unfinished_run_says_so) {
    g_autoptr(fl_run) run = make_campaign("trials=10");
    store_trials(run, 1);
    expect_in(NULL, NULL, "UNFINISHED, with 1 of 10 trials");
    expect_in(NULL, NULL, "No trial speaks for 75.0% of the faults");
    expect_in("runs", "csv", ",inject,toy,fp32,none,unfinished,1,10,");
}

Test(report, of_many_sites_the_terminal_shows_the_worst_and_csv_all) {
    fl_site sites[500];
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        sites[i] = (fl_site){i == 1 ? "worst" : "line", 1, i == 1 ? 2 : 1, FL_FP32, 0};
    }
    g_autoptr(fl_run) run = make_run(FL_COMMAND_INJECT, "trials=10", (fl_shard){0, 1}, sites, 500);
    store_trials(run, 10);
    expect_in("sites", NULL, "rank\n worst ");
    expect_in("sites", NULL, "The first 36 of 500 rows");
    g_autofree char *text = report("sites", "csv");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    cr_assert_eq(g_strv_length(lines), 502);
}

Test(report, a_workloads_table_renders_and_its_text_stays_text) {
    g_autoptr(fl_run) run = make_run(FL_COMMAND_VERIFY, "", (fl_shard){0, 1}, NULL, 0);
    set_facts(run,
              "{'images': 250, 'tables': {'hidden': {'columns': ['x'], 'rows': [[1]]}, 'own': {"
              "'title': 'Own', 'show': true, 'columns': ['=name', 'rate'], "
              "'formats': ['', 'percent'], 'rows': [['=1+1', 1], [' @a,\\'b\\'', null], "
              "['\\u001b[2J', {'value': 0.5, 'low': 0.25, 'high': 0.75}], [-2]]}}}");
    store_run(run);
    g_autofree char *csv = report("own", "csv");
    cr_assert_str_eq(
        csv, "'=name,rate,rate_low,rate_high,confidence,notes\n"
             "'=1+1,1,,,0.99,\"Own: toy. Run 1 on abacus, fp32. Intervals at 99% confidence.\"\n"
             "\"' @a,\"\"b\"\"\",,,,0.99,\n\\x1b[2J,0.5,0.25,0.75,0.99,\n-2,,,,0.99,\n");
    expect_in(NULL, NULL, "verdict FAILED\n images 250\n\nOwn: toy");
    expect_in(NULL, NULL, "=1+1 100%\n");
    expect_in(NULL, NULL, "\\x1b[2J 50% [25, 75]\n");
    g_autofree char *text = report(NULL, "json");
    json_auto_t *parsed = json_loads(text, 0, NULL);
    const char *name = NULL;
    cr_assert_eq(json_unpack(parsed, "{s:[{}, {s:[{s:s}]}!]}", "tables", "rows", "=name", &name),
                 0);
    cr_assert_str_eq(name, "=1+1");

    fl_error error;
    cr_assert_not(write_report("rates", NULL, stdout, &error));
    cr_assert(strstr(error.message, "choose from facts, hidden, own, findings, runs"), "%s",
              error.message);
}

Test(report, a_suites_tables_share_one_csv_header_and_name_their_runs) {
    for (uint64_t entry = 0; entry < 2; entry++) {
        g_autoptr(fl_run) run = make_run(FL_COMMAND_VERIFY, "", (fl_shard){0, 1}, NULL, 0);
        fl_run_set_suite(run, "night", "one", entry);
        run->passed = entry == 0;
        store_run(run);
    }
    g_autofree char *text = report("facts", "csv");
    cr_assert(g_regex_match_simple(
                  "^run,fact,value,value_low,value_high,confidence,notes\n"
                  "1,verdict,passed,,,0.99,.*Run 1.*\n2,verdict,FAILED,,,0.99,.*Run 2.*\n$",
                  text, 0, 0),
              "%s", text);
}

Test(report, a_failed_write_is_an_error) {
    fl_error error;
    char room[16];
    g_autoptr(fl_run) run = make_campaign("trials=2");
    store_trials(run, 2);
    FILE *stream = fmemopen(room, sizeof room, "w");
    cr_assert_not(write_report(NULL, NULL, stream, &error));
    cr_assert_eq(error.status, FL_CANNOT_RUN);
    fclose(stream);
}

Test(report, a_campaigns_json_has_the_promised_fields) {
    g_autoptr(fl_run) run = make_campaign("trials=5 protect=checksum");
    set_facts(run, "{'accuracy': 0.5, 'trials': 'not these'}");
    store_trials(run, 5);
    json_auto_t *object = json_of(run);
    const char *texts[4];
    double numbers[4];
    int trials[2];
    json_error_t problem;
    cr_assert_eq(json_unpack_ex(object, &problem, 0,
                                "{s:s, s:s, s:s, s:F, s:F, s:i, s:{s:{}, s:{s:F}, s:{}}, s:{s:F}, "
                                "s:[{}, {s:s, s:i, s:{}, s:{s:n}}]}",
                                "workload", &texts[0], "device", &texts[1], "sampling", &texts[2],
                                "seconds", &numbers[0], "accuracy", &numbers[1], "trials",
                                &trials[0], "rates", "success", "sdc", "value", &numbers[2],
                                "interruption", "coverage", "value", &numbers[3], "sites", "name",
                                &texts[3], "trials", &trials[1], "rates", "coverage", "value"),
                 0, "%s", problem.text);
    cr_assert_str_eq(texts[2], "uniform");
    cr_assert_str_eq(texts[3], "second");
    cr_assert(trials[0] == 5 && trials[1] == 2 && numbers[1] == 0.5 && numbers[3] == 1);
    cr_assert_float_eq(numbers[2], 0.25 / 3, 1e-12);
}

Test(report, timings_show_speed_and_overhead_beside_protections_costs) {
    fl_pair pairs[9];
    for (int i = 0; i < 9; i++) {
        pairs[i] = (fl_pair){0.001 * (i + 1), 0.001 * (i + 1) * (1.01 + 0.01 * i)};
    }
    g_autoptr(fl_run) run =
        make_run(FL_COMMAND_BENCH, "protect=checksum", (fl_shard){0, 1}, NULL, 0);
    fl_run_add_case(run, &(fl_case){"square", 9e7, 1000, 9e5, 5}, pairs, 9);
    store_run(run);
    expect_in(NULL, NULL, "square 9 5.0 ms [1.0, 9.0] 18 GFLOP/s [10, 90]");
    expect_in(NULL, NULL, "] 1.00% 0.500%\n");
    json_auto_t *object = json_of(run);
    const char *name = NULL;
    double seconds = 0;
    double overhead = 0;
    cr_assert_eq(json_unpack(object, "{s:[{s:s, s:{s:F}, s:{s:F}}]}", "results", "workload", &name,
                             "seconds", "value", &seconds, "overhead", "value", &overhead),
                 0);
    cr_assert_float_eq(seconds, 0.005, 1e-12);
    cr_assert_float_eq(overhead, 0.05, 1e-12);
}
