#include "workloads/vit/importance/attention.h"

#include "workloads/vit/importance/transpose.h"

struct fl_attention_gradient {
    const fl_model *model;
    fl_device *device;
    fl_arena *arena;
    size_t square_values; /* heads x tokens x tokens */

    /* On the device. */
    void *qkv;
    void *at_context;
    void *at_qkv;
    void *squares[2];

    /* On the host, each [heads][tokens][tokens]. */
    float *probabilities;
    float *at_scores;
    float *transposed;
};

fl_attention_gradient *fl_attention_gradient_new(const fl_model *model, fl_device *device) {
    const size_t stream_bytes = model->tokens * model->config->width * sizeof(float);
    const size_t square_values = model->config->heads * model->tokens * model->tokens;
    fl_arena *arena = fl_arena_new(device);
    fl_attention_gradient *room = g_new(fl_attention_gradient, 1);
    *room = (fl_attention_gradient){
        .model = model,
        .device = device,
        .arena = arena,
        .square_values = square_values,
        .qkv = fl_arena_allocate(arena, 3 * stream_bytes),
        .at_context = fl_arena_allocate(arena, stream_bytes),
        .at_qkv = fl_arena_allocate(arena, 3 * stream_bytes),
        .squares = {fl_arena_allocate(arena, square_values * sizeof(float)),
                    fl_arena_allocate(arena, square_values * sizeof(float))},
        .probabilities = g_new(float, square_values),
        .at_scores = g_new(float, square_values),
        .transposed = g_new(float, square_values),
    };
    return room;
}

void fl_attention_gradient_free(fl_attention_gradient *room) {
    if (room) {
        fl_arena_free(room->arena);
        g_free(room->probabilities);
        g_free(room->at_scores);
        g_free(room->transposed);
        g_free(room);
    }
}

enum {
    QUERIES,
    KEYS,
    VALUES
};

/* One of the `parts` matrices that lie side by side in `data`, cut into heads. */
static fl_operand by_head(const fl_model *model, void *data, size_t part, size_t parts) {
    const size_t width = model->config->width;
    return (fl_operand){fl_offset(data, part * width * sizeof(float)), parts * width,
                        model->head_width, parts * width * model->tokens};
}

static fl_operand square(const fl_attention_gradient *room, size_t index) {
    const size_t tokens = room->model->tokens;
    return (fl_operand){room->squares[index], tokens, tokens * tokens, room->square_values};
}

/* With `to_square`, C = scale A B^T is a square; otherwise A is, and C = scale A B. */
static void multiply(const fl_attention_gradient *room, fl_operand c, fl_operand a, fl_operand b,
                     bool to_square, float scale) {
    const fl_model *model = room->model;
    const fl_product product = {.dtype = FL_FP32,
                                .images = 1,
                                .heads = model->config->heads,
                                .m = model->tokens,
                                .n = to_square ? model->tokens : model->head_width,
                                .k = to_square ? model->head_width : model->tokens,
                                .a = a,
                                .b = b,
                                .c = c,
                                .b_transposed = to_square,
                                .scale = scale};
    room->device->ops->run_product(room->device, &product);
}

static fl_operand upload_square(const fl_attention_gradient *room, const float *host,
                                bool transpose) {
    const size_t tokens = room->model->tokens;
    for (size_t first = 0; transpose && first < room->square_values; first += tokens * tokens) {
        fl_transpose_matrix(room->transposed + first, host + first, tokens, tokens);
    }
    room->device->ops->upload(room->device, room->squares[0], transpose ? room->transposed : host,
                              room->square_values * sizeof(float));
    return square(room, 0);
}

/* Turns the gradient at a row of probabilities into that at its scores. */
static void softmax_backward(float *gradient, const float *probabilities, size_t count) {
    float mean = 0;
#pragma omp simd reduction(+ : mean)
    for (size_t i = 0; i < count; i++) {
        mean += probabilities[i] * gradient[i];
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        gradient[i] = probabilities[i] * (gradient[i] - mean);
    }
}

void fl_attention_backward(const fl_attention_gradient *room, float *at_qkv, const float *qkv,
                           const float *at_context) {
    const fl_model *model = room->model;
    fl_device *device = room->device;
    const size_t tokens = model->tokens;
    const size_t stream_bytes = tokens * model->config->width * sizeof(float);
    const size_t square_bytes = room->square_values * sizeof(float);
    const float scale = 1 / sqrtf((float)model->head_width);
    const fl_operand queries = by_head(model, room->qkv, QUERIES, 3);
    const fl_operand keys = by_head(model, room->qkv, KEYS, 3);
    const fl_operand context = by_head(model, room->at_context, 0, 1);
    device->ops->upload(device, room->qkv, qkv, 3 * stream_bytes);
    device->ops->upload(device, room->at_context, at_context, stream_bytes);

    multiply(room, square(room, 0), queries, keys, true, scale);
    device->ops->softmax(device, FL_FP32, room->squares[1], room->squares[0],
                         model->config->heads * tokens, tokens, tokens);
    multiply(room, square(room, 0), context, by_head(model, room->qkv, VALUES, 3), true, 1);
    device->ops->download(device, room->probabilities, room->squares[1], square_bytes);
    device->ops->download(device, room->at_scores, room->squares[0], square_bytes);
    for (size_t first = 0; first < room->square_values; first += tokens) {
        softmax_backward(room->at_scores + first, room->probabilities + first, tokens);
    }

    multiply(room, by_head(model, room->at_qkv, QUERIES, 3),
             upload_square(room, room->at_scores, false), keys, false, scale);
    multiply(room, by_head(model, room->at_qkv, KEYS, 3),
             upload_square(room, room->at_scores, true), queries, false, scale);
    multiply(room, by_head(model, room->at_qkv, VALUES, 3),
             upload_square(room, room->probabilities, true), context, false, 1);
    device->ops->download(device, at_qkv, room->at_qkv, 3 * stream_bytes);
}
