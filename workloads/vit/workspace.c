#include "workloads/vit/workspace.h"

#include <math.h>

static size_t output_bytes(const fl_workspace *space, const fl_layer *layer) {
    const size_t stride = layer->kind == FL_QK ? space->score_stride : layer->spec.outputs;
    return space->capacity * layer->rows * stride * fl_dtype_size(fl_layer_output_type(layer));
}

static void allocate_layer(fl_workspace *space, const fl_layer *layer) {
    const fl_layer_kind kind = layer->kind;
    const size_t rows = space->capacity * layer->rows;
    const bool quantised = space->model->quantised;
    if (kind == FL_QK) {
        /* Zeros, since duplication compares the padding too. */
        const size_t bytes = space->split ? output_bytes(space, layer) : 0;
        space->outputs[FL_QK] = fl_arena_zeros(space->arena, bytes);
        space->inputs[FL_PV] = fl_arena_zeros(space->arena, bytes);
    } else {
        space->outputs[kind] = fl_arena_allocate(space->arena, output_bytes(space, layer));
    }
    if (!fl_is_attention(layer) && (kind != FL_PROJ || quantised)) {
        const size_t row_bytes = layer->spec.inputs * fl_dtype_size(layer->spec.dtype);
        space->inputs[kind] = fl_arena_allocate(space->arena, rows * row_bytes);
    }
    if (!fl_is_attention(layer) && quantised) {
        space->input_scales[kind] = fl_arena_allocate(space->arena, rows * sizeof(float));
    }
    fl_checksum_allocate_rows(&space->rooms[kind], space->arena, rows, MAX(layer->sums.tiles, 1));
    space->rooms[kind].alarmed = fl_offset(space->alarmed, kind * sizeof *space->alarmed);
}

static void allocate_twins(fl_workspace *space) {
    for (size_t i = 0; i < space->model->layer_count; i++) {
        const fl_layer *layer = &space->model->layers[i];
        if (layer->protection == FL_DUPLICATE && !space->twin_outputs[layer->kind]) {
            space->twin_outputs[layer->kind] =
                fl_arena_zeros(space->arena, output_bytes(space, layer));
        }
    }
}

static void place_tokens(fl_workspace *space) {
    const fl_vit_config *config = space->model->config;
    const size_t tokens = space->model->tokens;
    const size_t patch_rows = space->capacity * config->patches;
    g_autofree uint32_t *token_of_patch = g_new(uint32_t, patch_rows);
    space->token_of_row = g_malloc_n(space->capacity * tokens, sizeof(uint32_t));
    space->row_of_patch = g_new(uint32_t, patch_rows);
    for (size_t row = 0; row < space->capacity * tokens; row++) {
        space->token_of_row[row] = (uint32_t)(row % tokens);
    }
    for (size_t i = 0; i < patch_rows; i++) {
        token_of_patch[i] = (uint32_t)(config->prefix_tokens + i % config->patches);
        space->row_of_patch[i] = (uint32_t)(i / config->patches * tokens) + token_of_patch[i];
    }
    const size_t row_bytes = fl_row_bytes(space, config->width);
    space->patch_positions = fl_arena_allocate(space->arena, patch_rows * row_bytes);
    space->device->ops->copy_rows(space->device, (fl_rows){space->patch_positions, NULL},
                                  (fl_rows){space->model->positions, token_of_patch}, patch_rows,
                                  row_bytes);
}

fl_workspace *fl_workspace_new(const fl_model *model, fl_device *device, size_t capacity,
                               bool split) {
    const fl_vit_config *config = model->config;
    fl_workspace *space = g_new(fl_workspace, 1);
    fl_arena *arena = fl_arena_new(device);
    *space = (fl_workspace){
        .model = model,
        .device = device,
        .arena = arena,
        .capacity = capacity,
        .score_stride = (model->tokens + 7) / 8 * 8,
        .split = split || !device->ops->attend,
        .alarmed = fl_arena_zeros(arena, FL_LAYER_KINDS * sizeof(uint32_t)),
    };
    const size_t stream_bytes = capacity * model->tokens * fl_row_bytes(space, config->width);
    for (fl_layer_kind kind = 0; kind < FL_LAYER_KINDS; kind++) {
        allocate_layer(space, fl_model_layer(model, kind, 0));
    }
    for (size_t i = 0; i < 2; i++) {
        space->residuals[i] = fl_arena_allocate(arena, stream_bytes);
        space->logits[i] =
            fl_arena_allocate(arena, capacity * fl_row_bytes(space, config->classes));
    }
    space->middle = fl_arena_allocate(arena, stream_bytes);
    space->dequantised_qkv = fl_arena_allocate(arena, model->quantised ? 3 * stream_bytes : 0);
    space->patches = fl_arena_allocate(arena, capacity * config->patches *
                                                  fl_row_bytes(space, config->patch_values));
    allocate_twins(space);
    place_tokens(space);
    return space;
}

void fl_workspace_free(fl_workspace *space) {
    if (space) {
        fl_arena_free(space->arena);
        g_free(space->token_of_row);
        g_free(space->row_of_patch);
        g_free(space);
    }
}

size_t fl_workspace_rows(const fl_workspace *space, const fl_layer *layer) {
    if (fl_is_attention(layer)) {
        return space->images * space->model->config->heads * space->queries;
    }
    return layer->kind == FL_EMBED || layer->kind == FL_HEAD ? space->images * layer->rows
                                                             : space->rows;
}

static bool is_in_qkv(const fl_layer *layer, fl_target target) {
    return (fl_is_attention(layer) && target == FL_IN_WEIGHT) ||
           (layer->kind == FL_QK && target == FL_IN_INPUT);
}

fl_view fl_workspace_view(const fl_workspace *space, const fl_layer *layer, fl_target target) {
    const fl_model *model = space->model;
    const size_t rows = fl_workspace_rows(space, layer);
    if (is_in_qkv(layer, target)) {
        const size_t all = 3 * space->images * layer->rows;
        return (fl_view){space->qkv, model->dtype, all, model->head_width, model->head_width};
    }
    if (target == FL_IN_INPUT) {
        const size_t k = layer->spec.inputs;
        void *own = space->inputs[layer->kind];
        return (fl_view){own ? own : space->context, layer->spec.dtype, rows, k,
                         layer->kind == FL_PV ? space->score_stride : k};
    }
    const size_t n = layer->spec.outputs;
    const bool logits = layer->kind == FL_HEAD && !model->quantised;
    return (fl_view){logits ? space->logits[layer->index] : space->outputs[layer->kind],
                     fl_layer_output_type(layer), rows, n,
                     layer->kind == FL_QK ? space->score_stride : n};
}

size_t fl_workspace_view_row(const fl_workspace *space, const fl_layer *layer, fl_target target,
                             size_t row) {
    const size_t tokens = space->model->tokens;
    const size_t heads = space->model->config->heads;
    const size_t token = row / layer->rows * tokens + row % tokens;
    const size_t head = row % layer->rows / tokens;
    if (is_in_qkv(layer, target)) {
        const size_t key_or_value = layer->kind == FL_QK ? 1 : 2;
        return (3 * token + (target == FL_IN_INPUT ? 0 : key_or_value)) * heads + head;
    }
    return layer->kind == FL_PV && target == FL_IN_OUTPUT ? token * heads + head : row;
}

void fl_workspace_logits(const fl_workspace *space, size_t images, float *logits) {
    const fl_dtype dtype = space->model->dtype;
    const size_t count = images * space->model->config->classes;
    g_autofree void *stored = g_malloc(fl_row_bytes(space, count));
    if (count == 0) {
        return;
    }
    space->device->ops->download(space->device, stored, space->logits[0],
                                 fl_row_bytes(space, count));
    fl_to_floats(dtype, logits, stored, count);
    if (space->model->config->classifiers == 2) {
        space->device->ops->download(space->device, stored, space->logits[1],
                                     fl_row_bytes(space, count));
        for (size_t i = 0; i < count; i++) {
            const double sum = logits[i] + fl_value_at(dtype, stored, i);
            logits[i] = (float)fl_dtype_decode(dtype, fl_dtype_encode(dtype, sum)) / 2;
        }
    }
    for (size_t i = 0; i < count; i++) {
        logits[i] = isnan(logits[i]) ? NAN : logits[i];
    }
}
