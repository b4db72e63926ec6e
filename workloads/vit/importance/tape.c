#include "workloads/vit/importance/tape.h"

static size_t input_bytes(const fl_layer *layer) {
    return layer->rows * layer->spec.inputs * fl_dtype_size(layer->spec.dtype);
}

static size_t output_bytes(const fl_layer *layer) {
    return layer->rows * layer->spec.outputs * fl_dtype_size(fl_layer_output_type(layer));
}

static size_t stream_bytes(const fl_model *model, const fl_layer *layer) {
    return layer->gamma ? layer->rows * layer->spec.inputs * fl_dtype_size(model->dtype) : 0;
}

fl_tape *fl_tape_new(const fl_model *model, fl_target target) {
    fl_tape *tape = g_new(fl_tape, 1);
    *tape = (fl_tape){model, g_new0(fl_taped_layer, model->layer_count)};
    for (size_t i = 0; i < model->layer_count; i++) {
        const fl_layer *layer = &model->layers[i];
        if (fl_is_attention(layer)) {
            continue;
        }
        tape->layers[i] = (fl_taped_layer){
            .input = target == FL_IN_INPUT ? g_malloc(input_bytes(layer)) : NULL,
            .output = g_malloc(output_bytes(layer)),
            .stream = g_malloc(stream_bytes(model, layer)),
            .row_scales = g_new(float, layer->rows),
        };
        for (size_t row = 0; row < layer->rows; row++) {
            tape->layers[i].row_scales[row] = 1;
        }
    }
    return tape;
}

void fl_tape_free(fl_tape *tape) {
    if (!tape) {
        return;
    }
    for (size_t i = 0; i < tape->model->layer_count; i++) {
        g_free(tape->layers[i].input);
        g_free(tape->layers[i].output);
        g_free(tape->layers[i].stream);
        g_free(tape->layers[i].row_scales);
    }
    g_free(tape->layers);
    g_free(tape);
}

void fl_tape_record(const fl_tape *tape, const fl_workspace *space, const fl_layer *layer) {
    if (fl_is_attention(layer)) {
        return;
    }
    fl_device *device = space->device;
    const fl_taped_layer *taped = fl_taped(tape, layer);
    device->ops->download(device, taped->output, fl_workspace_view(space, layer, FL_IN_OUTPUT).data,
                          output_bytes(layer));
    if (taped->input) {
        device->ops->download(device, taped->input,
                              fl_workspace_view(space, layer, FL_IN_INPUT).data,
                              input_bytes(layer));
    }
    if (taped->stream) {
        device->ops->download(device, taped->stream,
                              layer->kind == FL_QKV ? space->x : space->middle,
                              stream_bytes(tape->model, layer));
    }
    if (tape->model->quantised) {
        device->ops->download(device, taped->row_scales, space->input_scales[layer->kind],
                              layer->rows * sizeof(float));
    }
}
