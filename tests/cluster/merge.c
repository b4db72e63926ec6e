#include "tests/cli/driver.h"

#include <string.h>

SCRATCH_SUITE(merge);

static void run_shard(const char *command, int index, int count) {
    g_autofree char *arguments = g_strdup_printf("%s --shard %d/%d", command, index, count);
    g_free(output_of(0, arguments));
}

static size_t count_runs(const char *path) {
    g_autofree char *arguments = g_strconcat("report --table runs ", path, NULL);
    json_auto_t *listed = json_of(0, arguments);
    return json_array_size(member(listed, "tables.0.rows"));
}

/* Each shard is longer than one read, and the last round is not whole. */
Test(merge, shards_in_any_order_equal_the_whole_run_trial_for_trial) {
    const char *campaign = "inject toy --protect checksum -n 25001";
    for (int i = 0; i < 3; i++) {
        run_shard(campaign, i, 3);
    }
    g_free(output_of(0, "inject toy --protect checksum -n 25001 -o whole.h5"));
    json_auto_t *merged = json_of(0, "merge results.2-of-3.h5 results.0-of-3.h5 results.1-of-3.h5");
    cr_expect_eq(number(merged, "trials"), 25001);
    g_autofree char *joined = trials_of("results.h5");
    g_autofree char *whole = trials_of("whole.h5");
    cr_expect(strcmp(joined, whole) == 0);
    json_auto_t *replayed = json_of(0, "replay results.h5 25000");
    cr_expect(json_is_true(member(replayed, "reproduced")));
}

Test(merge, no_trial_is_counted_twice) {
    run_shard("inject toy -n 10", 0, 2);
    run_shard("inject toy -n 10", 1, 2);
    run_shard("inject toy -n 10 -o again.h5", 1, 2);
    json_auto_t *first = json_of(0, "merge results.?-of-2.h5 results.0-of-2.h5 again.h5");
    cr_expect(number(first, "added") == 1 && number(first, "trials") == 10);
    cr_expect(strstr(text(first, "notes.0"), "holds the same trials"));
    json_auto_t *second = json_of(0, "merge results.?-of-2.h5 again.h5");
    cr_expect_eq(number(second, "added"), 0);
    json_auto_t *both = json_of(0, "merge results.h5 results.?-of-2.h5 again.h5 -o both.h5");
    cr_expect_eq(number(both, "trials"), 10);
}

Test(merge, missing_shards_are_named_and_nothing_is_written) {
    run_shard("inject toy -n 70", 1, 7);
    run_shard("inject toy -n 70", 5, 7);
    g_free(output_of(0, "verify toy -o other.h5"));
    expect_message(2, "merge other.h5 results.*.h5", "shards 0, 2-4, 6 of 7 are missing");
    cr_expect_not(g_file_test("results.h5", G_FILE_TEST_EXISTS));
    expect_message(0, "merge other.h5 results.*.h5 --skip-incomplete", "Left out, as shards 0");
    cr_expect_eq(count_runs("results.h5"), 1);
}

Test(merge, an_unfinished_shard_is_missing) {
    run_shard("inject toy -n 100", 0, 2);
    g_free(output_of(3, "inject toy -n 100 --shard 1/2 --mischief skip"));
    expect_message(2, "merge results.0-of-2.h5 results.1-of-2.h5",
                   "results.1-of-2.h5 is unfinished");
}

Test(merge, a_mismatched_shard_is_refused_with_its_difference) {
    static const char *const cases[][2] = {
        {"--shard 1/2 --data data --seed 2", "--seed (1, then 2)"},
        {"--shard 1/2 --data data -n 11", "--trials (10, then 11)"},
        {"--shard 1/2 --data other", "the input 'data'"},
        {"--shard 1/3 --data data", "the number of shards"},
    };
    write_file("data", "one");
    write_file("other", "two");
    run_shard("inject toy -n 10 --data data", 0, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *inject = g_strconcat("inject toy -n 10 -o odd.h5 ", cases[i][0], NULL);
        g_free(output_of(0, inject));
        expect_message(2, "merge results.0-of-2.h5 odd.h5", cases[i][1]);
        cr_assert_eq(remove("odd.h5"), 0);
    }
    write_file("elsewhere/data", "one");
    run_shard("inject toy -n 10 --data elsewhere/data -j 1", 1, 2);
    g_free(output_of(0, "merge results.?-of-2.h5"));
}

Test(merge, a_sharded_suite_reads_as_one_suite) {
    write_file("suite.yaml", "defaults: {workload: toy}\n"
                             "entries:\n"
                             "  - {command: inject, trials: 9}\n"
                             "  - {command: verify}\n"
                             "  - {command: inject, trials: 9}\n"
                             "  - {command: inject, trials: 1}\n");
    run_shard("run suite.yaml", 0, 2);
    run_shard("run suite.yaml", 1, 2);
    g_free(output_of(0, "run suite.yaml -o whole.h5"));
    g_free(output_of(0, "merge results.1-of-2.h5 results.0-of-2.h5"));
    cr_expect_eq(count_runs("results.h5"), 4);
    g_autofree char *joined = trials_of("results.h5");
    g_autofree char *whole = trials_of("whole.h5");
    cr_expect_str_eq(joined, whole);
    g_free(output_of(0, "compare whole.h5 results.h5"));
}
