/* The expected values are scikit-learn 1.9.1's, which reference.py prints. */
#include "predictor/learning/regressors.h"
#include "predictor/learning/selection.h"

#include <criterion/criterion.h>
#include <math.h>

static fl_samples make(size_t first, size_t count) {
    static const double primes[] = {2, 3, 5, 7};
    static const double scales[] = {1.5, 1.2, 1.8, 0.5};
    fl_samples samples = fl_samples_new(count, 4);
    for (size_t i = 0; i < count; i++) {
        const double square = (double)((first + i + 1) * (first + i + 1));
        double *row = fl_samples_row(&samples, i);
        for (size_t j = 0; j < 4; j++) {
            row[j] = sin(square * sqrt(primes[j])) * scales[j];
        }
        samples.targets[i] =
            1.2 * row[0] - 0.5 * row[1] + 0.4 * row[2] * row[2] + pow(sin(square * sqrt(11)), 5);
    }
    return samples;
}

static fl_fit *fit(const char *name, const fl_samples *samples, uint32_t setting, uint64_t seed) {
    fl_silence_libsvm();
    const fl_regressor *regressor = fl_find_regressor(name);
    fl_random random = fl_random_stream(seed, "test", 0);
    fl_error error;
    fl_fit *fitted =
        regressor->fit(&(fl_fitting){samples, regressor->settings[setting], &random}, &error);
    cr_assert(fitted, "%s: %s", name, error.message);
    return fitted;
}

Test(regressors, deterministic_ones_give_the_predictions_of_scikit_learn) {
    static const struct {
        const char *name;
        double predictions[3];
    } cases[] = {
        {"least-squares", {1.2417838, 2.9618842, 1.7120202}},
        {"ridge", {1.2294023, 2.9221834, 1.7144996}},
        {"bayesian-ridge", {1.2265421, 2.9125641, 1.7146576}},
        {"lasso", {0.7761583, 1.3443165, 1.2862156}},
        {"elastic-net", {0.6792024, 1.5756235, 1.4839538}},
        {"huber", {1.2747825, 2.9065082, 1.6763768}},
        {"kernel-ridge", {0.7813529, 2.6323372, 1.1328078}},
        {"svr", {1.6860579, 2.1658298, 0.8436054}},
        {"nu-svr", {1.7522063, 2.2038583, 0.8242088}},
        {"k-neighbours", {1.7724925, 2.2929183, 0.8753513}},
    };
    g_auto(fl_samples) samples = make(0, 60);
    g_auto(fl_samples) unseen = make(60, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(fl_fit) fitted = fit(cases[i].name, &samples, 0, 0);
        /* libsvm stops within 0.001, at a point that its version may move. */
        const double tolerance = strstr(cases[i].name, "svr")          ? 2e-3
                                 : strcmp(cases[i].name, "huber") == 0 ? 1e-4
                                                                       : 1e-6;
        for (size_t j = 0; j < unseen.count; j++) {
            cr_expect_float_eq(fl_fit_apply(fitted, fl_samples_row(&unseen, j), 4),
                               cases[i].predictions[j], tolerance, "%s", cases[i].name);
        }
    }
}

Test(regressors, trees_and_stochastic_ones_have_the_error_of_scikit_learn_within_a_tenth) {
    static const struct {
        const char *name;
        uint64_t seeds;
        double error;
    } cases[] = {
        {"decision-tree", 1, 0.7834},
        {"random-forest", 3, 0.5894},
        {"gradient-boosting", 1, 0.5597},
        {"sgd", 10, 0.5991},
        {"passive-aggressive", 300, 1.0047},
        {"theil-sen", 3, 0.6195},
        {"ransac", 30, 0.6882},
        {"mlp", 4, 0.4228},
    };
    g_auto(fl_samples) samples = make(0, 60);
    g_auto(fl_samples) unseen = make(60, 200);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fl_moments errors = {0};
        for (uint64_t seed = 0; seed < cases[i].seeds; seed++) {
            g_autoptr(fl_fit) fitted = fit(cases[i].name, &samples, 0, seed);
            for (size_t j = 0; j < unseen.count; j++) {
                const double predicted = fl_fit_apply(fitted, fl_samples_row(&unseen, j), 4);
                fl_moments_add(&errors, fabs(predicted - unseen.targets[j]));
            }
        }
        cr_expect_eq(errors.count, cases[i].seeds * unseen.count);
        cr_expect_float_eq(fl_moments_mean(errors) / cases[i].error, 1, 0.1, "%s has %g",
                           cases[i].name, fl_moments_mean(errors));
    }
}

Test(regressors, every_setting_survives_one_sample_and_inputs_that_do_not_vary) {
    g_auto(fl_samples) one = make(0, 1);
    g_auto(fl_samples) flat = fl_samples_new(8, 4);
    flat.targets[0] = 1;
    for (const fl_regressor *each = fl_regressors; each < fl_regressors + FL_REGRESSOR_COUNT;
         each++) {
        for (uint32_t setting = 0; setting < each->setting_count; setting++) {
            g_autoptr(fl_fit) of_one = fit(each->name, &one, setting, 0);
            g_autoptr(fl_fit) of_flat = fit(each->name, &flat, setting, 0);
            cr_expect(isfinite(fl_fit_apply(of_one, one.inputs, 4)), "%s", each->name);
            cr_expect(isfinite(fl_fit_apply(of_flat, one.inputs, 4)), "%s", each->name);
        }
    }
}

Test(regressors, the_vote_sums_the_places_by_variance_p_value_and_information) {
    static const double p_values[] = {8.249019057804378e-17, 0.01735569304373751,
                                      0.3591587294970628, 0.6150250271917697};
    static const double information[] = {0.7628671353901932, 0.10844143340998524,
                                         0.05196587193529556, 0.14075999692936714};
    /* The variances are 1.10, 0.73, 1.66 and 0.12. */
    static const size_t totals[] = {2 + 1 + 1, 3 + 2 + 3, 1 + 3 + 4, 4 + 4 + 2};
    g_auto(fl_samples) samples = make(0, 60);
    g_autofree fl_vote *votes = fl_vote_on(&samples);
    for (size_t i = 0; i < 4; i++) {
        cr_expect_float_eq(fl_correlation_p_value(&samples, i) / p_values[i], 1, 1e-6);
        cr_expect_float_eq(fl_mutual_information(&samples, i), information[i], 1e-9);
        cr_expect(votes[i].feature == i && votes[i].total == totals[i]);
    }
}

/* Two features of correlation r have the eigenvalues 1 + r and 1 - r, and the floor is 0.1. */
Test(regressors, whitening_leaves_only_the_correlation_that_its_floor_allows) {
    g_auto(fl_lesson) lesson = {.samples = fl_samples_new(4, 2)};
    memcpy(lesson.samples.inputs, (double[]){2, 20, -2, -20, 1, -10, -1, 10}, 8 * sizeof(double));
    g_autofree fl_vote *votes = fl_vote_on(&lesson.samples);
    fl_recipe recipe = fl_default_recipe("ridge", 2);
    recipe.whitens = true;
    fl_error error;
    g_autoptr(fl_pipeline) pipeline = fl_lesson_fit(&lesson, votes, &recipe, &error);
    double covariance = 0;
    for (size_t i = 0; i < 4; i++) {
        double inputs[2];
        fl_pipeline_inputs(pipeline, fl_samples_row(&lesson.samples, i), inputs);
        covariance += inputs[0] * inputs[1] / 4;
    }
    cr_expect_float_eq(covariance, (1.6 / 1.7 - 0.4 / 0.5) / 2, 1e-12);
}

Test(regressors, numbers_of_no_form_give_nan_and_are_never_read_past) {
    fl_random random = fl_random_stream(1, "numbers", 0);
    size_t refused = 0;
    for (size_t round = 0; round < 5000; round++) {
        g_autoptr(fl_fit) made = fl_fit_new(round % FL_FORM_COUNT, 1);
        for (size_t i = fl_random_below(&random, 12); i > 0; i--) {
            const uint64_t draw = fl_random_below(&random, 12);
            fl_fit_add(made, draw == 11 ? NAN : draw == 10 ? 1e300 : (double)draw - 2);
        }
        g_autofree double *inputs = g_new0(double, 2);
        refused += isnan(fl_fit_apply(made, inputs, 2)) != 0;
    }
    cr_expect(refused > 1000 && refused < 5000);
}
