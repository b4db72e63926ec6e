#include "predictor/model/study.h"

#include "predictor/model/calibration.h"

void fl_study_free(fl_study *study) {
    if (!study) {
        return;
    }
    fl_predictor_free(study->predictor);
    for (size_t i = 0; i < FL_METHOD_COUNT; i++) {
        g_free(study->held_out[i]);
    }
    for (size_t i = 0; i < FL_ABLATION_STAGES; i++) {
        g_free(study->ablation[i]);
    }
    for (size_t i = 0; i < FL_TRAINED_METHODS; i++) {
        for (size_t learned = 0; learned < FL_LEARNED_COUNT; learned++) {
            g_clear_pointer(&study->candidates[i][learned], g_array_unref);
            g_free(study->votes[i][learned]);
        }
    }
    g_free(study);
}

GArray *fl_study_calibration(const fl_study *study, fl_method_kind kind, fl_outcome outcome,
                             const char *without_family) {
    GArray *errors = fl_doubles_new();
    for (guint i = 0; i < study->dataset->len; i++) {
        const fl_record *record = study->dataset->pdata[i];
        if ((fl_record_is_outside(record) || !study->predictor->calibrated_outside) &&
            g_strcmp0(fl_record_family(record), without_family) != 0) {
            const double error = fl_scaled_error(study->held_out[kind][i].of[outcome],
                                                 fl_record_rate(record, outcome));
            g_array_append_val(errors, error);
        }
    }
    g_array_sort(errors, fl_compare_doubles);
    return errors;
}
