#include "predictor/learning/syllabus.h"

#include <string.h>

fl_method *fl_method_reading(const GPtrArray *dataset, const char *pattern) {
    static const char *const estimates[] = {"estimate.success", "estimate.interruption"};
    g_autoptr(GPtrArray) names = fl_dataset_features(dataset, true);
    fl_method *method = fl_method_new();
    for (guint i = 0; i < names->len; i++) {
        if (!g_regex_match_simple(pattern, names->pdata[i], 0, 0)) {
            continue;
        }
        for (size_t learned = 0; learned < FL_LEARNED_COUNT; learned++) {
            if (strcmp(names->pdata[i], estimates[learned]) == 0) {
                method->regressions[learned].estimate = (int32_t)method->features->len;
            }
        }
        g_ptr_array_add(method->features, g_strdup(names->pdata[i]));
    }
    if (method->features->len == 0) {
        g_clear_pointer(&method, fl_method_free);
    }
    return method;
}

fl_method *fl_method_for(const GPtrArray *dataset, fl_method_kind kind) {
    static const char *const patterns[] = {
        [FL_ALL_FEATURES] = "^(?!unweighted\\.)",
        [FL_PARIS_FEATURES] = "^paris\\.",
        [FL_CAUSAL_ESTIMATE] = "^estimate\\.(success|interruption)$",
    };
    fl_method *method = fl_method_reading(dataset, patterns[kind]);
    if (method && kind == FL_CAUSAL_ESTIMATE && method->features->len < FL_LEARNED_COUNT) {
        g_clear_pointer(&method, fl_method_free);
    }
    return method;
}

size_t *fl_number_families(const GPtrArray *dataset) {
    size_t *families = g_new0(size_t, dataset->len);
    for (guint i = 0; i < dataset->len; i++) {
        const char *family = fl_record_family(dataset->pdata[i]);
        while (strcmp(fl_record_family(dataset->pdata[families[i]]), family) != 0) {
            families[i]++;
        }
    }
    return families;
}

fl_lesson fl_lesson_for(const GPtrArray *dataset, const fl_method *method, size_t learned,
                        uint64_t seed) {
    g_autofree size_t *families = fl_number_families(dataset);
    fl_lesson lesson = {fl_samples_new(dataset->len, method->features->len),
                        g_new(fl_lesson_program, dataset->len), seed};
    for (guint i = 0; i < dataset->len; i++) {
        const fl_record *record = dataset->pdata[i];
        double *features = fl_samples_row(&lesson.samples, i);
        fl_error none; /* since every program has the method's features */
        fl_method_gather(method, record->features, features, &none);
        const double base = fl_regression_base(&method->regressions[learned], features);
        lesson.programs[i] = (fl_lesson_program){base, families[i], fl_record_is_outside(record)};
        lesson.samples.targets[i] = fl_record_rate(record, fl_learned_outcome(learned)) - base;
    }
    return lesson;
}
