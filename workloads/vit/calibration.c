#include "workloads/vit/calibration.h"

#include "harness/matrix/noise.h"

typedef struct {
    fl_hooks hooks;
    GPtrArray *peaks;
} input_profile;

static void note_peaks(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    float *peaks = ((input_profile *)hooks)->peaks->pdata[fl_layer_number(space->model, layer)];
    if (!peaks) {
        return;
    }
    const fl_view view = fl_workspace_view(space, layer, FL_IN_INPUT);
    g_autofree float *values = fl_download_view(space->device, view);
    for (const float *row = values; row < values + view.rows * view.stride; row += view.stride) {
#pragma omp simd
        for (size_t i = 0; i < view.columns; i++) {
            peaks[i] = MAX(peaks[i], fabsf(row[i]));
        }
    }
}

GPtrArray *fl_profile_inputs(const fl_study *study, fl_error *error) {
    g_autoptr(fl_model) model =
        fl_model_new(study->context->device, study->config, FL_FP32, study->batch);
    if (!fl_model_load(model, study->checkpoint, (fl_checksum_shape){0}, NULL, error)) {
        return NULL;
    }
    g_autoptr(GPtrArray) peaks = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < model->layer_count; i++) {
        const fl_layer *layer = &model->layers[i];
        g_ptr_array_add(peaks, layer->linear ? g_new0(float, layer->spec.inputs) : NULL);
    }
    g_autoptr(fl_workspace) space = fl_workspace_new(model, model->device, study->batch, false);
    input_profile profile = {.hooks.prepared = note_peaks, .peaks = peaks};
    const fl_pass_plan plan = {.hooks = &profile.hooks};
    if (!fl_infer_album(space, &study->calibration, &plan, NULL, NULL, study->context, "Quantising",
                        error)) {
        return NULL;
    }
    return g_steal_pointer(&peaks);
}

bool fl_needs_thresholds(const fl_study *study) {
    return study->protection == FL_CHECKSUM && !study->plan;
}

typedef struct {
    fl_hooks hooks;
    fl_study *study;
    fl_target target; /* whose ranges are wanted beside the outputs' */
    fl_noise *noise;  /* for each layer; or NULL */
} calibrator;

static void include_view(const fl_workspace *space, const fl_layer *layer, fl_target target,
                         fl_range *range) {
    if (target == FL_IN_WEIGHT && layer->linear) {
        *range = layer->weight_range;
    } else {
        fl_range_of_view(range, space->device, fl_workspace_view(space, layer, target));
    }
}

static void observe_layer(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    const calibrator *state = (calibrator *)hooks;
    const size_t number = fl_layer_number(space->model, layer);
    if (state->noise && layer->protection == FL_CHECKSUM) {
        fl_checksum traced = layer->sums;
        traced.trace = space->rooms[layer->kind].trace;
        fl_noise_add_trace(&state->noise[number], space->device, &traced,
                           fl_workspace_rows(space, layer));
    }
}

static void profile_layer(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    const calibrator *state = (calibrator *)hooks;
    if (state->study->ranges && fl_study_includes(state->study, layer)) {
        fl_range *ranges = state->study->ranges[fl_layer_number(space->model, layer)];
        include_view(space, layer, FL_IN_OUTPUT, &ranges[FL_IN_OUTPUT]);
        if (state->target != FL_IN_OUTPUT) {
            include_view(space, layer, state->target, &ranges[state->target]);
        }
    }
}

static double checks_an_inference(const fl_model *model) {
    double checks = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const fl_layer *layer = &model->layers[i];
        checks += layer->protection == FL_CHECKSUM ? (double)(layer->rows * layer->sums.tiles) : 0;
    }
    return checks;
}

/* One row for each octave that holds a sample, from the most negative to the most positive. */
static void add_histogram(json_t *rows, const char *name, const fl_noise *noise) {
    enum {
        OCTAVES = FL_NOISE_BINS / FL_NOISE_BINS_AN_OCTAVE
    };
    for (int place = -OCTAVES; place < OCTAVES; place++) {
        const size_t first = (size_t)(place < 0 ? -place - 1 : place) * FL_NOISE_BINS_AN_OCTAVE;
        json_int_t count = 0;
        for (size_t bin = first; bin < first + FL_NOISE_BINS_AN_OCTAVE; bin++) {
            count += (json_int_t)noise->by_sign[place >= 0][bin];
        }
        const double near = fl_noise_bin_start(first);
        const double far = fl_noise_bin_start(first + FL_NOISE_BINS_AN_OCTAVE);
        if (count > 0) {
            json_array_append_new(rows, json_pack("[s f f I]", name, place < 0 ? -far : near,
                                                  place < 0 ? -near : far, count));
        }
    }
}

static void record_thresholds(const fl_study *study, const fl_noise *noise) {
    json_t *thresholds = json_array();
    json_t *summary = json_array();
    json_t *histograms = json_array();
    double head_allowance = 0;
    for (size_t i = 0; i < study->model->layer_count; i++) {
        const fl_layer *layer = &study->model->layers[i];
        if (layer->protection != FL_CHECKSUM) {
            continue;
        }
        const double allowance = fl_noise_largest_allowance(&noise[i], &layer->sums.threshold);
        json_array_append_new(thresholds, fl_plan_layer_json(layer->name, &layer->sums.threshold));
        json_array_append_new(
            summary,
            json_pack("[s I I f f f f]", layer->name, (json_int_t)layer->sums.tiles,
                      (json_int_t)noise[i].count, noise[i].sum_of_magnitudes / noise[i].count,
                      sqrt(noise[i].sum_of_squares / noise[i].count),
                      fl_noise_typical_allowance(&noise[i], &layer->sums.threshold), allowance));
        add_histogram(histograms, layer->name, &noise[i]);
        head_allowance = layer->kind == FL_HEAD ? MAX(head_allowance, allowance) : 0;
    }
    json_object_set_new(study->context->facts, "checksums",
                        json_pack("{s:s, s:I, s:o}", "precision",
                                  fl_dtype_name(study->checksums.precision), "tiles",
                                  (json_int_t)study->checksums.tiles, "layers", thresholds));
    /* A lead that the head's own checksum could not see being closed. */
    json_object_set_new(study->context->facts, "near_tie_margin", json_real(head_allowance));
    fl_add_table(study->context, "thresholds", "Fault-free checksum discrepancies, and thresholds",
                 json_pack("[s s s s s s s]", "layer", "tiles", "samples", "mean magnitude",
                           "root mean square", "typical threshold", "largest threshold"),
                 summary, false);
    fl_add_table(study->context, "discrepancies", "Histograms of fault-free checksum discrepancies",
                 json_pack("[s s s s]", "layer", "from", "to", "samples"), histograms, false);
}

static bool fit_thresholds(fl_study *study, const fl_noise *noise, fl_error *error) {
    const fl_experiment *experiment = study->context->experiment;
    const double rate =
        fl_option_real(experiment, "false-alarm-rate") / checks_an_inference(study->model);
    for (size_t i = 0; i < study->model->layer_count; i++) {
        fl_layer *layer = &study->model->layers[i];
        if (layer->protection == FL_CHECKSUM &&
            !fl_noise_fit(&noise[i], fl_option_choice(experiment, "threshold"),
                          fl_layer_output_type(layer), rate, &layer->sums.threshold, error)) {
            return fl_fail(error, error->status, "%s: %s", layer->name, error->message);
        }
    }
    record_thresholds(study, noise);
    return true;
}

static void record_ranges(const fl_study *study, fl_target target) {
    json_t *rows = json_array();
    for (size_t i = 0; i < study->model->layer_count; i++) {
        const fl_range range = study->ranges[i][target];
        if (fl_study_includes(study, &study->model->layers[i])) {
            json_array_append_new(rows, json_pack("[s o? o?]", study->model->layers[i].name,
                                                  json_real(range.low), json_real(range.high)));
        }
    }
    fl_add_table(study->context, "ranges",
                 "The range of the struck values on the calibration images",
                 json_pack("[s s s]", "layer", "lowest", "highest"), rows, false);
}

static void start_ranges(fl_study *study) {
    study->ranges = g_malloc_n(study->model->layer_count, sizeof *study->ranges);
    for (size_t i = 0; i < study->model->layer_count; i++) {
        for (size_t target = 0; target < FL_TARGET_COUNT; target++) {
            study->ranges[i][target] = FL_EMPTY_RANGE;
        }
    }
}

/* A NULL arena takes the traces away again. */
static void give_traces(fl_workspace *space, fl_arena *arena) {
    for (fl_layer_kind kind = 0; kind < FL_LAYER_KINDS; kind++) {
        const fl_layer *layer = fl_model_layer(space->model, kind, 0);
        const size_t count = space->capacity * layer->rows * layer->sums.tiles;
        space->rooms[kind].trace =
            arena ? fl_arena_allocate(arena, count * sizeof(fl_discrepancy)) : NULL;
    }
}

bool fl_calibrate(fl_study *study, bool profile_ranges, fl_error *error) {
    const bool thresholds = fl_needs_thresholds(study);
    if (!thresholds && !profile_ranges) {
        return true;
    }
    g_autoptr(fl_arena) arena = fl_arena_new(study->context->device);
    g_autofree fl_noise *noise = thresholds ? g_new0(fl_noise, study->model->layer_count) : NULL;
    calibrator state = {.hooks = {.multiplied = profile_layer, .checked = observe_layer},
                        .study = study,
                        .target = fl_option_choice(study->context->experiment, "fault-in"),
                        .noise = noise};
    if (profile_ranges) {
        start_ranges(study);
    }
    const fl_pass_plan plan = {.protect = thresholds, .hooks = &state.hooks};
    give_traces(study->space, arena);
    const bool ran = fl_infer_album(study->space, &study->calibration, &plan, NULL, NULL,
                                    study->context, "Calibrating", error);
    give_traces(study->space, NULL);
    if (ran && profile_ranges) {
        record_ranges(study, state.target);
    }
    return ran && (!thresholds || fit_thresholds(study, noise, error));
}
