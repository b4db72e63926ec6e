/* What is stored, and said, about a trial on a model. */
#pragma once

#include "workloads/vit/injector.h"

enum {
    FL_MODEL_COLUMNS = 11
};
extern const fl_column fl_model_columns[FL_MODEL_COLUMNS];

/* What the protected variant's replay showed. */
typedef enum {
    FL_NOT_REPLAYED,
    FL_TRANSIENT,
    FL_PERSISTENT
} fl_diagnosis;

typedef struct {
    const fl_golden_image *golden;
    const fl_layer *layer;
    fl_answer injected;
    fl_answer protected;
    fl_diagnosis diagnosis;
    bool out_of_range;
} fl_findings;

/* Fills the trial's causes and cells, and emits it. */
void fl_record_trial(const fl_study *study, fl_target target, const fl_findings *findings,
                     fl_trial *trial, const fl_batch *batch);
