#include "workloads/vit/costs.h"

#include "workloads/vit/steps.h"

enum {
    COST_REPEATS = 3
};

double fl_model_weight_bytes(const fl_model *model) {
    double bytes = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        bytes += fl_layer_protection_bytes(&model->layers[i], FL_DUPLICATE);
    }
    return bytes;
}

double fl_layer_checksum_operations(const fl_layer *layer) {
    const size_t k = layer->spec.inputs;
    const size_t n = layer->spec.outputs;
    const double rows = fl_checksum_operations(&layer->sums, layer->rows, k, n);
    /* K and V are summed afresh for each head: three operations an element, with their energy. */
    return rows + (fl_is_attention(layer) ? 3.0 * (double)(layer->rows * MIN(k, n)) : 0);
}

typedef struct {
    double product;
    double checksum;
} layer_seconds;

static double time_passes(fl_workspace *space, const fl_layer *layer, bool protect) {
    space->device->ops->start_timer(space->device);
    fl_prepare(space, layer, protect);
    fl_consume(space, layer, protect, false);
    return space->device->ops->stop_timer(space->device);
}

/* For one image, and the least of a few repeats. A checksum's time is a small difference of two
 * noisy ones, so it counts as no less than its operations would take at the product's rate. */
static layer_seconds time_layer(fl_workspace *space, const fl_layer *layer) {
    const fl_view y = fl_workspace_view(space, layer, FL_IN_OUTPUT);
    double product = INFINITY;
    double plain = INFINITY;
    double checked = INFINITY;
    for (int repeat = 0; repeat < COST_REPEATS; repeat++) {
        plain = fmin(plain, time_passes(space, layer, false));
        checked = fmin(checked, time_passes(space, layer, layer->protection == FL_CHECKSUM));
        space->device->ops->start_timer(space->device);
        fl_multiply(space, layer, false);
        /* Duplication also compares its two results. */
        space->device->ops->compare_rows(space->device, space->rooms[layer->kind].alarms,
                                         (fl_rows){y.data, NULL}, (fl_rows){y.data, NULL}, y.rows,
                                         y.stride, y.dtype);
        product = fmin(product, space->device->ops->stop_timer(space->device));
    }
    const double least =
        product * fl_layer_checksum_operations(layer) / (2 * fl_layer_multiply_adds(layer));
    const double images = (double)space->images;
    return (layer_seconds){product / images, fmax(checked - plain, least) / images};
}

/* The sum of the parts, each timed as briefly as the costs that it divides: on a busy machine a
 * whole pass is interrupted far more often than they are. */
static double time_inference(fl_workspace *space) {
    const fl_model *model = space->model;
    double seconds = 0;
    for (fl_layer_kind kind = 0; kind < FL_LAYER_KINDS; kind++) {
        const fl_layer *layer = fl_model_layer(model, kind, 0);
        double least = INFINITY;
        for (int repeat = 0; repeat < COST_REPEATS; repeat++) {
            space->device->ops->start_timer(space->device);
            if (kind != FL_FC1 && kind != FL_FC2) { /* which the layer before prepares */
                fl_prepare(space, layer, false);
            }
            fl_multiply(space, layer, false);
            fl_consume(space, layer, false, false);
            least = fmin(least, space->device->ops->stop_timer(space->device));
        }
        const size_t heads = kind == FL_HEAD ? model->config->classifiers : 1;
        seconds +=
            least * (double)(kind == FL_EMBED || kind == FL_HEAD ? heads : model->config->depth);
    }
    return seconds / (double)space->images;
}

void fl_record_layer_costs(fl_study *study) {
    fl_workspace *space = study->space;
    const fl_model *model = study->model;
    const double inference = time_inference(space);
    layer_seconds kinds[FL_LAYER_KINDS] = {0};
    for (fl_layer_kind kind = 0; kind < FL_LAYER_KINDS; kind++) {
        if (fl_study_includes(study, fl_model_layer(model, kind, 0))) {
            kinds[kind] = time_layer(space, fl_model_layer(model, kind, 0));
        }
    }
    const double bytes = fl_model_weight_bytes(model);
    const bool checksums = study->protection == FL_CHECKSUM;
    json_t *rows = json_array();
    for (size_t i = 0; i < model->layer_count; i++) {
        const fl_layer *layer = &model->layers[i];
        if (!fl_study_includes(study, layer)) {
            continue;
        }
        json_array_append_new(
            rows,
            json_pack("[s f f o? o?]", layer->name, kinds[layer->kind].product / inference,
                      fl_layer_protection_bytes(layer, FL_DUPLICATE) / bytes,
                      checksums ? json_real(kinds[layer->kind].checksum / inference) : NULL,
                      checksums ? json_real(fl_layer_protection_bytes(layer, FL_CHECKSUM) / bytes)
                                : NULL));
    }
    json_t *table =
        fl_add_table(study->context, "costs",
                     "Protecting each layer, as shares of an inference and of the weights",
                     json_pack("[s s s s s]", "layer", "duplicate time", "duplicate memory",
                               "checksum time", "checksum memory"),
                     rows, false);
    json_object_set_new(table, "formats",
                        json_pack("[s s s s s]", "", "percent", "percent", "percent", "percent"));
}
