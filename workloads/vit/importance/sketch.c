#include "workloads/vit/importance/sketch.h"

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

static void fetch_scales(fl_device *device, const fl_layer *layer, fl_sketched_layer *rough) {
    const size_t inputs = layer->spec.inputs;
    rough->gamma = layer->gamma ? fetch(device, layer->gamma, inputs, 1) : NULL;
    rough->output_scales = fetch(device, layer->column_scales, layer->spec.outputs, 1);
    rough->output_biases = fetch(device, layer->bias, layer->spec.outputs, 0);
    rough->input_scales = fetch(device, layer->smoothing, inputs, 1);
    for (size_t i = 0; i < inputs; i++) {
        rough->input_scales[i] = 1 / rough->input_scales[i];
    }
}

/* `weights` is [n][k]. */
static fl_rough_linear load_rough(fl_arena *arena, const float *weights, size_t n, size_t k,
                                  size_t rows) {
    g_autofree int8_t *quantised = g_malloc_n(n, k);
    g_autofree float *peaks = fetch(NULL, NULL, k, 1);
    g_autofree float *smoothing = g_new(float, k);
    float *scales = g_new(float, n);
    fl_quantise_layer(weights, n, k, peaks, quantised, smoothing, scales);
    return (fl_rough_linear){
        .inputs = k,
        .outputs = n,
        .linear = fl_arena_linear(arena, &(fl_linear_spec){FL_INT8, k, n, rows, quantised, NULL}),
        .smoothing = fl_arena_upload(arena, smoothing, k * sizeof(float)),
        .scales = scales,
    };
}

static fl_rough_linear load_transposed(fl_arena *arena, const fl_layer *layer,
                                       const float *weights) {
    const fl_linear_spec *spec = &layer->spec;
    g_autofree float *transposed = g_malloc_n(spec->inputs * spec->outputs, sizeof(float));
    fl_transpose_matrix(transposed, weights, spec->outputs, spec->inputs);
    return load_rough(arena, transposed, spec->inputs, spec->outputs, layer->rows);
}

fl_sketch *fl_sketch_new(const fl_model *model, fl_checkpoint *checkpoint, bool forward,
                         fl_error *error) {
    g_autoptr(fl_sketch) sketch = g_new(fl_sketch, 1);
    *sketch = (fl_sketch){model, fl_arena_new(model->device),
                          g_new0(fl_sketched_layer, model->layer_count)};
    for (size_t i = 0; i < model->layer_count; i++) {
        const fl_layer *layer = &model->layers[i];
        fl_sketched_layer *rough = &sketch->layers[i];
        g_auto(fl_parameters) parameters = {0};
        if (fl_is_attention(layer)) {
            continue;
        }
        if (!fl_layer_read(layer, checkpoint, &parameters, error)) {
            return NULL;
        }
        fetch_scales(model->device, layer, rough);
        if (forward) {
            rough->forward = load_rough(sketch->arena, parameters.weight, layer->spec.outputs,
                                        layer->spec.inputs, model->tokens);
        }
        if (layer->kind == FL_HEAD) {
            rough->head_weights = g_steal_pointer(&parameters.weight);
        } else {
            rough->backward = load_transposed(sketch->arena, layer, parameters.weight);
        }
    }
    return model->device->ops->finish(model->device, error) ? g_steal_pointer(&sketch) : NULL;
}

void fl_sketch_free(fl_sketch *sketch) {
    if (!sketch) {
        return;
    }
    for (size_t i = 0; i < sketch->model->layer_count; i++) {
        const fl_sketched_layer *rough = &sketch->layers[i];
        g_free(rough->backward.scales);
        g_free(rough->forward.scales);
        g_free(rough->head_weights);
        g_free(rough->gamma);
        g_free(rough->input_scales);
        g_free(rough->output_scales);
        g_free(rough->output_biases);
    }
    fl_arena_free(sketch->arena);
    g_free(sketch->layers);
    g_free(sketch);
}

void fl_recall_output(const fl_sketch *sketch, const fl_tape *tape, const fl_layer *layer,
                      size_t first, size_t count, float *values) {
    const size_t columns = layer->spec.outputs;
    const fl_dtype dtype = fl_layer_output_type(layer);
    const fl_sketched_layer *rough = fl_sketched(sketch, layer);
    const fl_taped_layer *taped = fl_taped(tape, layer);
    fl_to_floats(dtype, values, fl_offset(taped->output, first * columns * fl_dtype_size(dtype)),
                 count * columns);
    for (size_t row = 0; sketch->model->quantised && row < count; row++, values += columns) {
        const float scale = taped->row_scales[first + row];
#pragma omp simd
        for (size_t i = 0; i < columns; i++) {
            values[i] = values[i] * scale * rough->output_scales[i] + rough->output_biases[i];
        }
    }
}

size_t fl_widest_row(const fl_model *model) {
    const fl_vit_config *config = model->config;
    return MAX(MAX(3 * config->width, config->hidden), MAX(config->patch_values, config->classes));
}

fl_rough_room fl_rough_room_new(fl_arena *arena, fl_device *device, const fl_model *model,
                                size_t rows) {
    const size_t values = rows * fl_widest_row(model);
    return (fl_rough_room){.device = device,
                           .floats = fl_arena_allocate(arena, values * sizeof(float)),
                           .quantised = fl_arena_allocate(arena, values),
                           .products = fl_arena_allocate(arena, values * sizeof(int32_t)),
                           .row_scales = fl_arena_allocate(arena, rows * sizeof(float))};
}

void fl_rough_multiply(const fl_rough_room *room, const fl_rough_linear *layer, float *y,
                       const float *x, size_t rows) {
    fl_device *device = room->device;
    device->ops->upload(device, room->floats, x, rows * layer->inputs * sizeof(float));
    device->ops->run_pass(device, &(fl_pass){.rows = rows,
                                             .columns = layer->inputs,
                                             .dtype = FL_FP32,
                                             .input = room->floats,
                                             .result = room->quantised,
                                             .smoothing = layer->smoothing,
                                             .result_scales = room->row_scales});
    device->ops->run_linear(device, layer->linear, room->products, room->quantised, rows);

    /* On the host, since a head can be wider than a pass. */
    g_autofree float *row_scales = g_new(float, rows);
    device->ops->download(device, row_scales, room->row_scales, rows * sizeof(float));
    device->ops->download(device, y, room->products, rows * layer->outputs * sizeof(float));
    for (size_t row = 0; row < rows; row++, y += layer->outputs) {
        const float *scales = layer->scales;
        const float scale = row_scales[row];
#pragma omp simd
        for (size_t i = 0; i < layer->outputs; i++) {
            const union {
                float stored;
                int32_t product;
            } value = {y[i]};
            y[i] = (float)value.product * (scale * scales[i]);
        }
    }
}
