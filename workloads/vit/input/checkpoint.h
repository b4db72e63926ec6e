/* A vision transformer's configuration and weights, in one form whatever their source: a Hugging
 * Face or timm checkpoint in a folder or on the hub, or a seeded synthetic model. */
#pragma once

#include "harness/workload.h"
#include "workloads/vit/input/preprocess.h"

typedef struct {
    fl_preprocess preprocess; /* holds the size of the input and of a patch */
    size_t patches;           /* of one image */
    size_t patch_values;      /* channels x patch height x patch width */
    size_t prefix_tokens;     /* the class token, and a distillation token if there is one */
    size_t classifiers;       /* head i reads token i, and their logits are averaged: 1 or 2 */
    size_t width;
    size_t hidden; /* the width of the MLP */
    size_t heads;  /* of attention; it divides `width` */
    size_t depth;  /* at least 1 */
    size_t classes;
    float epsilon;
    fl_activation activation;
    char **class_names; /* `classes` of them, or NULL if the checkpoint has none */
    bool synthetic;
} fl_vit_config;

/* Each has a weight and a bias; a bias that the checkpoint lacks is zeros. */
typedef enum {
    FL_PART_EMBED,    /* [width][patch_values] */
    FL_PART_POSITION, /* weight [prefix_tokens + patches][width]: the position embedding;
                       * bias [prefix_tokens][width]: the tokens themselves */
    FL_PART_NORM1,    /* this part and the next five are a block's */
    FL_PART_QKV,      /* [3 * width][width]: all of Q, then K, then V */
    FL_PART_PROJ,     /* [width][width] */
    FL_PART_NORM2,
    FL_PART_FC1, /* [hidden][width] */
    FL_PART_FC2, /* [width][hidden] */
    FL_PART_NORM,
    FL_PART_HEAD, /* [classes][width], one for each classifier */
} fl_vit_part;

/* The caller frees both arrays with g_free. */
typedef struct {
    float *weight;
    float *bias;
} fl_parameters;

typedef struct fl_checkpoint fl_checkpoint;

/* `name` is what follows "model:". Downloads what the cache lacks, checks that every tensor is
 * there with the right shape and that none is left unused, and adds the files' hashes to the
 * context's inputs. */
fl_checkpoint *fl_checkpoint_open(const char *name, fl_context *context, fl_error *error);
void fl_checkpoint_close(fl_checkpoint *checkpoint);

const fl_vit_config *fl_checkpoint_config(const fl_checkpoint *checkpoint);

/* `index` numbers the block or the classifier. The checkpoint keeps nothing resident that it has
 * handed out, so a model costs its size in memory once. */
bool fl_checkpoint_read(fl_checkpoint *checkpoint, fl_vit_part part, size_t index,
                        fl_parameters *parameters, fl_error *error);
