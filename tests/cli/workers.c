#include "tests/cli/driver.h"

SCRATCH_SUITE(workers);

Test(workers, trials_are_the_same_for_any_number_of_workers) {
    json_auto_t *threaded = json_of(0, "inject toy -n 2000 -j 3 -o threaded.h5");
    json_auto_t *several = json_of(0, "inject fragile -n 2000 -j 3 -o several.h5");
    cr_expect_eq(number(threaded, "threads"), 3);
    cr_expect_eq(number(several, "threads"), 1);
    g_autofree char *from_one = trials_of("threaded.h5");
    g_autofree char *from_several = trials_of("several.h5");
    cr_expect_str_eq(from_one, from_several);
}

Test(workers, a_campaign_longer_than_a_window_is_whole) {
    json_auto_t *result = json_of(0, "inject toy -n 300_000");
    cr_expect_eq(number(result, "trials"), 300000);
    cr_expect_float_eq(number(result, "rates.sdc.value"), 0.25, 0.005);
}

Test(workers, shards_hold_the_trials_of_the_whole_campaign) {
    g_free(output_of(0, "inject toy -n 100"));
    g_autofree char *whole = trials_of("results.h5");
    g_auto(GStrv) rows = g_strsplit(whole, "\n", -1);
    for (int shard = 0; shard < 3; shard++) {
        g_autofree char *arguments = g_strdup_printf("inject toy -n 100 --shard %d/3", shard);
        g_autofree char *path = g_strdup_printf("results.%d-of-3.h5", shard);
        g_free(output_of(0, arguments));
        g_autofree char *part = trials_of(path);
        g_autoptr(GString) expected = g_string_new(rows[0]);
        for (int trial = shard; trial < 100; trial += 3) {
            g_string_append_printf(expected, "\n%s", rows[1 + trial]);
        }
        cr_expect_str_eq(part, g_string_append_c(expected, '\n')->str);
    }
}

static void expect_one_interruption(const char *mischief, const char *cause) {
    g_autofree char *arguments =
        g_strconcat("inject fragile -n 100 -j 2 --mischief ", mischief, NULL);
    json_auto_t *result = json_of(0, arguments);
    cr_expect_float_eq(number(result, "rates.interruption.value"), 0.01, 1e-12);
    g_autofree char *trials = trials_of("results.h5");
    g_auto(GStrv) rows = g_strsplit(trials, "\n", -1);
    cr_expect(strstr(rows[1 + 7], cause), "%s", rows[1 + 7]);
}

Test(workers, a_trial_that_crashes_again_alone_is_an_interruption) {
    expect_one_interruption("crash", "crash");
    g_free(output_of(0, "replay results.h5 7"));
}

Test(workers, a_trial_that_exits_is_an_interruption) {
    expect_one_interruption("exit", "exit_status");
}

Test(workers, a_trial_that_hangs_is_an_interruption) {
    expect_one_interruption("hang", "hang");
}

Test(workers, a_kill_from_elsewhere_is_an_error_and_no_interruption) {
    expect_message(3, "inject fragile -n 100 -j 2 --mischief killed", "memory ran out");
}

Test(workers, a_death_that_does_not_recur_alone_leaves_no_trace) {
    g_free(output_of(0, "inject fragile -n 100 -j 2 -o calm.h5"));
    g_free(output_of(0, "inject fragile -n 100 -j 2 --mischief crash-in-company"));
    g_autofree char *calm = trials_of("calm.h5");
    g_autofree char *troubled = trials_of("results.h5");
    cr_expect_str_eq(troubled, calm);
}

Test(workers, a_trial_reported_twice_or_never_is_an_error) {
    expect_message(3, "inject toy --mischief twice -o twice.h5", "trial 7 twice");
    expect_message(3, "inject toy --mischief skip -o never.h5", "never reported trial 7");
}
