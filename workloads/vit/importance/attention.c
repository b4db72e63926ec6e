#include "workloads/vit/importance/attention.h"

#include "workloads/vit/importance/sketch.h"

struct fl_attention_gradient {
    const fl_model *model;
    fl_device *device;
    fl_arena *arena;
    size_t square_values; /* heads x tokens x tokens */
    fl_attention_trace *traces;

    /* On the device. */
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
        .traces = g_new(fl_attention_trace, model->config->depth),
        .at_qkv = fl_arena_allocate(arena, 3 * stream_bytes),
        .squares = {fl_arena_allocate(arena, square_values * sizeof(float)),
                    fl_arena_allocate(arena, square_values * sizeof(float))},
        .probabilities = g_new(float, square_values),
        .at_scores = g_new(float, square_values),
        .transposed = g_new(float, square_values),
    };
    for (size_t block = 0; block < model->config->depth; block++) {
        room->traces[block] = (fl_attention_trace){
            .qkv = fl_arena_allocate(arena, 3 * stream_bytes),
            .at_context = fl_arena_allocate(arena, stream_bytes),
            .context = g_malloc(stream_bytes),
            .log_sums = g_new(float, model->config->heads * model->tokens),
            .worths = g_new(float, model->config->heads * model->tokens),
        };
    }
    return room;
}

void fl_attention_gradient_free(fl_attention_gradient *room) {
    if (room) {
        for (size_t block = 0; block < room->model->config->depth; block++) {
            g_free(room->traces[block].context);
            g_free(room->traces[block].log_sums);
            g_free(room->traces[block].worths);
        }
        g_free(room->traces);
        fl_arena_free(room->arena);
        g_free(room->probabilities);
        g_free(room->at_scores);
        g_free(room->transposed);
        g_free(room);
    }
}

const fl_attention_trace *fl_attention_traces(const fl_attention_gradient *room) {
    return room->traces;
}

fl_operand fl_by_head(const fl_model *model, void *data, size_t part, size_t parts) {
    const size_t width = model->config->width;
    return (fl_operand){fl_offset(data, part * width * sizeof(float)), parts * width,
                        model->head_width, parts * width * model->tokens};
}

fl_operand fl_by_token(const fl_model *model, void *data, size_t rows) {
    const size_t tokens = model->tokens;
    return (fl_operand){data, tokens, rows * tokens, model->config->heads * rows * tokens};
}

fl_product fl_head_product(const fl_model *model, size_t rows, fl_operand c, fl_operand a,
                           fl_operand b, bool to_tokens, float scale) {
    return (fl_product){.dtype = FL_FP32,
                        .images = 1,
                        .heads = model->config->heads,
                        .m = rows,
                        .n = to_tokens ? model->tokens : model->head_width,
                        .k = to_tokens ? model->head_width : model->tokens,
                        .a = a,
                        .b = b,
                        .c = c,
                        .b_transposed = to_tokens,
                        .scale = scale};
}

static fl_operand square(const fl_attention_gradient *room, size_t index) {
    return fl_by_token(room->model, room->squares[index], room->model->tokens);
}

static void multiply(const fl_attention_gradient *room, fl_operand c, fl_operand a, fl_operand b,
                     bool to_square, float scale) {
    const fl_product product =
        fl_head_product(room->model, room->model->tokens, c, a, b, to_square, scale);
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

/* Turns the gradient at a row of probabilities into that at its scores, and returns its mean. */
static float softmax_backward(float *gradient, const float *probabilities, size_t count) {
    float mean = 0;
#pragma omp simd reduction(+ : mean)
    for (size_t i = 0; i < count; i++) {
        mean += probabilities[i] * gradient[i];
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        gradient[i] = probabilities[i] * (gradient[i] - mean);
    }
    return mean;
}

static float log_sum_of(const float *scores, const float *probabilities, size_t count) {
    float score = -INFINITY;
    float probability = 0;
#pragma omp simd reduction(max : score, probability)
    for (size_t i = 0; i < count; i++) {
        score = MAX(score, scores[i]);
        probability = MAX(probability, probabilities[i]);
    }
    return score - logf(probability);
}

/* Fills `probabilities`, and the trace's fault-free values. */
static void attend(const fl_attention_gradient *room, const fl_attention_trace *trace,
                   float scale) {
    const fl_model *model = room->model;
    fl_device *device = room->device;
    const size_t tokens = model->tokens;
    const size_t rows = model->config->heads * tokens;
    const size_t square_bytes = room->square_values * sizeof(float);
    multiply(room, square(room, 0), fl_by_head(model, trace->qkv, FL_QUERIES, 3),
             fl_by_head(model, trace->qkv, FL_KEYS, 3), true, scale);
    device->ops->softmax(device, FL_FP32, room->squares[1], room->squares[0], rows, tokens, tokens);
    multiply(room, fl_by_head(model, room->at_qkv, 0, 1), square(room, 1),
             fl_by_head(model, trace->qkv, FL_VALUES, 3), false, 1);
    device->ops->download(device, trace->context, room->at_qkv,
                          tokens * model->config->width * sizeof(float));
    device->ops->download(device, room->transposed, room->squares[0], square_bytes);
    device->ops->download(device, room->probabilities, room->squares[1], square_bytes);
    for (size_t row = 0; row < rows; row++) {
        trace->log_sums[row] =
            log_sum_of(room->transposed + row * tokens, room->probabilities + row * tokens, tokens);
    }
}

void fl_attention_backward(const fl_attention_gradient *room, size_t block, float *at_qkv,
                           const float *qkv, const float *at_context) {
    const fl_model *model = room->model;
    fl_device *device = room->device;
    const fl_attention_trace *trace = &room->traces[block];
    const size_t tokens = model->tokens;
    const size_t stream_bytes = tokens * model->config->width * sizeof(float);
    const float scale = fl_score_scale(model);
    const fl_operand context = fl_by_head(model, trace->at_context, 0, 1);
    device->ops->upload(device, trace->qkv, qkv, 3 * stream_bytes);
    device->ops->upload(device, trace->at_context, at_context, stream_bytes);

    attend(room, trace, scale);
    multiply(room, square(room, 0), context, fl_by_head(model, trace->qkv, FL_VALUES, 3), true, 1);
    device->ops->download(device, room->at_scores, room->squares[0],
                          room->square_values * sizeof(float));
    for (size_t row = 0; row < model->config->heads * tokens; row++) {
        trace->worths[row] = softmax_backward(room->at_scores + row * tokens,
                                              room->probabilities + row * tokens, tokens);
    }

    multiply(room, fl_by_head(model, room->at_qkv, FL_QUERIES, 3),
             upload_square(room, room->at_scores, false), fl_by_head(model, trace->qkv, FL_KEYS, 3),
             false, scale);
    multiply(room, fl_by_head(model, room->at_qkv, FL_KEYS, 3),
             upload_square(room, room->at_scores, true),
             fl_by_head(model, trace->qkv, FL_QUERIES, 3), false, scale);
    multiply(room, fl_by_head(model, room->at_qkv, FL_VALUES, 3),
             upload_square(room, room->probabilities, true), context, false, 1);
    device->ops->download(device, at_qkv, room->at_qkv, 3 * stream_bytes);
}
