/* The toys report fixed times: 1 ms, or 1.1 ms in the slow build. */
#include "tests/cli/driver.h"

#include <math.h>
#include <string.h>

#define TOY FL_BINARY_DIR "/tests/toy-faultline"
#define SLOW_TOY FL_BINARY_DIR "/tests/slow-toy-faultline"
#define BENCH "bench toy --protect checksum --seconds 0.01 "

SCRATCH_SUITE(compare);

static void run(int status, const char *arguments) {
    g_free(output_of(status, arguments));
}

static void run_slow(const char *arguments) {
    g_setenv("PROGRAM", SLOW_TOY, true);
    run(0, arguments);
    g_unsetenv("PROGRAM");
}

static void expect_output(int status, const char *arguments, const char *words) {
    g_autofree char *output = output_of(status, arguments);
    cr_expect(strstr(output, words), "%s: no '%s' in:\n%s", arguments, words, output);
}

Test(compare, a_slower_build_fails_when_timed_beside_the_baseline) {
    run(0, BENCH "-o base.h5");
    run_slow(BENCH "-o new.h5 --against " TOY);
    json_auto_t *result = json_of(1, "compare base.h5 new.h5");
    cr_expect_str_eq(text(result, "verdict"), "fail");
    cr_expect_str_eq(text(result, "rows.0.result"), "worse");
    cr_expect_float_eq(number(result, "rows.0.change.value"), 0.1, 1e-9);
    cr_expect_float_eq(number(result, "rows.0.baseline"), 1e-3, 1e-12);
    cr_expect_str_eq(text(result, "rows.1.result"), "same");
    cr_expect_float_eq(number(result, "rows.1.new"), 0.25, 1e-9);
    cr_expect(strstr(text(result, "notes.2"), "the faultline binary"));
    run(0, "compare base.h5 new.h5 --threshold time=11%");
    expect_output(1, "compare base.h5 new.h5 --format junit", "<failure");

    g_autofree char *written = output_of(1, "compare base.h5 new.h5 --format gbench");
    json_auto_t *gbench = json_loads(written, 0, NULL);
    cr_expect_str_eq(text(gbench, "benchmarks.0.name"), "base/toy/fp32/checksum/plain");
    cr_expect_str_eq(text(gbench, "benchmarks.13.name"), "new/toy/fp32/checksum/plain");
    cr_expect_float_eq(number(gbench, "benchmarks.13.real_time"), 1.1e6, 1e-3);

    run(0, BENCH "-o wider.h5 --mischief drift");
    expect_output(3, "compare wider.h5 new.h5", "timed with the new options");
    run_slow(BENCH "-o other.h5");
    expect_output(3, "compare other.h5 new.h5", "a build that is not the baseline's");
}

Test(compare, stored_times_are_judged_only_under_a_bound_on_drift) {
    run(0, BENCH "-o base.h5");
    run_slow(BENCH "-o new.h5");
    expect_output(3, "compare base.h5 new.h5", "stored times drift");
    run(1, "compare base.h5 new.h5 --drift 2%");
    run(3, "compare base.h5 new.h5 --drift 0.2");
    expect_output(0, "compare new.h5 base.h5 --drift 2%", "1 same, 1 better");
    expect_output(3, "compare base.h5 new.h5 --skip time,overhead", "nothing is left");
}

Test(compare, a_baseline_that_cannot_run_costs_no_results) {
    expect_output(0, BENCH "--against /bin/false", "could not be timed beside this build");
    expect_message(2, BENCH "--against absent", "is not a program");
}

Test(compare, what_is_missing_or_unfinished_never_passes) {
    run(0, "inject toy -n 100 -o base.h5");
    expect_output(3, "compare absent.h5 base.h5", "the file does not exist");
    run(0, "inject toy -n 100 -o new.h5");
    expect_output(0, "compare base.h5 new.h5", "Verdict: pass");
    run(0, "verify toy -o base.h5");
    expect_output(3, "compare base.h5 new.h5", "missing from the new results");
    expect_output(3, "compare new.h5 base.h5", "missing from the baseline");
    run(0, "compare base.h5 new.h5 --base-run 1");
    run(3, "inject toy -n 100 -o new.h5 --mischief skip");
    expect_output(3, "compare base.h5 new.h5 --base-run 1", "is unfinished");
    run(0, "inject toy -n 100 -o shard.h5 --shard 0/2");
    expect_output(3, "compare base.h5 shard.h5 --base-run 1", "only one shard");
    run(1, "verify toy -o failed.h5 --mischief fail");
    run(1, "compare absent.h5 failed.h5");
}

Test(compare, only_a_repeat_displaces_an_earlier_run) {
    run(0, "inject toy -n 10 -o new.h5");
    run(0, "inject toy -n 5 --seed 2 -o base.h5");
    run(0, "inject toy -n 10 -o base.h5");
    run(0, "compare base.h5 new.h5");
    run(0, "inject toy -n 10 --at 3 -o base.h5");
    expect_output(3, "compare base.h5 new.h5", "missing from the new results");
}

Test(compare, a_changed_input_is_named_and_stays_text) {
    write_file("<b>|x", "one");
    run(0, "inject -n 100 -o base.h5 -- '<b>|x'");
    write_file("<b>|x", "two");
    run(0, "inject -n 100 -o new.h5 -- '<b>|x'");
    expect_output(0, "compare base.h5 new.h5", "<b>|x: the input 'data'");
    for (const char *const *format = (const char *[]){"md", "html", "junit", NULL}; *format;
         format++) {
        g_autofree char *arguments = g_strconcat("compare base.h5 new.h5 --format ", *format, NULL);
        g_autofree char *output = output_of(0, arguments);
        cr_expect(strstr(output, "|x") && !strstr(output, "<b>|x"), "%s", output);
    }
}

Test(compare, a_doubtful_threshold_is_refused) {
    expect_message(2, "compare a b --threshold time=5", "0.05 or 5%");
    expect_message(2, "compare a b --threshold speed=5%", "no measure");
    expect_message(2, "compare a b --skip verification", "no measure");
}

Test(compare, nights_are_judged_against_the_accepted_one) {
    write_file("my suite.yaml", "defaults: {workload: toy}\n"
                                "entries: [{command: verify}, {command: bench, seconds: 0.01}]\n");
#define NIGHT "--folder 'the nights' --suite 'my suite.yaml' --device cpu --faultline "
    g_setenv("PROGRAM", FL_SOURCE_DIR "/ci/nightly", true);
    expect_message(2, "--folder 'the nights' accept", "no night");
    expect_output(1, NIGHT TOY " -- --mischief fail", "Nightly verdict: fail");
    expect_message(3, "--folder 'the nights' accept", "cannot be the baseline");
    expect_output(3, NIGHT TOY, "There is no baseline yet");
    run(0, "--folder 'the nights' accept");
    expect_output(1, NIGHT SLOW_TOY, "time is worse");
    expect_output(0, NIGHT TOY, "Nightly verdict: pass");
    cr_expect(g_file_test("the nights/latest/cpu-comparison.xml", G_FILE_TEST_EXISTS));
    cr_expect(g_file_test("the nights/latest/cpu-report.html", G_FILE_TEST_EXISTS));
    g_unsetenv("PROGRAM");
    json_auto_t *history = json_of(0, "report 'the nights/history.h5' --table runs");
    cr_expect_eq(json_array_size(member(history, "tables.0.rows")), 7);
}

Test(compare, the_ending_of_the_output_chooses_its_format) {
    run(0, "verify toy");
    run(0, "compare results.h5 results.h5 -o verdict.xml");
    g_autofree char *written = NULL;
    cr_assert(g_file_get_contents("verdict.xml", &written, NULL, NULL));
    cr_expect(strstr(written, "<testsuites"));
}
