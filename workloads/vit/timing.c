#include "workloads/vit/timing.h"

#include "workloads/vit/costs.h"
#include "workloads/vit/forward.h"

static fl_case count_costs(const fl_study *study) {
    const fl_model *model = study->model;
    const double images = (double)study->space->capacity;
    fl_case costs = {.bytes = fl_model_weight_bytes(model)};
    for (size_t i = 0; i < model->layer_count; i++) {
        const fl_layer *layer = &model->layers[i];
        const double operations = 2 * fl_layer_multiply_adds(layer);
        costs.operations += images * operations;
        costs.protection_bytes += fl_layer_protection_bytes(layer, layer->protection);
        if (layer->protection != FL_UNPROTECTED) {
            costs.protection_operations +=
                images * (layer->protection == FL_CHECKSUM ? fl_layer_checksum_operations(layer)
                                                           : operations);
        }
    }
    return costs;
}

bool fl_model_timing_init(fl_model_timing *timing, fl_study *study, fl_error *error) {
    const fl_experiment *experiment = study->context->experiment;
    const bool corrects =
        study->protection != FL_UNPROTECTED && fl_option_given(experiment, "correct");
    *timing = (fl_model_timing){.study = study, .count = corrects ? 2 : 1};
    timing->names[0] = g_strdup(experiment->workload);
    timing->names[1] = g_strdup_printf("%s, one alarm, %s", experiment->workload,
                                       fl_option_text(experiment, "correct"));
    for (size_t i = 0; i < timing->count; i++) {
        timing->cases[i] = count_costs(study);
        timing->cases[i].name = timing->names[i];
    }
    const size_t batch = study->space->capacity;
    json_object_set_new(study->context->facts, "batch", json_integer((json_int_t)batch));
    fl_note(study->context,
            "One run is a batch of %zu images, from patches on the device to logits.", batch);
    g_autofree fl_picture *pictures = g_new(fl_picture, batch);
    for (size_t i = 0; i < batch; i++) {
        pictures[i] = study->measured.pictures[i % study->measured.count];
    }
    return fl_load_pictures(study->space, study->measured.images, pictures, batch, error);
}

void fl_model_timing_clear(fl_model_timing *timing) {
    g_free(timing->names[0]);
    g_free(timing->names[1]);
}

typedef struct {
    fl_hooks hooks;
    const fl_layer *layer; /* NULL once it is struck */
} saboteur;

static void spoil_output(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    saboteur *state = (saboteur *)hooks;
    if (layer == state->layer) {
        const fl_view y = fl_workspace_view(space, layer, FL_IN_OUTPUT);
        const uint64_t largest = fl_dtype_encode(y.dtype, INFINITY);
        space->device->ops->upload(space->device, y.data, &largest, fl_dtype_size(y.dtype));
        state->layer = NULL;
    }
}

/* A stride of the golden ratio's share of the layers spreads a few runs over all depths. */
static const fl_layer *next_protected_layer(fl_model_timing *timing) {
    const fl_model *model = timing->study->model;
    for (;;) {
        const double place = fmod((double)timing->next_layer++ * (sqrt(5) - 1) / 2, 1);
        const fl_layer *layer = &model->layers[(size_t)(place * (double)model->layer_count)];
        if (layer->protection != FL_UNPROTECTED) {
            return layer;
        }
    }
}

bool fl_model_time(fl_model_timing *timing, size_t index, fl_variant variant, uint64_t runs,
                   double *seconds, fl_error *error) {
    fl_workspace *space = timing->study->space;
    g_autoptr(GArray) alarms = g_array_new(false, false, sizeof(fl_alarm));
    saboteur fault = {.hooks.multiplied = spoil_output};
    const fl_pass_plan plan = {.protect = variant == FL_PROTECTED,
                               .alarms = alarms,
                               .correction = timing->study->correction,
                               .hooks = &fault.hooks};
    space->device->ops->start_timer(space->device);
    for (uint64_t run = 0; run < runs; run++) {
        fault.layer = index == 1 && plan.protect ? next_protected_layer(timing) : NULL;
        fl_forward(space, space->capacity, &plan);
    }
    *seconds = space->device->ops->stop_timer(space->device);
    return space->device->ops->finish(space->device, error);
}
