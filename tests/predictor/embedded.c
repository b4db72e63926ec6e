/* The embedded predictor against predictor/data. docs/predictor.md has the commands that renew it.
 */
#include "predictor/file.h"
#include "predictor/learning/regressors.h"
#include "predictor/learning/syllabus.h"
#include "predictor/model/study.h"
#include "predictor/sources.h"

#include <criterion/criterion.h>
#include <math.h>

static GPtrArray *stored_programs(bool test) {
    GPtrArray *dataset = fl_dataset_new();
    fl_error error;
    cr_assert(fl_dataset_read_built_in(dataset, test, &error), "%s", error.message);
    fl_dataset_sort(dataset);
    return dataset;
}

static fl_predictor *embedded_predictor(void) {
    fl_error error;
    fl_predictor *predictor = fl_predictor_load(NULL, NULL, &error);
    cr_assert(predictor, "%s", error.message);
    return predictor;
}

Test(embedded, it_was_trained_on_the_stored_programs_and_on_no_test_program) {
    g_autoptr(GPtrArray) training = stored_programs(false);
    g_autoptr(GPtrArray) test = stored_programs(true);
    g_autoptr(fl_predictor) predictor = embedded_predictor();
    g_autofree char *hash = fl_dataset_hash(training);
    cr_expect_str_eq(predictor->data_hash, hash, "the data has changed: train again");
    for (guint i = 0; i < test->len; i++) {
        cr_expect_null(fl_dataset_find(training, test->pdata[i]));
    }
}

static void expect_refit(const fl_lesson *lesson, const fl_vote *votes, const fl_pipeline *stored) {
    fl_error error;
    g_autoptr(fl_pipeline) fresh = fl_lesson_fit(lesson, votes, &stored->recipe, &error);
    cr_assert(fresh, "%s", error.message);
    fl_moments differences = {0};
    for (size_t i = 0; i < lesson->samples.count; i++) {
        const double *row = fl_samples_row(&lesson->samples, i);
        fl_moments_add(&differences,
                       fabs(fl_pipeline_apply(fresh, row) - fl_pipeline_apply(stored, row)));
    }
    /* It is 0 with the libraries that trained it; other versions may break ties otherwise. */
    cr_expect_lt(fl_moments_mean(differences), 0.1 * stored->deviation, "%s",
                 stored->recipe.regressor);
}

Test(embedded, its_recipes_fitted_again_give_its_predictions) {
    g_autoptr(GPtrArray) training = stored_programs(false);
    g_autoptr(fl_predictor) predictor = embedded_predictor();
    fl_silence_libsvm();
    for (size_t kind = 0; kind < FL_TRAINED_METHODS; kind++) {
        const fl_method *method = predictor->methods[kind];
        for (size_t learned = 0; learned < FL_LEARNED_COUNT; learned++) {
            g_auto(fl_lesson) lesson = fl_lesson_for(training, method, learned, predictor->seed);
            g_autofree fl_vote *votes = fl_vote_on(&lesson.samples);
            const GPtrArray *pipelines = method->regressions[learned].pipelines;
            cr_assert_eq(pipelines->len, FL_FINALISTS);
            for (guint i = 0; i < pipelines->len; i++) {
                expect_refit(&lesson, votes, pipelines->pdata[i]);
            }
        }
    }
}
