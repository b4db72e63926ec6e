#include "workloads/vit/importance/transpose.h"

#include "workloads/vit/quantise.h"

void fl_transpose_matrix(float *to, const float *from, size_t rows, size_t columns) {
    enum {
        STRIP = 16 /* a cache line */
    };
    for (size_t first = 0; first < rows; first += STRIP) {
        const size_t end = MIN(first + STRIP, rows);
        for (size_t column = 0; column < columns; column++) {
            for (size_t row = first; row < end; row++) {
                to[column * rows + row] = from[row * columns + column];
            }
        }
    }
}

/* A host copy of a device's array, or `absent` throughout if there is none. */
static float *fetch(fl_device *device, const float *values, size_t count, float absent) {
    float *host = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        host[i] = absent;
    }
    if (values) {
        device->ops->download(device, host, values, count * sizeof *host);
    }
    return host;
}

static void fetch_scales(fl_device *device, const fl_layer *layer, fl_transposed_layer *back) {
    const size_t inputs = layer->spec.inputs;
    back->gamma = layer->gamma ? fetch(device, layer->gamma, inputs, 1) : NULL;
    back->output_scales = fetch(device, layer->column_scales, layer->spec.outputs, 1);
    back->output_biases = fetch(device, layer->bias, layer->spec.outputs, 0);
    back->input_scales = fetch(device, layer->smoothing, inputs, 1);
    for (size_t i = 0; i < inputs; i++) {
        back->input_scales[i] = 1 / back->input_scales[i];
    }
}

static void load_transposed(fl_arena *arena, const fl_layer *layer, const float *weights,
                            fl_transposed_layer *back) {
    const size_t k = layer->spec.outputs;
    const size_t n = layer->spec.inputs;
    g_autofree float *transposed = g_malloc_n(n * k, sizeof(float));
    g_autofree int8_t *quantised = g_malloc_n(n, k);
    g_autofree float *peaks = fetch(NULL, NULL, k, 1);
    g_autofree float *smoothing = g_new(float, k);
    g_autofree float *scales = g_new(float, n);
    fl_transpose_matrix(transposed, weights, k, n);
    fl_quantise_layer(transposed, n, k, peaks, quantised, smoothing, scales);
    back->linear =
        fl_arena_linear(arena, &(fl_linear_spec){FL_INT8, k, n, layer->rows, quantised, NULL});
    back->smoothing = fl_arena_upload(arena, smoothing, k * sizeof(float));
    back->scales = fl_arena_upload(arena, scales, n * sizeof(float));
    back->zeros = fl_arena_zeros(arena, n * sizeof(float));
}

fl_transpose *fl_transpose_new(const fl_model *model, fl_checkpoint *checkpoint, fl_error *error) {
    g_autoptr(fl_transpose) transpose = g_new(fl_transpose, 1);
    *transpose = (fl_transpose){model, fl_arena_new(model->device),
                                g_new0(fl_transposed_layer, model->layer_count)};
    for (size_t i = 0; i < model->layer_count; i++) {
        const fl_layer *layer = &model->layers[i];
        fl_transposed_layer *back = &transpose->layers[i];
        g_auto(fl_parameters) parameters = {0};
        if (fl_is_attention(layer)) {
            continue;
        }
        if (!fl_layer_read(layer, checkpoint, &parameters, error)) {
            return NULL;
        }
        fetch_scales(model->device, layer, back);
        if (layer->kind == FL_HEAD) {
            back->head_weights = g_steal_pointer(&parameters.weight);
        } else {
            load_transposed(transpose->arena, layer, parameters.weight, back);
        }
    }
    return model->device->ops->finish(model->device, error) ? g_steal_pointer(&transpose) : NULL;
}

void fl_transpose_free(fl_transpose *transpose) {
    if (!transpose) {
        return;
    }
    for (size_t i = 0; i < transpose->model->layer_count; i++) {
        const fl_transposed_layer *back = &transpose->layers[i];
        g_free(back->head_weights);
        g_free(back->gamma);
        g_free(back->input_scales);
        g_free(back->output_scales);
        g_free(back->output_biases);
    }
    fl_arena_free(transpose->arena);
    g_free(transpose->layers);
    g_free(transpose);
}
