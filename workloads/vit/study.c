#include "workloads/vit/study.h"

#include "base/file.h"
#include "base/hash.h"
#include "harness/matrix/independence.h"
#include "workloads/vit/calibration.h"

#include <omp.h>
#include <string.h>
#include <xxhash.h>

enum {
    CALIBRATION_SHARE = 5,
    /* The head has one row a picture, so crops make up a set that is smaller than this. */
    FEWEST_CALIBRATION_PICTURES = 16,
    GPU_BATCH = 256,
};

static json_t *hash_of(const json_t *json) {
    char *text = json_dumps(json, JSON_SORT_KEYS | JSON_COMPACT);
    const uint64_t hash = XXH3_64bits(text, strlen(text));
    free(text);
    return fl_hash_to_json(hash);
}

static bool check_plan_holds(const fl_study *study, fl_error *error) {
    const fl_plan *plan = study->plan;
    const char *hash = json_string_value(json_object_get(study->context->facts, "model_hash"));
    if (strcmp(plan->model_hash, hash) != 0) {
        return fl_fail(error, FL_BAD_INPUT, "the plan is for other weights, those of %s",
                       plan->model);
    }
    if (strcmp(plan->dtype, fl_dtype_name(study->dtype)) != 0) {
        return fl_fail(error, FL_BAD_INPUT, "the plan is for --dtype %s", plan->dtype);
    }
    if (strcmp(plan->device, study->context->device->name) != 0) {
        return fl_fail(
            error, FL_BAD_INPUT,
            "the plan was calibrated and checked on %s, and this is %s; make a plan here",
            plan->device, study->context->device->name);
    }
    return true;
}

static bool open_plan(fl_study *study, fl_error *error) {
    const fl_experiment *experiment = study->context->experiment;
    if (!fl_option_given(experiment, "plan")) {
        return true;
    }
    const char *const decided[] = {"protect", "threshold", "false-alarm-rate", "checksum-tiles",
                                   "checksum-precision"};
    for (size_t i = 0; i < G_N_ELEMENTS(decided); i++) {
        if (fl_option_given(experiment, decided[i])) {
            return fl_fail(error, FL_BAD_INPUT, "--%s cannot be used with --plan, which decides it",
                           decided[i]);
        }
    }
    study->plan = fl_plan_read(fl_option_text(experiment, "plan"), error);
    if (!study->plan || !check_plan_holds(study, error)) {
        return false;
    }
    study->protection = study->plan->protection;
    study->checksums = study->plan->checksums;
    json_object_set_new(study->context->inputs, "plan", hash_of(study->plan->json));
    json_object_set_new(study->context->facts, "protected", json_true());
    return true;
}

/* Crop 0 of each image in `chosen`; or, with `crops`, crops 1 to `crops` of each. */
static void fill_album(fl_album *album, const bool *chosen, uint64_t crops, size_t fewest) {
    GArray *pictures = g_array_new(false, false, sizeof(fl_picture));
    const size_t images = fl_images_count(album->images);
    for (uint64_t crop = crops ? 1 : 0; crop <= crops || pictures->len < fewest; crop++) {
        for (size_t image = 0; image < images; image++) {
            if (!chosen || chosen[image]) {
                const fl_picture picture = {image, crop};
                g_array_append_val(pictures, picture);
            }
        }
    }
    album->count = pictures->len;
    album->pictures = (void *)g_array_free(pictures, false);
}

static bool hold_out_calibration(fl_study *study, bool *measured, fl_error *error) {
    const size_t count = fl_images_count(study->measured.images);
    if (count < 2) {
        return fl_fail(error, FL_BAD_INPUT,
                       "one image cannot be both measured and calibrated on; add images, or give "
                       "--calibration-images DIR");
    }
    g_autofree size_t *order = g_new(size_t, count);
    g_autofree bool *held_out = g_new0(bool, count);
    fl_random random =
        fl_random_stream(fl_option_count(study->context->experiment, "seed"), "calibration", 0);
    fl_random_permutation(&random, order, count);
    for (size_t i = 0; i < (count + CALIBRATION_SHARE - 1) / CALIBRATION_SHARE; i++) {
        held_out[order[i]] = true;
        measured[order[i]] = false;
    }
    study->calibration.images = study->measured.images;
    fill_album(&study->calibration, held_out, 0, FEWEST_CALIBRATION_PICTURES);
    return true;
}

static bool check_apart(const fl_images *measured, const fl_images *calibration, fl_error *error) {
    g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < fl_images_count(measured); i++) {
        g_hash_table_add(hashes, GSIZE_TO_POINTER(fl_images_hash(measured, i)));
    }
    for (size_t i = 0; i < fl_images_count(calibration); i++) {
        if (g_hash_table_contains(hashes, GSIZE_TO_POINTER(fl_images_hash(calibration, i)))) {
            return fl_fail(error, FL_BAD_INPUT,
                           "the calibration image %s is among those measured; use other images, or "
                           "leave out --calibration-images to set a fifth aside",
                           fl_images_name(calibration, i));
        }
    }
    return true;
}

static bool open_calibration_folder(fl_study *study, const char *folder, fl_error *error) {
    study->calibration.images =
        fl_images_open(folder, study->config, "calibration_images", study->context, error);
    if (!study->calibration.images ||
        !check_apart(study->measured.images, study->calibration.images, error)) {
        return false;
    }
    fill_album(&study->calibration, NULL, 0, FEWEST_CALIBRATION_PICTURES);
    return true;
}

static bool open_measured(fl_study *study, fl_error *error) {
    const fl_experiment *experiment = study->context->experiment;
    const char *folder = fl_option_text(experiment, "images");
    if (folder) {
        study->measured.images =
            fl_images_open(folder, study->config, "images", study->context, error);
        return study->measured.images;
    }
    if (!study->config->synthetic && experiment->command != FL_COMMAND_BENCH) {
        return fl_fail(error, FL_BAD_INPUT, "%s needs --images DIR", experiment->workload);
    }
    study->measured.images =
        fl_images_synthetic(study->config, fl_option_count(experiment, "synthetic-images"),
                            fl_option_count(experiment, "seed"));
    return true;
}

static bool open_images(fl_study *study, fl_error *error) {
    const fl_experiment *experiment = study->context->experiment;
    if (!open_measured(study, error)) {
        return false;
    }
    const size_t count = fl_images_count(study->measured.images);
    study->labelled =
        !study->config->synthetic && fl_images_label(study->measured.images, 0) != FL_NO_LABEL;
    g_autofree bool *measured = g_new(bool, count);
    memset(measured, true, count * sizeof *measured);

    /* A campaign always sets images aside, so that its faults do not depend on --protect. */
    const bool calibrates = experiment->command == FL_COMMAND_INJECT || study->dtype == FL_INT8 ||
                            fl_needs_thresholds(study);
    const char *folder = fl_option_text(experiment, "calibration-images");
    if (folder ? !open_calibration_folder(study, folder, error)
               : calibrates && !hold_out_calibration(study, measured, error)) {
        return false;
    }
    fill_album(&study->measured, measured, fl_option_count(experiment, "crops"), 0);
    return true;
}

bool fl_study_open(fl_study *study, fl_context *context, const char *name, fl_error *error) {
    const fl_experiment *experiment = context->experiment;
    const fl_dtype dtype = fl_option_choice(experiment, "dtype");
    const size_t batch =
        context->device->asynchronous ? GPU_BATCH : (size_t)CLAMP(omp_get_max_threads(), 4, 16);
    *study = (fl_study){
        .context = context,
        .dtype = dtype,
        .protection = fl_option_choice(experiment, "protect"),
        .checksums = fl_checksum_shape_for(experiment, dtype),
        .correction = fl_option_choice(experiment, "correct"),
        .attention_layers = fl_option_is(experiment, "layers", "matmul"),
        .batch =
            fl_option_given(experiment, "batch") ? fl_option_count(experiment, "batch") : batch,
        .whole_runs = fl_option_flag(experiment, "naive"),
        .golden = g_array_new(false, false, sizeof(fl_golden_image)),
    };
    if (dtype != FL_FP32 && dtype != FL_FP16 && dtype != FL_BF16 && dtype != FL_INT8) {
        return fl_fail(error, FL_BAD_INPUT, "models run in fp32, fp16, bf16 or int8, not in %s",
                       fl_dtype_name(dtype));
    }
    study->checkpoint = fl_checkpoint_open(name, context, error);
    if (!study->checkpoint) {
        return false;
    }
    study->config = fl_checkpoint_config(study->checkpoint);
    json_object_set_new(context->facts, "model_hash", hash_of(context->inputs));
    if (study->config->synthetic) {
        fl_note(context, "The weights are random: this run is no evidence about a trained model.");
    }
    if (!open_plan(study, error)) {
        return false;
    }
    fl_note_idle_options(context, study->protection);
    return open_images(study, error);
}

void fl_study_close(fl_study *study) {
    fl_workspace_free(study->space);
    fl_model_free(study->model);
    if (study->calibration.images && study->calibration.images != study->measured.images) {
        fl_images_close(study->calibration.images);
    }
    g_clear_pointer(&study->measured.images, fl_images_close);
    g_clear_pointer(&study->checkpoint, fl_checkpoint_close);
    g_free(study->calibration.pictures);
    g_free(study->measured.pictures);
    g_free(study->ranges);
    g_array_unref(study->golden);
    fl_plan_free(study->plan);
}

static fl_layer *layer_named(const fl_model *model, const char *name) {
    for (size_t i = 0; i < model->layer_count; i++) {
        if (strcmp(model->layers[i].name, name) == 0) {
            return &model->layers[i];
        }
    }
    return NULL;
}

static bool choose_protection(fl_study *study, fl_error *error) {
    study->splits_attention = study->attention_layers;
    for (size_t i = 0; !study->plan && i < study->model->layer_count; i++) {
        fl_layer *layer = &study->model->layers[i];
        layer->protection = fl_study_includes(study, layer) ? study->protection : FL_UNPROTECTED;
    }
    for (size_t i = 0; study->plan && i < study->plan->layer_count; i++) {
        const char *name = study->plan->layers[i].name;
        fl_layer *layer = layer_named(study->model, name);
        if (!layer || layer->protection != FL_UNPROTECTED) {
            return fl_fail(error, FL_BAD_INPUT, "the plan names %s %s", name,
                           layer ? "twice" : "and the model has no such layer");
        }
        layer->protection = study->protection;
        study->splits_attention |= fl_is_attention(layer);
    }
    return true;
}

static bool rows_are_independent(const fl_study *study) {
    bool independent = true;
    for (fl_layer_kind kind = 0; independent && kind < FL_LAYER_KINDS; kind++) {
        const fl_layer *layer = fl_model_layer(study->model, kind, 0);
        independent =
            !layer->linear || fl_rows_are_independent(study->model->device, layer->linear,
                                                      &layer->spec, layer->spec.typical_rows);
    }
    return independent;
}

bool fl_study_load(fl_study *study, fl_error *error) {
    fl_device *device = study->context->device;
    g_autoptr(GPtrArray) peaks = study->dtype == FL_INT8 ? fl_profile_inputs(study, error) : NULL;
    if (study->dtype == FL_INT8 && !peaks) {
        return false;
    }
    study->model = fl_model_new(device, study->config, study->dtype, study->batch);
    const fl_checksum_shape checksums =
        study->protection == FL_CHECKSUM ? study->checksums : (fl_checksum_shape){0};
    if (!choose_protection(study, error) ||
        !fl_model_load(study->model, study->checkpoint, checksums,
                       peaks ? (float **)peaks->pdata : NULL, error)) {
        return false;
    }
    for (size_t i = 0; study->plan && i < study->plan->layer_count; i++) {
        const fl_planned_layer *planned = &study->plan->layers[i];
        layer_named(study->model, planned->name)->sums.threshold = planned->threshold;
    }
    if (study->context->experiment->command == FL_COMMAND_INJECT && !study->whole_runs &&
        !rows_are_independent(study)) {
        study->whole_runs = true;
        fl_note(study->context, "A row's bits depend on the product's shape here, so each trial is "
                                "a whole run.");
    }
    study->space = fl_workspace_new(study->model, device, study->whole_runs ? 1 : study->batch,
                                    study->splits_attention);
    return device->ops->finish(device, error);
}
