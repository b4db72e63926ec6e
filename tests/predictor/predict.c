/* `predict`, and training on real campaigns, as a user runs them. */
#include "tests/cli/driver.h"

#include <math.h>

static void start_with_faultline(void) {
    enter_scratch();
    g_setenv("PROGRAM", FL_BINARY_DIR "/bin/faultline", true);
}

TestSuite(predict, .init = start_with_faultline, .fini = leave_scratch);

static double expect_rates(json_t *run) {
    double total = 0;
    double widths = 0;
    const char *name = NULL;
    json_t *rate = NULL;
    json_object_foreach(member(run, "rates"), name, rate) {
        const double value = number(rate, "value");
        cr_expect(0 <= number(rate, "low") && number(rate, "low") <= value, "%s", name);
        cr_expect(value <= number(rate, "high") && number(rate, "high") <= 1, "%s", name);
        total += value;
        widths += number(rate, "high") - number(rate, "low");
    }
    cr_expect_float_eq(total, 1, 1e-12);
    return widths;
}

Test(predict, three_rates_sum_to_one_and_a_confidence_beyond_the_data_has_no_bounds) {
    json_auto_t *usual = json_of(0, "predict corpus:heapsort");
    cr_expect_lt(expect_rates(usual), 2);
    cr_expect(number(usual, "confidence") == 0.8 && number(usual, "seconds") > 0);
    cr_expect_str_eq(text(usual, "device"), "cpu");
    json_auto_t *strict = json_of(0, "predict corpus:heapsort --confidence 0.999 --features paris");
    cr_expect_eq(expect_rates(strict), 3);
    cr_expect(strstr(text(strict, "notes.2"), "So few support a confidence of"));
    cr_expect_neq(number(strict, "rates.success.value"), number(usual, "rates.success.value"));
}

Test(predict, a_probe_is_the_campaign_that_inject_runs_and_narrows_the_intervals) {
    json_auto_t *probed = json_of(0, "predict corpus:heapsort --probe 150 --features paris -j1");
    json_auto_t *injected = json_of(0, "inject corpus:heapsort -n 150 -j1");
    cr_expect(json_equal(member(probed, "probe.counts"), member(injected, "counts")));
    cr_expect_float_eq(number(probed, "rates.success.value"),
                       number(injected, "rates.success.value"), 0.03);
    json_auto_t *before = json_pack("{sO}", "rates", member(probed, "rates_before_probe"));
    cr_expect_lt(expect_rates(probed), expect_rates(before));

    g_free(output_of(0, "inject corpus:heapsort -n 3 --bits 0 -j1"));
    expect_message(0, "train results.h5 --export mine.csv", "run 4 of results.h5: it has a filter");
    g_autofree char *exported = NULL;
    cr_assert(g_file_get_contents("mine.csv", &exported, NULL, NULL));
    g_autofree char *label =
        g_strdup_printf(",150,%g,%g,%g,", number(injected, "counts.success"),
                        number(injected, "counts.sdc"), number(injected, "counts.interruption"));
    cr_expect(strstr(exported, "\ncorpus:heapsort,corpus,sorting,") && strstr(exported, label));
}

static void train_on_one_feature(const char *feature, double first) {
    g_autoptr(GString) rows = g_string_new(NULL);
    g_string_printf(rows, "name,trials,success,sdc,interruption,%s\n", feature);
    for (int i = 0; i < 12; i++) {
        g_string_append_printf(rows, "p%d,100,70,20,10,%g\n", i, first + i);
    }
    write_file("mine.csv", rows->str);
    g_free(output_of(0, "train mine.csv --regressors ridge -o mine.model"));
}

Test(predict, a_users_predictor_is_used_and_warns_of_a_program_unlike_its_own) {
    train_on_one_feature("paris.memory", 50);
    json_auto_t *run = json_of(0, "predict corpus:heapsort --predictor mine.model");
    cr_expect_float_eq(number(run, "rates.success.value"), 0.7, 1e-9);
    cr_expect(json_is_true(member(run, "unfamiliar")));
    cr_expect(strstr(text(run, "notes.2"), "unlike any in training, most of all in paris.memory"));

    train_on_one_feature("retired", 0);
    expect_message(2, "predict corpus:heapsort --predictor mine.model", "feature 'retired'");
}

Test(predict, a_model_is_refused_with_the_reason) {
    expect_message(2, "predict model:synthetic/deit-tiny", "is for faults in instructions");
}
