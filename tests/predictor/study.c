#include "predictor/file.h"
#include "predictor/learning/syllabus.h"
#include "tests/predictor/made_up.h"

#include <criterion/criterion.h>
#include <math.h>

static double held_out_error(const fl_study *study, fl_method_kind kind, fl_outcome outcome) {
    double sum = 0;
    for (guint i = 0; i < study->dataset->len; i++) {
        sum += fabs(study->held_out[kind][i].of[outcome] -
                    fl_record_rate(study->dataset->pdata[i], outcome));
    }
    return sum / study->dataset->len;
}

Test(study, a_biased_estimate_is_corrected_and_an_exact_one_is_left_alone) {
    g_autoptr(GPtrArray) dataset = made_up_programs(0, 45);
    g_autoptr(fl_study) study = study_of(dataset, "ridge,huber", 2);
    const fl_method *method = study->predictor->methods[FL_ALL_FEATURES];
    cr_expect(method->regressions[0].corrects && !method->regressions[1].corrects);
    cr_expect_lt(held_out_error(study, FL_ALL_FEATURES, FL_SUCCESS), 0.003);
    cr_expect_lt(held_out_error(study, FL_ALL_FEATURES, FL_INTERRUPTION), 1e-12);
    cr_expect_float_eq(held_out_error(study, FL_CAUSAL_ESTIMATE, FL_SUCCESS), 0.1, 0.025);
    cr_expect_float_eq(held_out_error(study, FL_CONSTANT_GUESS, FL_SUCCESS), 0.1, 0.025);
    /* The paper's features explain success down to its noise, and interruption not at all. */
    cr_expect_float_eq(held_out_error(study, FL_PARIS_FEATURES, FL_SUCCESS), 0.005, 0.002);
    cr_expect_float_eq(held_out_error(study, FL_PARIS_FEATURES, FL_INTERRUPTION), 0.025, 0.008);
}

Test(study, a_familys_own_rates_have_no_effect_on_its_cross_validated_predictions) {
    g_autoptr(GPtrArray) dataset = made_up_programs(0, 30);
    g_autoptr(fl_study) before = study_of(dataset, "ridge,k-neighbours", 1);
    for (guint i = 0; i < 3; i++) {
        double *events = ((fl_record *)dataset->pdata[i])->numbers + FL_EVENTS;
        memcpy(events, (double[]){0, 0, 1000}, 3 * sizeof(double));
    }
    g_autoptr(fl_study) after = study_of(dataset, "ridge,k-neighbours", 1);
    for (fl_method_kind kind = 0; kind < FL_METHOD_COUNT; kind++) {
        for (guint i = 0; i < 4; i++) {
            const bool same =
                before->held_out[kind][i].of[FL_SDC] == after->held_out[kind][i].of[FL_SDC];
            cr_expect_eq(same, i < 3 || kind == FL_CAUSAL_ESTIMATE);
        }
    }
}

Test(study, folds_keep_families_whole_and_are_even) {
    g_autoptr(GPtrArray) dataset = made_up_programs(0, 60);
    fl_method *method = fl_method_for(dataset, FL_ALL_FEATURES);
    g_auto(fl_lesson) lesson = fl_lesson_for(dataset, method, 0, 1);
    fl_method_free(method);
    size_t folds[60];
    size_t sizes[10] = {0};
    cr_assert_eq(fl_lesson_folds(&lesson, 10, folds), 10);
    for (size_t i = 0; i < 60; i++) {
        cr_expect_eq(folds[i], folds[i - i % 3]);
        cr_expect_leq(++sizes[folds[i]], 6);
    }
}

Test(study, the_predictors_bytes_do_not_depend_on_the_threads) {
    g_autoptr(GPtrArray) dataset = made_up_programs(0, 12);
    g_autoptr(fl_study) alone = study_of(dataset, "decision-tree,nu-svr,sgd", 1);
    g_autoptr(fl_study) together = study_of(dataset, "sgd,nu-svr,decision-tree", 3);
    g_autoptr(GBytes) first = fl_predictor_bytes(alone->predictor);
    g_autoptr(GBytes) second = fl_predictor_bytes(together->predictor);
    cr_expect(g_bytes_equal(first, second));
}

Test(study, a_predictor_reads_back_whole_and_any_damage_is_refused) {
    g_autoptr(GPtrArray) dataset = made_up_programs(0, 12);
    g_autoptr(fl_study) study = study_of(dataset, "svr,ridge", 1);
    g_autoptr(GBytes) bytes = fl_predictor_bytes(study->predictor);
    fl_error error;
    g_autoptr(fl_predictor) read = fl_predictor_parse(bytes, &error);
    cr_assert(read, "%s", error.message);
    g_autoptr(GBytes) again = fl_predictor_bytes(read);
    cr_expect(g_bytes_equal(bytes, again));
    for (size_t at = 0; at < g_bytes_get_size(bytes); at += 97) {
        char *copy = g_memdup2(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        copy[at] ^= 4;
        g_autoptr(GBytes) flipped = g_bytes_new_take(copy, g_bytes_get_size(bytes));
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(bytes, 0, at);
        cr_expect(!fl_predictor_parse(flipped, &error) && !fl_predictor_parse(cut, &error));
    }
}

Test(study, a_program_far_from_all_others_is_unfamiliar_and_few_ordinary_ones_are) {
    g_autoptr(GPtrArray) dataset = made_up_programs(0, 60);
    g_autoptr(GPtrArray) others = made_up_programs(60, 100);
    g_autoptr(fl_study) study = study_of(dataset, "least-squares", 1);
    const fl_method *method = study->predictor->methods[FL_ALL_FEATURES];
    fl_prediction prediction;
    fl_error error;
    size_t warnings = 0;
    for (guint i = 0; i < others->len; i++) {
        cr_assert(fl_method_predict(method, ((fl_record *)others->pdata[i])->features, &prediction,
                                    &error));
        warnings += prediction.novelty.unfamiliar;
    }
    cr_expect_leq(warnings, 15);
    json_t *features = ((fl_record *)others->pdata[0])->features;
    json_object_set_new(features, "paris.noise", json_real(3));
    cr_assert(fl_method_predict(method, features, &prediction, &error));
    cr_expect(prediction.novelty.unfamiliar);
    cr_expect_str_eq(method->features->pdata[prediction.novelty.feature], "paris.noise");
}
