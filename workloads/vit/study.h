/* A model with its images and protection: the state of the ViT workload, and its set-up. */
#pragma once

#include "harness/matrix/plan.h"
#include "workloads/vit/inference.h"

/* An image of the golden set. */
typedef struct {
    fl_picture picture;
    fl_answer answer;
    bool alarmed; /* with no fault */
} fl_golden_image;

typedef struct {
    fl_context *context;
    fl_checkpoint *checkpoint;
    const fl_vit_config *config;
    fl_plan *plan; /* may be NULL */
    fl_album measured;
    fl_album calibration; /* its images may be the measured ones, and its pictures never are */
    bool labelled;

    fl_dtype dtype;
    fl_protection protection;
    fl_checksum_shape checksums;
    fl_correction correction;
    bool attention_layers; /* QK^T and PV are sites, and are protected */
    bool by_importance;    /* how faults are drawn */
    size_t batch;

    /* From fl_study_load on. */
    fl_model *model;
    fl_workspace *space;
    bool splits_attention; /* its products are struck or checked */
    bool whole_runs; /* shortcuts are off, by --naive or because the device cannot bear them */

    /* From calibration on: for each layer, its fault-free ranges by fl_target; or NULL. */
    fl_range (*ranges)[FL_TARGET_COUNT];

    GArray *golden; /* of fl_golden_image */
} fl_study;

/* Opens the checkpoint, the images and the plan. Close the study even if this fails. */
bool fl_study_open(fl_study *study, fl_context *context, const char *name, fl_error *error);
void fl_study_close(fl_study *study);

/* Puts the model on the device, quantised if need be, with its layers' protection chosen. */
bool fl_study_load(fl_study *study, fl_error *error);

/* Whether faults fall in this layer, and `--protect` covers it. */
static inline bool fl_study_includes(const fl_study *study, const fl_layer *layer) {
    return study->attention_layers || !fl_is_attention(layer);
}
