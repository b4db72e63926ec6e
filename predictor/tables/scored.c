#include "predictor/tables/scored.h"

#include "base/file.h"
#include "predictor/model/calibration.h"
#include "predictor/predict.h"

/* Stored features are rounded, so a training program is this far from itself at most. */
static const double rounding_distance = 1e-5;

static void clear_scored(void *element) {
    for (size_t i = 0; i < FL_OUTCOME_COUNT; i++) {
        g_clear_pointer(&((fl_scored *)element)->calibrations[i], g_array_unref);
    }
}

static void clear_set(void *element) {
    fl_scored_set *set = element;
    g_free(set->name);
    g_array_unref(set->programs);
}

GArray *fl_scored_sets_new(void) {
    GArray *sets = g_array_new(false, false, sizeof(fl_scored_set));
    g_array_set_clear_func(sets, clear_set);
    return sets;
}

static GArray *add_set(GArray *sets, const char *name, fl_set_kind kind) {
    const fl_scored_set set = {g_utf8_make_valid(name, -1), kind,
                               g_array_new(false, true, sizeof(fl_scored))};
    g_array_set_clear_func(set.programs, clear_scored);
    g_array_append_val(sets, set);
    return set.programs;
}

static fl_scored *add_program(GArray *programs, const fl_record *record) {
    g_array_append_vals(programs, &(fl_scored){.record = record}, 1);
    return &g_array_index(programs, fl_scored, programs->len - 1);
}

static void set_rate(fl_scored *scored, const fl_predictor *predictor, fl_method_kind kind,
                     fl_outcome outcome, double rate, GArray *calibration) {
    scored->rates[kind][outcome] = fl_calibrated(calibration, rate, FL_PREDICTION_CONFIDENCE);
    if (kind == fl_predictor_best(predictor)) {
        scored->calibrations[outcome] = g_array_ref(calibration);
    }
}

static void add_cross_validated(GArray *programs, const fl_study *study, guint index) {
    fl_scored *scored = add_program(programs, study->dataset->pdata[index]);
    for (fl_method_kind kind = 0; kind < FL_METHOD_COUNT; kind++) {
        for (fl_outcome i = 0; study->held_out[kind] && i < FL_OUTCOME_COUNT; i++) {
            g_autoptr(GArray) calibration =
                fl_study_calibration(study, kind, i, fl_record_family(scored->record));
            set_rate(scored, study->predictor, kind, i, study->held_out[kind][index].of[i],
                     calibration);
        }
    }
}

void fl_score_study(GArray *sets, const fl_study *study) {
    GArray *all = add_set(sets, "cross-validation", FL_CROSS_VALIDATED);
    GArray *outside =
        add_set(sets, "cross-validation, outside programs", FL_CROSS_VALIDATED_OUTSIDE);
    for (guint i = 0; i < study->dataset->len; i++) {
        add_cross_validated(all, study, i);
        if (fl_record_is_outside(study->dataset->pdata[i])) {
            add_cross_validated(outside, study, i);
        }
    }
    if (outside->len == all->len || !study->predictor->calibrated_outside) {
        g_array_set_size(sets, sets->len - 1);
    }
}

static bool add_held_out(GArray *programs, const fl_record *record, const fl_predictor *predictor,
                         fl_error *error) {
    fl_prediction predictions[FL_METHOD_COUNT] = {0};
    for (fl_method_kind kind = 0; kind < FL_METHOD_COUNT; kind++) {
        const fl_method *method = predictor->methods[kind];
        if (method && !fl_method_predict(method, record->features, &predictions[kind], error)) {
            return fl_blame(error, record->texts[FL_NAME]);
        }
    }
    const fl_novelty novelty = predictions[fl_predictor_best(predictor)].novelty;
    if (novelty.distance < rounding_distance) {
        return true;
    }
    fl_scored *scored = add_program(programs, record);
    scored->unfamiliar = novelty.unfamiliar;
    for (fl_method_kind kind = 0; kind < FL_METHOD_COUNT; kind++) {
        for (fl_outcome i = 0; predictor->methods[kind] && i < FL_OUTCOME_COUNT; i++) {
            set_rate(scored, predictor, kind, i, predictions[kind].rates.of[i],
                     predictor->methods[kind]->calibrations[i]);
        }
    }
    return true;
}

bool fl_score_held_out(GArray *sets, const char *name, const GPtrArray *dataset,
                       const fl_predictor *predictor, size_t *seen, fl_error *error) {
    GArray *programs = add_set(sets, name, FL_HELD_OUT);
    for (guint i = 0; i < dataset->len; i++) {
        if (!add_held_out(programs, dataset->pdata[i], predictor, error)) {
            return fl_blame(error, name);
        }
    }
    *seen = dataset->len - programs->len;
    if (programs->len == 0) {
        g_array_set_size(sets, sets->len - 1);
    }
    return true;
}
