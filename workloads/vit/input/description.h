/* What a library's configuration files say of a checkpoint: the model, and where its tensors are.
 * Failures are FL_BAD_INPUT, and leave it to the caller to name the file. */
#pragma once

#include "workloads/vit/input/checkpoint.h"
#include "workloads/vit/input/safetensors.h"

/* Tensors' names. A layer's name is followed by ".weight" or ".bias". */
typedef struct {
    const char *root; /* comes before all but the heads */
    const char *tokens[2];
    const char *position;
    const char *blocks;                      /* then the block's number, then the layer */
    const char *layers[FL_PART_HEAD + 1][3]; /* by part: Q, K and V may be apart; heads by index */
} fl_tensor_names;

typedef struct {
    fl_vit_config config; /* all but `patches` and `patch_values` */
    fl_tensor_names names;
    bool unbiased[FL_PART_HEAD + 1];
    bool unplaced_prefix; /* the position embedding has rows for patches only */
} fl_description;

/* Each takes config.json. The caller frees `config.class_names`, even after a failure. */
bool fl_describe_transformers(const json_t *settings, const fl_tensors *tensors,
                              fl_description *description, fl_error *error);
bool fl_describe_timm(json_t *settings, const fl_tensors *tensors, fl_description *description,
                      fl_error *error);

/* Each refuses, from config.json alone, a model that is not worth downloading. */
bool fl_accept_transformers(const json_t *settings, fl_error *error);
bool fl_accept_timm(json_t *settings, fl_error *error);

/* Completes a transformers description from preprocessor_config.json. */
bool fl_describe_processor(const json_t *settings, const json_t *processor, fl_preprocess *steps,
                           fl_error *error);

/* For the two readers. Side `axis` of a tensor that must have that rank. */
bool fl_describe_side(const fl_tensors *tensors, const char *name, size_t rank, size_t axis,
                      size_t *side, fl_error *error);
bool fl_describe_activation(const char *name, fl_activation *activation, fl_error *error);
bool fl_describe_channels(size_t channels, fl_error *error);

/* From a list, or an object with indices as keys. Absent `names` leave the classes unnamed. */
bool fl_describe_classes(const json_t *names, fl_vit_config *config, fl_error *error);
