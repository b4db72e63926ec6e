#include "tests/cli/driver.h"

#include <sys/stat.h>
#include <unistd.h>

SCRATCH_SUITE(commands);

Test(commands, an_exhaustive_campaign_gives_the_rates_derived_on_paper) {
    json_auto_t *result = json_of(0, "inject toy --exhaustive --protect checksum --device cpu");
    cr_expect_eq(number(result, "trials"), (100 + 28) * 8);
    cr_expect_float_eq(number(result, "rates.sdc.value"), 0.25, 1e-12);
    cr_expect_float_eq(number(result, "coverage.value"), 0.5, 1e-12);
    cr_expect_str_eq(text(result, "device"), "cpu");
    cr_expect_gt(number(result, "setup_seconds"), 0);
    cr_expect_float_eq(number(result, "seconds"),
                       number(result, "setup_seconds") + number(result, "trial_seconds"), 1e-9);
}

Test(commands, a_failed_verification_is_stored_and_exits_1) {
    json_auto_t *good = json_of(0, "verify toy");
    json_auto_t *bad = json_of(1, "verify toy --mischief fail");
    cr_expect(json_is_true(member(good, "passed")));
    cr_expect(json_is_false(member(bad, "passed")));
    g_free(output_of(0, "report results.h5 --run 2"));
}

Test(commands, bench_gives_the_time_and_overhead_that_the_workload_reports) {
    g_setenv("BENCHMARK_FILTER", "nothing", true);
    g_setenv("BENCHMARK_ENABLE_RANDOM_INTERLEAVING", "true", true);
    json_auto_t *result = json_of(0, "bench toy --protect checksum --seconds 0.001");
    cr_expect_float_eq(number(result, "results.0.seconds.value"), 1e-3, 1e-12);
    cr_expect_float_eq(number(result, "results.0.overhead.low"), 0.25, 1e-9);
    cr_expect_float_eq(number(result, "results.0.overhead.high"), 0.25, 1e-9);
    expect_message(3, "bench toy --mischief fail", "the toy's timer broke");
}

Test(commands, wrong_usage_is_named_and_exits_2) {
    expect_message(2, "injet toy", "no command 'injet'");
    expect_message(2, "inject", "WORKLOAD");
    expect_message(2, "inject toy toy", "too many");
    expect_message(2, "inject nothing", "no workload 'nothing'");
    expect_message(2, "inject toy --colour", "--colour");
    expect_message(2, "verify toy --bits 3", "--bits");
    expect_message(2, "inject toy -n many", "bad value 'many' for --trials");
    expect_message(2, "inject toy -n 5 --exhaustive", "only one of");
    expect_message(2, "inject toy --shard 2/2", "--shard");
    expect_message(2, "inject toy --device gpu", "--device");
    expect_message(2, "inject toy --sites middle", "no site matches 'middle'");
    expect_message(2, "inject toy --data missing", "cannot read");
    expect_message(2, "inject fragile --device cuda", "CPU only");
    cr_expect_not(g_file_test("results.h5", G_FILE_TEST_EXISTS));
}

Test(commands, help_shows_the_options_of_the_command_and_of_its_workloads) {
    g_autofree char *help = output_of(0, "inject --help");
    cr_expect(strstr(help, "--half-width") && strstr(help, "--mischief"));
    cr_expect_null(strstr(help, "--pairs"));
}

Test(commands, list_names_workloads_suites_and_the_cpu) {
    json_auto_t *offer = json_of(0, "list");
    cr_expect_str_eq(text(offer, "workloads.1.name"), "fragile");
    cr_expect_gt(json_array_size(member(offer, "suites")), 0);
    cr_expect_str_eq(text(offer, "devices.0.id"), "cpu");
}

Test(commands, control_characters_do_not_reach_the_terminal) {
    expect_message(2, "inject 'a\033[2Jb'", "no workload 'a\\");
}

Test(commands, replay_works_from_another_folder_until_an_input_changes) {
    write_file("first/input", "one");
    write_file("second/input", "another");
    cr_assert_eq(chdir("first"), 0);
    g_free(output_of(0, "inject toy --data input -n 50"));
    g_free(output_of(0, "inject -n 50 -- input --not-ours"));
    cr_assert_eq(chdir("../second"), 0);
    json_auto_t *by_option = json_of(0, "replay ../first/results.h5 17 --run 1");
    json_auto_t *by_argument = json_of(0, "replay ../first/results.h5 17");
    cr_expect(json_is_true(member(by_option, "reproduced")));
    cr_expect(json_is_true(member(by_argument, "reproduced")));
    g_autofree char *sentence = g_strdup_printf("Bit %g flipped.", number(by_option, "stored.bit"));
    cr_expect_str_eq(text(by_option, "explanation.0"), sentence);
    expect_message(2, "replay ../first/results.h5 50", "50");
    write_file("../first/input", "two");
    expect_message(2, "replay ../first/results.h5 17", "changed since the run: data");
}

Test(commands, a_replay_that_differs_says_so_and_exits_1) {
    g_free(output_of(0, "inject toy -n 20 --mischief drift"));
    g_autofree char *output = output_of(1, "replay results.h5 7");
    cr_expect(strstr(output, "but stored as") && strstr(output, "did NOT reproduce"));
}

Test(commands, a_report_destroys_neither_results_nor_an_earlier_report) {
    g_free(output_of(0, "inject toy -n 20"));
    expect_message(2, "report results.h5 -o results.h5", "results file");
    g_free(output_of(0, "report results.h5 --table trials --format csv -o trials.csv"));
    expect_message(2, "report results.h5 --table nothing -o trials.csv", "nothing");
    g_autofree char *expected = trials_of("results.h5");
    g_autofree char *written = NULL;
    cr_assert(g_file_get_contents("trials.csv", &written, NULL, NULL));
    cr_expect_str_eq(written, expected);
    expect_message(3, "report results.h5 > /dev/full", "No space");
}

Test(commands, a_report_does_not_replace_results_that_it_cannot_read) {
    g_free(output_of(0, "inject toy -n 20"));
    g_free(output_of(0, "inject toy -n 20 -o cut.h5"));
    cr_assert_eq(truncate("cut.h5", 1000), 0);
    expect_message(2, "report results.h5 -o cut.h5", "results file");
}

Test(commands, a_report_through_a_link_keeps_the_link_its_permissions_and_on_failure_its_text) {
    g_free(output_of(0, "inject toy -n 20"));
    write_file("private.txt", "earlier");
    cr_assert(chmod("private.txt", 0600) == 0 && symlink("private.txt", "latest.txt") == 0);
    expect_message(2, "report results.h5 --table nothing -o latest.txt", "nothing");
    struct stat status;
    cr_assert_eq(stat("private.txt", &status), 0);
    cr_expect_eq(status.st_size, strlen("earlier"));
    g_free(output_of(0, "report results.h5 -o latest.txt"));
    cr_expect(g_file_test("latest.txt", G_FILE_TEST_IS_SYMLINK));
    cr_assert_eq(stat("private.txt", &status), 0);
    cr_expect_gt(status.st_size, 100);
    cr_expect_eq(status.st_mode & 0777, 0600);
    g_autofree char *piped = output_of(0, "report results.h5 -o /dev/stdout");
    cr_expect_eq(strlen(piped), status.st_size);
}
