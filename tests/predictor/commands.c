/* `train`, as a user runs it. */
#include "tests/cli/driver.h"
#include "tests/predictor/made_up.h"

#include <math.h>

#define QUICKLY " --regressors ridge "

static void start_with_programs(void) {
    enter_scratch();
    g_setenv("PROGRAM", FL_BINARY_DIR "/bin/faultline", true);
    g_autoptr(GPtrArray) training = made_up_programs(0, 16);
    g_autoptr(GPtrArray) test = made_up_programs(14, 10);
    write_programs("training.csv", training);
    write_programs("test.csv", test);
}

TestSuite(train, .init = start_with_programs, .fini = leave_scratch);

static GBytes *bytes_of(const char *path) {
    char *contents = NULL;
    gsize size = 0;
    cr_assert(g_file_get_contents(path, &contents, &size, NULL));
    return g_bytes_new_take(contents, size);
}

/* The first row of a stored table whose JSON holds this text. */
static json_t *row_with(json_t *run, const char *table, const char *cells) {
    json_t *rows = member(json_object_get(member(run, "tables"), table), "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *row = json_dumps(json_array_get(rows, i), JSON_COMPACT);
        if (strstr(row, cells)) {
            return json_array_get(rows, i);
        }
    }
    cr_assert_fail("%s has no row with %s", table, cells);
    return NULL;
}

Test(train, a_test_set_is_scored_without_its_training_programs_and_changes_no_byte) {
    g_free(output_of(0, "train training.csv -o blind.model" QUICKLY));
    json_auto_t *tested = json_of(0, "train training.csv --test test.csv" QUICKLY);
    g_autoptr(GBytes) blind = bytes_of("blind.model");
    g_autoptr(GBytes) sighted = bytes_of("predictor.model");
    cr_expect(g_bytes_equal(blind, sighted));
    cr_expect(strstr(text(tested, "notes.0"), "2 programs of the set 'test.csv' were in training"));
    cr_expect(strstr(text(tested, "notes.1"), "2 programs of the set 'test.csv' have a family"));
    json_t *row = row_with(tested, "accuracy", "\"test.csv\",\"success\",\"all features\"");
    cr_expect(number(row, "3") == 8 && number(row, "4.value") < 0.01);

    json_auto_t *scored = json_of(0, "train --score blind.model --test test.csv");
    cr_expect(json_equal(json_object_get(member(scored, "errors"), "test.csv"),
                         json_object_get(member(tested, "errors"), "test.csv")));
}

/* Two trials at a rate of 1/2 are off by 1/2 half the time; at 1/4, by 1/4 but for 1 in 16. */
Test(train, the_tables_have_the_figures_that_arithmetic_gives) {
    write_file("timed.csv",
               "name,trials,success,sdc,interruption,operand_bits,native_seconds,trace_seconds,"
               "predict_seconds,fast_trials,trial_seconds,paris.cause,paris.noise,paris.constant,"
               "own.cause,"
               "estimate.success,estimate.interruption\n"
               "timed,3000,1500,750,750,1e6,0.25,1,2,3000,0.5,0.5,0.5,0.25,0.5,0.4,0.2\n");
    json_auto_t *run = json_of(0, "train training.csv --test timed.csv" QUICKLY);
    json_t *row = row_with(run, "accuracy", "\"timed.csv\",\"success\",\"injection in the trace");
    cr_expect_float_eq(number(row, "4.value"), 0.25, 1e-12);
    row = row_with(run, "accuracy", "\"timed.csv\",\"sdc\",\"injection in the trace");
    cr_expect_float_eq(number(row, "4.value"), 0.25 * 15 / 16 + 0.75 / 16, 1e-12);
    row = row_with(run, "accuracy", "\"timed.csv\",\"success\",\"injection in equal");
    cr_expect_float_eq(number(row, "4.value"), (2 * 0.5 + 8 * 0.25) / 16, 1e-12); /* four trials */
    row = row_with(run, "accuracy", "\"timed.csv\",\"success\",\"causal estimate\"");
    cr_expect_float_eq(number(row, "4.value"), 0.1, 1e-12);
    cr_expect_float_eq(number(row, "5"), 0.8, 1e-12);
    row_with(run, "speed",
             "\"timed\",2.0,1.0,8.0,4.0,750.0,\"extrapolated\",1500.0,\"measured\",500000.0,"
             "\"extrapolated\",375.0,750.0,250000.0]");
    row = row_with(run, "votes", "\"PARIS features\",\"success\"");
    cr_expect_str_eq(text(row, "2"), "paris.cause");
}

Test(train, a_suite_finds_its_data_beside_it_and_writes_no_predictor) {
    write_file("suites/mine.yaml", "entries:\n"
                                   "  - {command: train, data: ../training.csv, test: ../test.csv, "
                                   "regressors: ridge}\n");
    json_auto_t *suite = json_of(0, "run suites/mine.yaml -o mine.h5");
    cr_expect_eq(number(suite, "entries.0.programs"), 16);
    cr_expect(!g_file_test("predictor.model", G_FILE_TEST_EXISTS));
    g_autofree char *table = output_of(0, "report mine.h5 --table regressors --format csv");
    cr_expect(strstr(table, "all features,success,ridge,"));
}

Test(train, mistakes_are_refused_before_any_training) {
    expect_message(2, "train", "name the training data");
    expect_message(2, "train training.csv -o training.csv", "is not a predictor");
    expect_message(2, "train training.csv --regressors forest", "choose from gradient-boosting");
    expect_message(2, "train training.csv --test absent.csv", "absent.csv");
    expect_message(2, "train --score test.csv --test test.csv", "this is not a predictor");
    write_file("few.csv", "name,trials,success,sdc,interruption,x\na,100,70,20,10,1\n");
    expect_message(2, "train few.csv", "needs 10 programs in 4 families, and has 1 in 1");
}
