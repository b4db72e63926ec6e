#include "workloads/vit/model.h"

#include "workloads/vit/quantise.h"

enum {
    LAYERS_A_BLOCK = FL_FC2 - FL_EMBED
};

static void add_layer(fl_model *model, fl_layer_kind kind, size_t index, size_t rows,
                      fl_linear_spec spec) {
    static const char *const names[FL_LAYER_KINDS] = {"embed", "qkv", "qk",  "pv",
                                                      "proj",  "fc1", "fc2", "head"};
    fl_layer *layer = &model->layers[model->layer_count++];
    *layer = (fl_layer){.kind = kind, .index = index, .rows = rows, .spec = spec};
    layer->spec.typical_rows *= rows;
    if (kind == FL_EMBED || kind == FL_HEAD) {
        g_snprintf(layer->name, sizeof layer->name, "%s%s", names[kind], index ? "_dist" : "");
    } else {
        g_snprintf(layer->name, sizeof layer->name, "blocks.%zu.%s", index, names[kind]);
    }
}

fl_model *fl_model_new(fl_device *device, const fl_vit_config *config, fl_dtype dtype,
                       size_t batch) {
    fl_model *model = g_new(fl_model, 1);
    *model = (fl_model){
        .device = device,
        .arena = fl_arena_new(device),
        .config = config,
        .dtype = dtype == FL_INT8 ? FL_FP32 : dtype,
        .quantised = dtype == FL_INT8,
        .tokens = config->prefix_tokens + config->patches,
        .head_width = config->width / config->heads,
        .layers = g_new(fl_layer, 1 + LAYERS_A_BLOCK * config->depth + config->classifiers),
    };
    const size_t width = config->width;
    const size_t tokens = model->tokens;
    const size_t head_rows = config->heads * tokens;
#define SPEC(type, k, n) ((fl_linear_spec){type, k, n, batch, NULL, NULL})
    add_layer(model, FL_EMBED, 0, config->patches, SPEC(dtype, config->patch_values, width));
    for (size_t block = 0; block < config->depth; block++) {
        add_layer(model, FL_QKV, block, tokens, SPEC(dtype, width, 3 * width));
        add_layer(model, FL_QK, block, head_rows, SPEC(model->dtype, model->head_width, tokens));
        add_layer(model, FL_PV, block, head_rows, SPEC(model->dtype, tokens, model->head_width));
        add_layer(model, FL_PROJ, block, tokens, SPEC(dtype, width, width));
        add_layer(model, FL_FC1, block, tokens, SPEC(dtype, width, config->hidden));
        add_layer(model, FL_FC2, block, tokens, SPEC(dtype, config->hidden, width));
    }
    for (size_t classifier = 0; classifier < config->classifiers; classifier++) {
        add_layer(model, FL_HEAD, classifier, 1, SPEC(dtype, width, config->classes));
    }
#undef SPEC
    return model;
}

void fl_model_free(fl_model *model) {
    if (model) {
        fl_arena_free(model->arena);
        g_free(model->layers);
        g_free(model);
    }
}

const fl_layer *fl_model_layer(const fl_model *model, fl_layer_kind kind, size_t index) {
    if (kind == FL_HEAD) {
        return &model->layers[1 + LAYERS_A_BLOCK * model->config->depth + index];
    }
    return &model->layers[LAYERS_A_BLOCK * index + kind];
}

fl_dtype fl_layer_output_type(const fl_layer *layer) {
    return fl_dtype_of_product(layer->spec.dtype);
}

double fl_layer_multiply_adds(const fl_layer *layer) {
    return (double)layer->rows * (double)(layer->spec.inputs * layer->spec.outputs);
}

double fl_layer_protection_bytes(const fl_layer *layer, fl_protection protection) {
    const fl_linear_spec *spec = &layer->spec;
    if (protection == FL_UNPROTECTED || fl_is_attention(layer)) {
        return 0;
    }
    return protection == FL_CHECKSUM
               ? fl_checksum_bytes(&layer->sums, spec->inputs)
               : (double)(spec->inputs * spec->outputs * fl_dtype_size(spec->dtype));
}

void fl_parameters_clear(fl_parameters *parameters) {
    g_free(parameters->weight);
    g_free(parameters->bias);
}

bool fl_layer_read(const fl_layer *layer, fl_checkpoint *checkpoint, fl_parameters *parameters,
                   fl_error *error) {
    static const fl_vit_part parts[FL_LAYER_KINDS] = {
        [FL_EMBED] = FL_PART_EMBED, [FL_QKV] = FL_PART_QKV, [FL_PROJ] = FL_PART_PROJ,
        [FL_FC1] = FL_PART_FC1,     [FL_FC2] = FL_PART_FC2, [FL_HEAD] = FL_PART_HEAD};
    return fl_checkpoint_read(checkpoint, parts[layer->kind], layer->index, parameters, error);
}

/* A 16-bit model holds all of its parameters in that type, also those that passes read as fp32. */
static float *rounded(const fl_model *model, float *values, size_t count) {
    for (size_t i = 0; model->dtype != FL_FP32 && i < count; i++) {
        values[i] = (float)fl_dtype_decode(model->dtype, fl_dtype_encode(model->dtype, values[i]));
    }
    return values;
}

static const float *upload_floats(const fl_model *model, float *values, size_t count) {
    return fl_arena_upload(model->arena, rounded(model, values, count), count * sizeof *values);
}

static bool load_norm(fl_model *model, fl_layer *layer, fl_checkpoint *checkpoint,
                      fl_error *error) {
    if (layer->kind != FL_QKV && layer->kind != FL_FC1 && layer->kind != FL_HEAD) {
        return true;
    }
    const fl_vit_part in_block = layer->kind == FL_QKV ? FL_PART_NORM1 : FL_PART_NORM2;
    const bool last = layer->kind == FL_HEAD;
    g_auto(fl_parameters) norm = {0};
    if (!fl_checkpoint_read(checkpoint, last ? FL_PART_NORM : in_block, last ? 0 : layer->index,
                            &norm, error)) {
        return false;
    }
    layer->gamma = upload_floats(model, norm.weight, model->config->width);
    layer->beta = upload_floats(model, norm.bias, model->config->width);
    return true;
}

static void *quantise(fl_model *model, fl_layer *layer, const fl_parameters *parameters,
                      const float *peaks) {
    const size_t k = layer->spec.inputs;
    const size_t n = layer->spec.outputs;
    int8_t *weights = g_malloc_n(n, k);
    g_autofree float *smoothing = g_new(float, k);
    g_autofree float *scales = g_new(float, n);
    fl_quantise_layer(parameters->weight, n, k, peaks, weights, smoothing, scales);
    layer->smoothing = upload_floats(model, smoothing, k);
    layer->column_scales = upload_floats(model, scales, n);
    layer->bias = upload_floats(model, parameters->bias, n);
    return weights;
}

static void *narrow(fl_dtype dtype, const float *values, size_t rows, size_t columns) {
    char *stored = g_malloc_n(rows * columns, fl_dtype_size(dtype));
#pragma omp parallel for
    for (size_t row = 0; row < rows; row++) {
        fl_from_floats(dtype, stored + row * columns * fl_dtype_size(dtype), values + row * columns,
                       columns);
    }
    return stored;
}

static bool load_linear(fl_model *model, fl_layer *layer, fl_checkpoint *checkpoint,
                        fl_checksum_shape checksums, const float *peaks, fl_error *error) {
    g_auto(fl_parameters) parameters = {0};
    if (!fl_layer_read(layer, checkpoint, &parameters, error)) {
        return false;
    }
    fl_linear_spec spec = layer->spec;
    g_autofree void *converted = NULL;
    if (model->quantised) {
        converted = quantise(model, layer, &parameters, peaks);
    } else if (spec.dtype != FL_FP32) {
        converted = narrow(spec.dtype, parameters.weight, spec.outputs, spec.inputs);
    }
    spec.weights = converted ? converted : parameters.weight;
    spec.bias = model->quantised ? NULL : rounded(model, parameters.bias, spec.outputs);
    layer->linear = fl_arena_linear(model->arena, &spec);
    layer->weight_range = FL_EMPTY_RANGE;
    fl_range_include(&layer->weight_range, spec.dtype, spec.weights, spec.inputs * spec.outputs);
    if (checksums.tiles) {
        layer->sums = fl_checksum_of_layer(model->arena, &spec, checksums);
    }
    if (layer->protection == FL_DUPLICATE) {
        layer->twin = fl_arena_linear(model->arena, &spec);
    }
    return true;
}

static bool load_positions(fl_model *model, fl_checkpoint *checkpoint, fl_error *error) {
    const size_t width = model->config->width;
    const size_t prefix = model->config->prefix_tokens * width;
    g_auto(fl_parameters) table = {0};
    if (!fl_checkpoint_read(checkpoint, FL_PART_POSITION, 0, &table, error)) {
        return false;
    }
    rounded(model, table.weight, prefix);
    rounded(model, table.bias, prefix);
    for (size_t i = 0; i < prefix; i++) {
        table.weight[i] += table.bias[i];
    }
    g_autofree void *stored = narrow(model->dtype, table.weight, model->tokens, width);
    model->positions =
        fl_arena_upload(model->arena, stored, model->tokens * width * fl_dtype_size(model->dtype));
    return true;
}

bool fl_model_load(fl_model *model, fl_checkpoint *checkpoint, fl_checksum_shape checksums,
                   float *const *peaks, fl_error *error) {
    for (size_t i = 0; i < model->layer_count; i++) {
        fl_layer *layer = &model->layers[i];
        if (fl_is_attention(layer)) {
            layer->sums =
                fl_checksum_of_product(model->dtype, layer->spec.inputs, layer->spec.outputs);
        } else if (!load_norm(model, layer, checkpoint, error) ||
                   !load_linear(model, layer, checkpoint, checksums, peaks ? peaks[i] : NULL,
                                error)) {
            return false;
        }
    }
    return load_positions(model, checkpoint, error) &&
           model->device->ops->finish(model->device, error);
}
