/* The real program on the trained fixture: campaigns, plans and the built-in suite. */
#include "tests/cli/driver.h"

#include <signal.h>
#include <string.h>

#define MODEL "model:\"$FIXTURES/trained\" --images \"$FIXTURES/images\" --device cpu -j 1 "

static void enter_with_real_program(void) {
    enter_scratch();
    g_setenv("PROGRAM", FL_BINARY_DIR "/bin/faultline", true);
    g_setenv("FIXTURES", FL_SOURCE_DIR "/tests/fixtures", true);
}

TestSuite(models, .init = enter_with_real_program, .fini = leave_scratch);

static bool names_layer(json_t *plan, const char *name) {
    json_t *layers = member(plan, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        if (strcmp(text(json_array_get(layers, i), "name"), name) == 0) {
            return true;
        }
    }
    return false;
}

Test(models, a_plan_reaches_its_target_on_fresh_faults_with_fewer_layers) {
    g_free(output_of(0, "inject " MODEL "--protect checksum --bits 30 -n 6000"));
    json_auto_t *plan = json_of(0, "plan results.h5 --coverage 0.7");
    cr_expect(names_layer(plan, "head") && json_array_size(member(plan, "layers")) < 12);
    cr_expect_geq(number(plan, "evidence.coverage.low"), 0.7);

    json_auto_t *fresh =
        json_of(0, "inject " MODEL "--plan plan.json --bits 30 -n 6000 --seed 2 -o fresh.h5");
    cr_expect(number(fresh, "coverage.value") > 0.7 && number(fresh, "coverage.value") < 1);
    json_auto_t *clean = json_of(0, "verify " MODEL "--plan plan.json -o fresh.h5");
    cr_expect_eq(number(clean, "false_alarms"), 0);

    expect_message(2, "verify " MODEL "--plan plan.json --dtype fp16",
                   "the plan is for --dtype fp32");
    expect_message(2,
                   "verify model:\"$FIXTURES/deit-distilled\" --images \"$FIXTURES/images\" "
                   "--device cpu --plan plan.json",
                   "other weights");
    expect_message(2, "plan results.h5 -o results.h5 --coverage 0.5", "is a results file");
    json_auto_t *twins =
        json_of(0, "plan results.h5 --coverage 0.7 --protect duplicate --rank loss");
    cr_expect_gt(number(twins, "evidence.memory"), 10 * number(plan, "evidence.memory"));
}

Test(models, too_few_trials_give_no_plan_but_a_number_that_would_do) {
    g_free(output_of(0, "inject " MODEL "--protect checksum --bits 0 -n 280"));
    expect_message(3, "plan results.h5 --coverage 0.5", "needs at least -n");
    g_free(output_of(0, "inject " MODEL "--protect checksum --bits 30 -n 1400"));
    expect_message(3, "plan results.h5 --coverage 0.999", "needs about -n");
    cr_expect_not(g_file_test("plan.json", G_FILE_TEST_EXISTS));
}

Test(models, alarms_are_listed_by_image_and_a_false_one_is_not_called_transient) {
    g_free(output_of(0, "inject " MODEL "--protect checksum --bits 30 -n 1400"));
    json_auto_t *plan = json_of(0, "plan results.h5 --coverage 0.3");
    json_t *layers = member(plan, "layers");
    json_object_set_new(json_array_get(layers, json_array_size(layers) - 1), "centre",
                        json_real(1));
    json_dump_file(plan, "plan.json", 0);
    json_auto_t *verdict = json_of(0, "verify " MODEL "--plan plan.json");
    cr_expect_eq(number(verdict, "false_alarms"), 120);
    g_autofree char *alarms = output_of(0, "report results.h5 --table alarms --format csv");
    cr_expect(strstr(alarms, "119.png,0,head,again") && !strstr(alarms, "transient"), "%s", alarms);
}

Test(models, a_killed_campaign_resumes_to_the_trials_of_an_unbroken_one) {
    g_free(output_of(0, "inject " MODEL "--range profiled -n 20000 -o whole.h5"));
    background first = start("exec \"$PROGRAM\" inject " MODEL "--range profiled -n 20000");
    g_free(await_message(&first, "Fault-free"));
    g_usleep(100000);
    kill(first.pid, SIGKILL);
    await_end(&first);
    g_free(output_of(0, "inject " MODEL "--range profiled -n 20000"));
    g_autofree char *whole = trials_of("whole.h5");
    g_autofree char *resumed = trials_of("results.h5");
    cr_expect(strcmp(whole, resumed) == 0);
    g_free(output_of(0, "replay results.h5 12345"));
}

#define PRECISE "inject " MODEL "--range profiled --relative-half-width 0.15 "

Test(models, stopping_at_a_precision_gives_the_same_trials_after_a_kill_and_on_more_cores) {
    json_auto_t *whole = json_of(0, PRECISE "-o whole.h5");
    const double rate = number(whole, "rates.sdc.value");
    cr_expect(json_is_true(member(whole, "precision_reached")));
    cr_expect(number(whole, "rates.sdc.high") <= 1.15 * rate && rate < 1e-3);
    cr_expect(number(whole, "trials") > 4000 && (int)number(whole, "trials") % 14 == 0);
    cr_expect_str_eq(text(whole, "sampling"), "importance");

    background first = start("exec \"$PROGRAM\" " PRECISE);
    g_free(await_message(&first, "Fault-free"));
    g_usleep(150000);
    kill(first.pid, SIGKILL);
    await_end(&first);
    g_free(output_of(0, PRECISE "-j 2"));
    g_autofree char *unbroken = trials_of("whole.h5");
    g_autofree char *resumed = trials_of("results.h5");
    cr_expect(strcmp(unbroken, resumed) == 0);
}

Test(models, a_precision_out_of_reach_is_reported_and_a_shard_cannot_ask_for_one) {
    json_auto_t *result = json_of(0, PRECISE "--bits 0 --max-trials 280");
    cr_expect(json_is_false(member(result, "precision_reached")));
    cr_expect(number(result, "trials") == 280 && number(result, "rates.sdc.high") > 0.1);
    g_autofree char *layers = output_of(0, "report results.h5 --table layers --format csv");
    cr_expect(strstr(layers, "unresolved") && !strstr(layers, "yes"));
    expect_message(2, PRECISE "--shard 0/2", "a shard cannot tell");
}

Test(models, the_alberta_suite_shows_false_alarms_for_the_papers_thresholds_and_none_for_ours) {
    json_auto_t *suite = json_of(0, "run alberta --workload " MODEL "-n 280 --seconds 0.05");
    cr_expect_gt(number(suite, "entries.3.false_alarms"), 0);
    cr_expect_eq(number(suite, "entries.4.false_alarms"), 0);
    const char *const tables[] = {"model",  "layers",     "tokens",
                                  "curves", "thresholds", "discrepancies"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *arguments = g_strconcat("report results.h5 --table ", tables[i], NULL);
        json_auto_t *report = json_of(0, arguments);
        cr_expect_gt(json_array_size(member(report, "tables.0.rows")), 0, "%s", tables[i]);
    }
}
