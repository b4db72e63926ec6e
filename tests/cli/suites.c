#include "tests/cli/driver.h"

SCRATCH_SUITE(suites);

static void expect_refusal(const char *yaml, const char *words) {
    write_file("suite.yaml", yaml);
    expect_message(2, "run suite.yaml", words);
    cr_expect_not(g_file_test("results.h5", G_FILE_TEST_EXISTS), "something ran");
}

Test(suites, yaml_as_people_write_it_is_understood) {
    write_file("folder/input", "here");
    write_file("folder/suite.yaml", "\xef\xbb\xbf# A comment\r\n"
                                    "defaults:\r\n"
                                    "  workload: toy\r\n"
                                    "  trials: 1e2  # for inject alone\r\n"
                                    "templates:\r\n"
                                    "  - &small {command: inject, n: &ten 010, seed: 3}\r\n"
                                    "  - &large {n: 1_000, data: input, naive: yes}\r\n"
                                    "entries:\r\n"
                                    "  - command: verify\r\n"
                                    "  - command: inject\r\n"
                                    "  - *small\r\n"
                                    "  - <<: [*large, *small]\r\n"
                                    "  - trials: 7\r\n"
                                    "    <<: *small\r\n"
                                    "  - {command: inject, program: [input, -x], n: *ten}\r\n"
                                    "  - {command: inject, exhaustive: true}\r\n");
    json_auto_t *result = json_of(0, "run folder/suite.yaml");
    cr_expect(json_is_true(member(result, "entries.0.passed")));
    static const double trials[] = {100, 10, 1000, 7, 10, 1024};
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++) {
        cr_expect_eq(number(json_array_get(member(result, "entries"), i + 1), "trials"), trials[i]);
    }
}

Test(suites, the_command_line_overrides_the_entries_that_take_its_options) {
    write_file("input", "here");
    write_file("folder/suite.yaml", "entries:\n"
                                    "- {command: verify, workload: fragile}\n"
                                    "- {command: inject, half_width: 0.1, data: absent}\n");
    expect_message(2, "run folder/suite.yaml", "line 3: this entry names no workload");
    expect_message(2, "run folder/suite.yaml --workload toy --pairs 3", "takes the option 'pairs'");
    json_auto_t *result = json_of(0, "run folder/suite.yaml --workload toy -n 12 --data input");
    cr_expect_str_eq(text(result, "entries.0.workload"), "fragile");
    cr_expect_str_eq(text(result, "entries.1.workload"), "toy");
    cr_expect_eq(number(result, "entries.1.trials"), 12);
}

Test(suites, a_default_need_not_suit_the_entries_that_replace_it) {
    write_file("suite.yaml", "defaults: {command: inject, workload: toy, mischief: other, n: -1}\n"
                             "entries: [{mischief: none}]\n");
    expect_message(2, "run suite.yaml", "line 1: bad value '-1'");
    json_auto_t *result = json_of(0, "run suite.yaml -n 12");
    cr_expect_eq(number(result, "entries.0.trials"), 12);
}

Test(suites, a_failed_entry_does_not_end_the_run_and_the_worst_status_wins) {
    write_file("suite.yaml", "defaults: {workload: toy}\n"
                             "entries:\n"
                             "- {command: inject, mischief: crash}\n"
                             "- {command: verify, mischief: fail}\n"
                             "- {command: verify}\n");
    json_auto_t *result = json_of(3, "run suite.yaml");
    cr_expect(strstr(text(result, "entries.0.error"), "died"));
    cr_expect_eq(number(result, "entries.1.status"), 1);
    cr_expect_eq(number(result, "entries.2.status"), 0);
}

Test(suites, a_shard_says_that_it_cannot_score_the_suite_and_stores_no_score) {
    write_file("suite.yaml", "entries:\n"
                             "- {command: inject, workload: toy, trials: 10}\n"
                             "- {command: train, score: built-in, test: suite}\n");
    expect_message(0, "run suite.yaml --shard 0/2", "[2/2] train is left out");
    json_auto_t *listed = json_of(0, "list results.0-of-2.h5");
    cr_expect_eq(json_array_size(member(listed, "tables.0.rows")), 1);
}

#define GOOD "entries:\n- command: verify\n  workload: toy\n"

Test(suites, a_mistake_is_reported_with_its_line_before_anything_runs) {
    expect_refusal(GOOD "  colour: red\n", "suite.yaml, line 4: toy has no option 'colour'");
    expect_refusal(GOOD "  seed: flase\n", "line 4: bad value 'flase' for --seed");
    expect_refusal(GOOD "  seed: [1, 2]\n", "line 4: 'seed' takes one value");
    expect_refusal(GOOD "  seed:\n", "line 4: bad value ''");
    expect_refusal(GOOD "  bits: 3\n", "line 4: this command has no option 'bits'");
    expect_refusal(GOOD "  output: x.h5\n", "line 4: --output belongs on the command line");
    expect_refusal(GOOD "  j: 1\n  jobs: 2\n", "line 5: 'jobs' is given twice");
    expect_refusal(GOOD "  seed: 1\n  seed: 2\n", "line 5");
    expect_refusal(GOOD "- command: report\n", "line 4: an entry needs a 'command'");
    expect_refusal(GOOD "- *nothing\n", "line 4: no anchor");
    expect_refusal(GOOD "defaults:\n  sed: 1\n", "line 5: no entry of the suite takes");
    expect_refusal(GOOD "default:\n  seed: 1\n", "line 4: unknown key 'default'");
    expect_refusal(GOOD "# caf\xe9\n- command: bench\n", "line 4: this is not UTF-8");
    expect_refusal(GOOD "  seed: 1: 2\n", "line 4: not valid YAML");
    expect_refusal(GOOD "---\n" GOOD, "one YAML document");
    expect_refusal("summary:\xc2\xa0x\n" GOOD, "no-break space");
    expect_refusal("entries: [&self {<<: *self}]", "empty");
    expect_refusal("", "needs 'entries:'");
}
