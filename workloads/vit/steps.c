#include "workloads/vit/steps.h"

/* The layer's checksum in the workspace's arrays, kept in `room`; or NULL if it takes none. */
static const fl_checksum *checksum_of(const fl_workspace *space, const fl_layer *layer,
                                      bool protect, fl_checksum *room) {
    if (!protect || layer->protection != FL_CHECKSUM) {
        return NULL;
    }
    const fl_checksum *rows = &space->rooms[layer->kind];
    *room = layer->sums;
    room->expected = rows->expected;
    room->input_energy = rows->input_energy;
    room->alarms = rows->alarms;
    room->alarmed = rows->alarmed;
    room->trace = rows->trace;
    return room;
}

/* The first half of a pass: it reads `layer`'s output. */
static fl_pass reading(const fl_workspace *space, const fl_layer *layer) {
    const fl_view output = fl_workspace_view(space, layer, FL_IN_OUTPUT);
    return (fl_pass){.rows = output.rows,
                     .columns = output.columns,
                     .dtype = space->model->dtype,
                     .input = output.data,
                     .input_scales = space->input_scales[layer->kind],
                     .column_scales = layer->column_scales,
                     .bias = layer->bias};
}

/* The second half: it writes `layer`'s input, through the LayerNorm or GELU before it. */
static void writing(fl_pass *pass, const fl_workspace *space, const fl_layer *layer) {
    pass->activation = layer->kind == FL_FC2 ? space->model->config->activation : FL_NO_ACTIVATION;
    pass->gamma = layer->gamma;
    pass->beta = layer->beta;
    pass->epsilon = space->model->config->epsilon;
    pass->result = space->inputs[layer->kind];
    pass->smoothing = layer->smoothing;
    pass->result_scales = space->input_scales[layer->kind];
}

static void run(const fl_workspace *space, const fl_pass *pass) {
    if (pass->observe || pass->sum || pass->result || pass->expect) {
        space->device->ops->run_pass(space->device, pass);
    }
}

/* `part` is 0 for Q, 1 for K and 2 for V. */
static fl_operand part_of_qkv(const fl_workspace *space, size_t part) {
    const size_t width = space->model->config->width;
    return (fl_operand){fl_offset(space->qkv, fl_row_bytes(space, part * width)), 3 * width,
                        space->model->head_width, 3 * width * space->model->tokens};
}

static fl_operand score_matrices(const fl_workspace *space, void *data) {
    const size_t one_head = space->queries * space->score_stride;
    return (fl_operand){data, space->score_stride, one_head,
                        space->model->config->heads * one_head};
}

static fl_product product_of(const fl_workspace *space, fl_layer_kind kind, void *output) {
    const fl_model *model = space->model;
    const size_t width = model->config->width;
    fl_product product = {.dtype = model->dtype,
                          .images = space->images,
                          .heads = model->config->heads,
                          .m = space->queries};
    if (kind == FL_QK) { /* [queries][head width] by [tokens][head width] */
        product.n = model->tokens;
        product.k = model->head_width;
        product.a = part_of_qkv(space, 0);
        product.b = part_of_qkv(space, 1);
        product.c = score_matrices(space, output);
        product.b_transposed = true;
        product.scale = fl_score_scale(model);
    } else { /* [queries][tokens] by [tokens][head width] */
        product.n = model->head_width;
        product.k = model->tokens;
        product.a = score_matrices(space, space->inputs[FL_PV]);
        product.b = part_of_qkv(space, 2);
        product.c = (fl_operand){output, width, model->head_width, space->queries * width};
        product.scale = 1;
    }
    return product;
}

static void prepare_attention(fl_workspace *space, const fl_layer *layer, const fl_checksum *sums) {
    fl_device *device = space->device;
    if (layer->kind == FL_PV && space->split) {
        device->ops->softmax(device, space->model->dtype, space->inputs[FL_PV],
                             space->outputs[FL_QK], fl_workspace_rows(space, layer),
                             space->model->tokens, space->score_stride);
    }
    if (sums) {
        const fl_product product = product_of(space, layer->kind, space->outputs[layer->kind]);
        device->ops->expect_product(device, &product, sums);
    }
}

/* Each image's token for this classifier, side by side. */
static const void *gather_readout(const fl_workspace *space, const fl_layer *layer) {
    g_autofree uint32_t *rows = g_new(uint32_t, space->images);
    for (size_t image = 0; image < space->images; image++) {
        rows[image] = (uint32_t)(image * space->queries + layer->index);
    }
    space->device->ops->copy_rows(space->device, (fl_rows){space->middle, NULL},
                                  (fl_rows){space->x, rows}, space->images,
                                  fl_row_bytes(space, layer->spec.inputs));
    return space->middle;
}

static const void *source_of(const fl_workspace *space, const fl_layer *layer) {
    switch (layer->kind) {
    case FL_EMBED:
        return space->patches;
    case FL_QKV:
        return space->x;
    case FL_PROJ:
        return space->context;
    case FL_FC1:
        return space->middle;
    default:
        return gather_readout(space, layer);
    }
}

void fl_prepare(fl_workspace *space, const fl_layer *layer, bool protect) {
    fl_checksum room;
    const fl_checksum *sums = checksum_of(space, layer, protect, &room);
    if (fl_is_attention(layer)) {
        prepare_attention(space, layer, sums);
        return;
    }
    fl_pass pass = layer->kind == FL_FC2 ? reading(space, layer - 1)
                                         : (fl_pass){.rows = fl_workspace_rows(space, layer),
                                                     .columns = layer->spec.inputs,
                                                     .dtype = space->model->dtype,
                                                     .input = source_of(space, layer)};
    writing(&pass, space, layer);
    pass.expect = sums;
    run(space, &pass);
}

static void multiply_into(fl_workspace *space, const fl_layer *layer, fl_linear *linear, void *y) {
    fl_device *device = space->device;
    if (linear) {
        const fl_view x = fl_workspace_view(space, layer, FL_IN_INPUT);
        device->ops->run_linear(device, linear, y, x.data, x.rows);
        return;
    }
    const fl_product product = product_of(space, layer->kind, y);
    if (space->split) {
        device->ops->run_product(device, &product);
    } else if (layer->kind == FL_PV) {
        const fl_product scores = product_of(space, FL_QK, NULL);
        device->ops->attend(device, &scores, &product);
    }
}

void fl_multiply(fl_workspace *space, const fl_layer *layer, bool protect) {
    const fl_view y = fl_workspace_view(space, layer, FL_IN_OUTPUT);
    multiply_into(space, layer, layer->linear, y.data);
    if (protect && layer->protection == FL_DUPLICATE) {
        multiply_into(space, layer, layer->twin, space->twin_outputs[layer->kind]);
    }
}

/* The patches, with their positions added, go in among the prefix tokens. */
static void consume_embedding(fl_workspace *space, fl_pass *pass) {
    fl_device *device = space->device;
    const size_t row_bytes = fl_row_bytes(space, pass->columns);
    pass->addend = space->patch_positions;
    pass->result = space->middle;
    run(space, pass);
    space->x = space->residuals[0];
    space->rows = space->images * space->model->tokens;
    device->ops->copy_rows(device, (fl_rows){space->x, NULL},
                           (fl_rows){space->model->positions, space->token_of_row}, space->rows,
                           row_bytes);
    device->ops->copy_rows(device, (fl_rows){space->x, space->row_of_patch},
                           (fl_rows){space->middle, NULL}, pass->rows, row_bytes);
}

static void consume_attention(fl_workspace *space, const fl_layer *layer, const fl_checksum *sums) {
    if (sums) {
        const fl_product product = product_of(space, layer->kind, space->outputs[layer->kind]);
        space->device->ops->observe_product(space->device, &product, sums);
    }
    space->context = space->outputs[FL_PV];
}

static void compare_with_twin(const fl_workspace *space, const fl_layer *layer) {
    const fl_view y = fl_workspace_view(space, layer, FL_IN_OUTPUT);
    space->device->ops->compare_rows(
        space->device, space->rooms[layer->kind].alarms, (fl_rows){y.data, NULL},
        (fl_rows){space->twin_outputs[layer->kind], NULL}, y.rows, y.stride, y.dtype);
}

bool fl_consume(fl_workspace *space, const fl_layer *layer, bool protect, bool fuse) {
    fl_checksum rooms[2];
    const fl_checksum *sums = checksum_of(space, layer, protect, &rooms[0]);
    if (protect && layer->protection == FL_DUPLICATE) {
        compare_with_twin(space, layer);
    }
    if (fl_is_attention(layer)) {
        consume_attention(space, layer, sums);
        return false;
    }
    const bool quantised = space->model->quantised;
    const fl_layer *next = layer + 1;
    bool prepares = false;
    fl_pass pass = reading(space, layer);
    pass.observe = sums;
    switch (layer->kind) {
    case FL_EMBED:
        consume_embedding(space, &pass);
        return false;
    case FL_QKV:
        pass.result = quantised ? space->dequantised_qkv : NULL;
        space->qkv = quantised ? space->dequantised_qkv : space->outputs[FL_QKV];
        break;
    case FL_PROJ:
        pass.addend = space->x;
        pass.sum = space->middle;
        prepares = true;
        break;
    case FL_FC1:
        prepares = true;
        break;
    case FL_FC2:
        pass.addend = space->middle;
        prepares = fuse && next->kind == FL_QKV;
        *(prepares ? &pass.sum : &pass.result) = fl_next_stream(space);
        break;
    default:
        pass.result = quantised ? space->logits[layer->index] : NULL;
        break;
    }
    if (prepares) {
        writing(&pass, space, next);
        pass.expect = checksum_of(space, next, protect, &rooms[1]);
    }
    run(space, &pass);
    return prepares;
}
