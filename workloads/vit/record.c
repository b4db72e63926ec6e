#include "workloads/vit/record.h"

enum {
    IMAGE,
    TOKEN,
    COLUMN,
    CHANGE,
    TOP,
    MARGIN,
    DELTA_LOSS,
    LOGITS,
    PROTECTED_LOGITS,
    RANGE,
    DIAGNOSIS
};

const fl_column fl_model_columns[FL_MODEL_COLUMNS] = {
    [IMAGE] = {"image", FL_COLUMN_INTEGER},
    [TOKEN] = {"token", FL_COLUMN_INTEGER},
    [COLUMN] = {"column", FL_COLUMN_INTEGER},
    [CHANGE] = {"change", FL_COLUMN_REAL},
    [TOP] = {"top1", FL_COLUMN_INTEGER},
    [MARGIN] = {"golden_margin", FL_COLUMN_REAL},
    [DELTA_LOSS] = {"delta_loss", FL_COLUMN_REAL},
    [LOGITS] = {"logits_hash", FL_COLUMN_BITS},
    [PROTECTED_LOGITS] = {"protected_logits_hash", FL_COLUMN_BITS},
    [RANGE] = {"out_of_range", FL_COLUMN_INTEGER},
    [DIAGNOSIS] = {"diagnosis", FL_COLUMN_INTEGER},
};

static uint8_t cause_of(const fl_answer *answer, const fl_answer *golden) {
    if (!answer->finite) {
        return FL_CAUSE_NOT_FINITE;
    }
    if (answer->top != golden->top) {
        return FL_CAUSE_WRONG_RESULT;
    }
    return answer->hash == golden->hash ? FL_CAUSE_IDENTICAL : FL_CAUSE_TOLERATED;
}

/* -1 for a weight, which serves every token. */
static int64_t token_of(const fl_model *model, const fl_layer *layer, fl_target target,
                        size_t row) {
    const bool every_token = target == FL_IN_WEIGHT && layer->linear;
    return every_token ? -1 : (int64_t)fl_token_of_row(model, layer, row);
}

static void explain_answer(const fl_study *study, const fl_batch *batch, const char *variant,
                           const fl_answer *answer) {
    char **names = study->config->class_names;
    if (!answer->finite) {
        fl_explain(batch, "%s: the logits are not finite.", variant);
        return;
    }
    fl_explain(batch, "%s: class %zu (%s) leads by %.6g; the loss is %.6g.", variant, answer->top,
               names ? names[answer->top] : "unnamed", answer->margin, answer->loss);
}

static void explain(const fl_study *study, fl_target target, const fl_findings *findings,
                    const fl_trial *trial, size_t row, const fl_batch *batch) {
    static const char *const targets[FL_TARGET_COUNT] = {"output", "input", "weights"};
    const fl_layer *layer = findings->layer;
    const fl_dtype dtype = fl_target_type(layer, target);
    fl_explain(batch, "On %s, row %zu, column %lld of the %s of %s went from %.9g to %.9g.",
               fl_images_name(study->measured.images, findings->golden->picture.image), row,
               (long long)trial->cells[COLUMN].integer, targets[target], layer->name,
               fl_dtype_decode(dtype, trial->before), fl_dtype_decode(dtype, trial->after));
    explain_answer(study, batch, "Fault-free", &findings->golden->answer);
    explain_answer(study, batch, "Injected", &findings->injected);
    if (study->protection != FL_UNPROTECTED) {
        explain_answer(study, batch, "Protected", &findings->protected);
    }
    if (findings->diagnosis != FL_NOT_REPLAYED) {
        fl_explain(batch, findings->diagnosis == FL_TRANSIENT
                              ? "Replay cleared the alarm: the fault was transient."
                              : "Replay raised the alarm again: the fault is permanent.");
    }
}

void fl_record_trial(const fl_study *study, fl_target target, const fl_findings *findings,
                     fl_trial *trial, const fl_batch *batch) {
    const fl_layer *layer = findings->layer;
    const fl_answer *golden = &findings->golden->answer;
    const fl_dtype dtype = fl_target_type(layer, target);
    const size_t columns = fl_target_columns(layer, target);
    const size_t row = trial->fault.position / columns % fl_target_rows(layer, target);
    const double change =
        fl_dtype_decode(dtype, trial->after) - fl_dtype_decode(dtype, trial->before);
    trial->cause = cause_of(&findings->injected, golden);
    trial->protected_cause = cause_of(&findings->protected, golden);
    fl_cell *cells = trial->cells;
    cells[IMAGE].integer = (int64_t)findings->golden->picture.image;
    cells[TOKEN].integer = token_of(study->model, layer, target, row);
    cells[COLUMN].integer = (int64_t)(trial->fault.position % columns);
    cells[CHANGE].real = change;
    cells[TOP].integer = findings->injected.finite ? (int64_t)findings->injected.top : -1;
    cells[MARGIN].real = golden->margin;
    cells[DELTA_LOSS].real = findings->injected.loss - golden->loss;
    cells[LOGITS].bits = findings->injected.hash;
    cells[PROTECTED_LOGITS].bits = findings->protected.hash;
    cells[RANGE].integer = study->ranges ? findings->out_of_range : -1;
    cells[DIAGNOSIS].integer = findings->diagnosis;
    if (batch->explanation) {
        explain(study, target, findings, trial, row, batch);
    }
    batch->emit(batch, trial);
}
