#include "predictor/model/predictor.h"

#include <math.h>

const char *fl_method_title(fl_method_kind kind) {
    static const char *const names[FL_METHOD_COUNT] = {"all features", "PARIS features",
                                                       "causal estimate", "constant guess"};
    return names[kind];
}

fl_outcome fl_learned_outcome(size_t learned) {
    return learned == 0 ? FL_SUCCESS : FL_INTERRUPTION;
}

fl_rates fl_rates_from(const double learned[FL_LEARNED_COUNT]) {
    const double success = CLAMP(learned[0], 0, 1);
    const double interruption = CLAMP(learned[1], 0, 1);
    const double total = fmax(1, success + interruption);
    return (fl_rates){{
        [FL_SUCCESS] = success / total,
        [FL_SDC] = fmax(0, 1 - success - interruption),
        [FL_INTERRUPTION] = interruption / total,
    }};
}

static void free_pipeline(void *pipeline) {
    fl_pipeline_free(pipeline);
}

fl_regression fl_regression_start(void) {
    return (fl_regression){.estimate = -1,
                           .pipelines = g_ptr_array_new_with_free_func(free_pipeline)};
}

void fl_regression_clear(fl_regression *regression) {
    g_clear_pointer(&regression->pipelines, g_ptr_array_unref);
}

double fl_regression_base(const fl_regression *regression, const double *features) {
    return regression->offset + (regression->estimate >= 0 ? features[regression->estimate] : 0);
}

double fl_regression_apply(const fl_regression *regression, const double *features) {
    const GPtrArray *pipelines = regression->pipelines;
    double rate = fl_regression_base(regression, features);
    for (guint i = 0; regression->corrects && i < pipelines->len; i++) {
        rate += fl_pipeline_apply(pipelines->pdata[i], features) / pipelines->len;
    }
    return rate;
}

fl_method *fl_method_new(void) {
    fl_method *method = g_new(fl_method, 1);
    *method = (fl_method){
        .features = g_ptr_array_new_with_free_func(g_free),
        .regressions = {fl_regression_start(), fl_regression_start()},
        .calibrations = {fl_doubles_new(), fl_doubles_new(), fl_doubles_new()},
        .territory.rows = fl_doubles_new(),
    };
    return method;
}

void fl_method_free(fl_method *method) {
    if (!method) {
        return;
    }
    for (size_t i = 0; i < FL_LEARNED_COUNT; i++) {
        fl_regression_clear(&method->regressions[i]);
    }
    for (size_t i = 0; i < FL_OUTCOME_COUNT; i++) {
        g_array_unref(method->calibrations[i]);
    }
    g_array_unref(method->territory.rows);
    g_ptr_array_unref(method->features);
    g_free(method);
}

bool fl_method_gather(const fl_method *method, const json_t *named, double *features,
                      fl_error *error) {
    for (guint i = 0; i < method->features->len; i++) {
        const char *name = method->features->pdata[i];
        const json_t *value = json_object_get(named, name);
        if (!json_is_number(value)) {
            return fl_fail(error, FL_BAD_INPUT,
                           "the predictor needs the feature '%s', which is not there: train and "
                           "trace with one version of Faultline",
                           name);
        }
        features[i] = json_number_value(value);
    }
    return true;
}

bool fl_method_predict(const fl_method *method, const json_t *named, fl_prediction *prediction,
                       fl_error *error) {
    double features[FL_MAX_FEATURES] = {0};
    if (!fl_method_gather(method, named, features, error)) {
        return false;
    }
    double learned[FL_LEARNED_COUNT];
    for (size_t i = 0; i < FL_LEARNED_COUNT; i++) {
        learned[i] = fl_regression_apply(&method->regressions[i], features);
        if (!isfinite(learned[i])) {
            return fl_fail(error, FL_BAD_INPUT, "the predictor gives no finite rate");
        }
    }
    prediction->rates = fl_rates_from(learned);
    prediction->novelty = fl_territory_locate(&method->territory, features, method->features->len);
    return true;
}

void fl_predictor_free(fl_predictor *predictor) {
    if (predictor) {
        for (size_t i = 0; i < FL_METHOD_COUNT; i++) {
            fl_method_free(predictor->methods[i]);
        }
        g_free(predictor->data_hash);
        g_free(predictor);
    }
}

fl_method_kind fl_predictor_best(const fl_predictor *predictor) {
    return predictor->methods[FL_ALL_FEATURES] ? FL_ALL_FEATURES : FL_PARIS_FEATURES;
}
