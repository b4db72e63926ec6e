#include "harness/matrix/plan.h"

#include "base/file.h"

#include <math.h>
#include <string.h>

json_t *fl_plan_layer_json(const char *name, const fl_threshold *threshold) {
    return json_pack("{s:s, s:f, s:f, s:f, s:f}", "name", name, "centre", threshold->centre,
                     "fixed", threshold->fixed, "relative", threshold->relative, "input_gain",
                     threshold->input_gain);
}

static bool read_layer(fl_plan *plan, json_t *json, fl_planned_layer *layer, fl_error *error) {
    fl_threshold *threshold = &layer->threshold;
    json_error_t problem;
    const int failed =
        plan->protection == FL_DUPLICATE
            ? json_unpack_ex(json, &problem, 0, "{s:s}", "name", &layer->name)
            : json_unpack_ex(json, &problem, 0, "{s:s, s:F, s:F, s:F, s:F !}", "name", &layer->name,
                             "centre", &threshold->centre, "fixed", &threshold->fixed, "relative",
                             &threshold->relative, "input_gain", &threshold->input_gain);
    if (failed) {
        return fl_fail(error, FL_BAD_INPUT, "layer %zu: %s", plan->layer_count + 1, problem.text);
    }
    return (threshold->fixed >= 0 && threshold->relative >= 0 && threshold->input_gain >= 0) ||
           fl_fail(error, FL_BAD_INPUT, "%s has a negative threshold", layer->name);
}

/* Some programs save 1 as 1.0. Anything but a positive whole number gives 0. */
static json_int_t whole_member(const fl_plan *plan, const char *name) {
    const double value = json_number_value(json_object_get(plan->json, name));
    return value >= 1 && value <= INT32_MAX && value == floor(value) ? (json_int_t)value : 0;
}

static bool read_method(fl_plan *plan, const char *method, fl_error *error) {
    if (strcmp(method, "duplicate") == 0) {
        plan->protection = FL_DUPLICATE;
        return true;
    }
    plan->protection = FL_CHECKSUM;
    const json_int_t tiles = whole_member(plan, "checksum_tiles");
    const char *precision = json_string_value(json_object_get(plan->json, "checksum_precision"));
    const fl_dtype precisions[] = {FL_FP16, FL_FP32, FL_FP64};
    for (size_t i = 0; i < G_N_ELEMENTS(precisions); i++) {
        if (g_strcmp0(precision, fl_dtype_name(precisions[i])) == 0 && tiles >= 1 &&
            tiles <= FL_MAX_TILES && strcmp(method, "checksum") == 0) {
            plan->checksums = (fl_checksum_shape){precisions[i], (size_t)tiles};
            return true;
        }
    }
    return fl_fail(error, FL_BAD_INPUT,
                   "protect must be duplicate, or checksum with checksum_tiles from 1 to %d and a "
                   "checksum_precision of fp16, fp32 or fp64",
                   FL_MAX_TILES);
}

static bool read_members(fl_plan *plan, fl_error *error) {
    const json_int_t version = whole_member(plan, "faultline_plan");
    if (version < 1) {
        return fl_fail(
            error, FL_BAD_INPUT,
            "was not written by 'faultline plan': it has no version number in \"faultline_plan\"");
    }
    if (version > FL_PLAN_VERSION) {
        return fl_fail(error, FL_BAD_INPUT,
                       "has format version %lld, and Faultline " FL_VERSION
                       " reads up to version %d; use a newer Faultline",
                       version, FL_PLAN_VERSION);
    }
    const char *method = NULL;
    json_t *layers = NULL;
    json_error_t problem;
    if (json_unpack_ex(plan->json, &problem, 0, "{s:s, s:s, s:s, s:s, s:s, s:o}", "model",
                       &plan->model, "model_hash", &plan->model_hash, "dtype", &plan->dtype,
                       "device", &plan->device, "protect", &method, "layers", &layers)) {
        return fl_fail(error, FL_BAD_INPUT, "%s", problem.text);
    }
    if (!read_method(plan, method, error)) {
        return false;
    }
    plan->layers = g_new0(fl_planned_layer, json_array_size(layers));
    for (; plan->layer_count < json_array_size(layers); plan->layer_count++) {
        if (!read_layer(plan, json_array_get(layers, plan->layer_count),
                        &plan->layers[plan->layer_count], error)) {
            return false;
        }
    }
    return plan->layer_count > 0 || fl_fail(error, FL_BAD_INPUT, "lists no layers");
}

fl_plan *fl_plan_read(const char *path, fl_error *error) {
    fl_plan *plan = g_new0(fl_plan, 1);
    plan->json = fl_file_read_object(path, error);
    if (!plan->json || !read_members(plan, error)) {
        fl_error_name(error, path);
        fl_plan_free(plan);
        return NULL;
    }
    return plan;
}

void fl_plan_free(fl_plan *plan) {
    if (plan) {
        json_decref(plan->json);
        g_free(plan->layers);
        g_free(plan);
    }
}
