/* The plan file: which layers to protect, how, and what it was made for. It is JSON, specified in
 * docs/plan-file.md. */
#pragma once

#include "harness/matrix/checksum.h"

enum {
    FL_PLAN_VERSION = 1
};

typedef struct {
    const char *name;
    fl_threshold threshold;
} fl_planned_layer;

/* Strings belong to `json`. */
typedef struct {
    json_t *json;
    const char *model;
    const char *model_hash;
    const char *dtype;
    const char *device;
    fl_protection protection;
    fl_checksum_shape checksums;
    fl_planned_layer *layers;
    size_t layer_count;
} fl_plan;

fl_plan *fl_plan_read(const char *path, fl_error *error);
void fl_plan_free(fl_plan *plan);

/* A threshold as a plan's layer holds it: a new object, with the layer's name first. */
json_t *fl_plan_layer_json(const char *name, const fl_threshold *threshold);
