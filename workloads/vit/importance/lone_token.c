#include "workloads/vit/importance/lone_token.h"

#include <string.h>

/* Products of a case's row with every token's. */
enum {
    OLD_SCORES, /* its key with their queries */
    NEW_SCORES,
    OLD_WORTHS, /* its value with the gradients at their contexts */
    NEW_WORTHS,
    OWN_SCORES, /* its new query with their keys */
    PRODUCTS
};

struct fl_lone_tokens {
    const fl_model *model;
    fl_device *device;
    fl_arena *arena;

    /* On the device. */
    void *before;
    void *after;
    void *product;

    float *products[PRODUCTS]; /* on the host, each [heads][cases][tokens] */
};

fl_lone_tokens *fl_lone_tokens_new(const fl_model *model, fl_device *device, size_t rows) {
    const size_t qkv_bytes = rows * 3 * model->config->width * sizeof(float);
    const size_t product_bytes = model->config->heads * rows * model->tokens * sizeof(float);
    fl_arena *arena = fl_arena_new(device);
    fl_lone_tokens *room = g_new(fl_lone_tokens, 1);
    *room = (fl_lone_tokens){.model = model,
                             .device = device,
                             .arena = arena,
                             .before = fl_arena_allocate(arena, qkv_bytes),
                             .after = fl_arena_allocate(arena, qkv_bytes),
                             .product = fl_arena_allocate(arena, product_bytes)};
    for (size_t i = 0; i < PRODUCTS; i++) {
        room->products[i] = g_malloc(product_bytes);
    }
    return room;
}

void fl_lone_tokens_free(fl_lone_tokens *room) {
    if (room) {
        fl_arena_free(room->arena);
        for (size_t i = 0; i < PRODUCTS; i++) {
            g_free(room->products[i]);
        }
        g_free(room);
    }
}

/* Within 1e-5 between e^-40 and e^40, and cut off there. Unlike expf, it vectorises. */
static inline float rough_exp(float x) {
    const float twos = (x > -40 ? MIN(x, 40) : -40) * (float)M_LOG2E;
    const int32_t exponent = (int32_t)(twos + 127.5F);
    const float u = (twos - (float)(exponent - 127)) * (float)M_LN2;
    const union {
        int32_t bits;
        float value;
    } power = {exponent << 23};
    return power.value * (1 + u * (1 + u * (0.5F + u * (1.0F / 6 + u * (1.0F / 24 + u / 120)))));
}

static void take_product(const fl_lone_tokens *room, size_t count, size_t which, fl_operand rows,
                         fl_operand tokens) {
    const fl_model *model = room->model;
    const float scale = which == OLD_WORTHS || which == NEW_WORTHS ? 1 : fl_score_scale(model);
    const fl_product product = fl_head_product(
        model, count, fl_by_token(model, room->product, count), rows, tokens, true, scale);
    room->device->ops->run_product(room->device, &product);
    room->device->ops->download(room->device, room->products[which], room->product,
                                model->config->heads * count * model->tokens * sizeof(float));
}

/* Each other query trades the token's old share of its context for the new one. `first` is where
 * the case's products with this head start. */
static float sway_others(const fl_lone_tokens *room, const fl_attention_trace *trace, size_t head,
                         size_t first, size_t token) {
    const size_t tokens = room->model->tokens;
    const float *log_sums = trace->log_sums + head * tokens;
    const float *worths = trace->worths + head * tokens;
    float *old_scores = room->products[OLD_SCORES] + first;
    float *new_scores = room->products[NEW_SCORES] + first;
    const float *old_worths = room->products[OLD_WORTHS] + first;
    const float *new_worths = room->products[NEW_WORTHS] + first;
    old_scores[token] = new_scores[token] = -INFINITY;
    float change = 0;
#pragma omp simd reduction(+ : change)
    for (size_t i = 0; i < tokens; i++) {
        const float old_share = rough_exp(old_scores[i] - log_sums[i]);
        const float new_share = rough_exp(new_scores[i] - log_sums[i]);
        const float others = MAX(1 - old_share, 1e-4F);
        change +=
            (new_share * (new_worths[i] - worths[i]) - old_share * (old_worths[i] - worths[i])) /
            (others + new_share);
    }
    return change;
}

static void softmax(float *scores, size_t count) {
    float most = -INFINITY;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        most = MAX(most, scores[i]);
    }
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        scores[i] = rough_exp(scores[i] - most);
        sum += scores[i];
    }
    const float unit = 1 / sum;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        scores[i] *= unit;
    }
}

/* `query` is one head's, within a row of qkv. */
static float score_on_itself(const fl_model *model, const float *query) {
    const float *key = query + model->config->width;
    float score = 0;
#pragma omp simd reduction(+ : score)
    for (size_t i = 0; i < model->head_width; i++) {
        score += query[i] * key[i];
    }
    return score * fl_score_scale(model);
}

/* The product used the token's old value, and gave the context and not its change. */
static void finish_contexts(const fl_lone_tokens *room, const fl_attention_trace *trace,
                            const fl_lone_cases *cases) {
    const fl_model *model = room->model;
    const size_t width = model->config->width;
    for (size_t row = 0; row < cases->count; row++) {
        const size_t token = cases->tokens[row];
        const float *before = cases->before + (3 * row + FL_VALUES) * width;
        const float *after = cases->after + (3 * row + FL_VALUES) * width;
        const float *context = trace->context + token * width;
        float *changes = cases->context_changes + row * width;
        for (size_t head = 0; head < model->config->heads; head++) {
            const float share =
                room->products[OWN_SCORES][(head * cases->count + row) * model->tokens + token];
#pragma omp simd
            for (size_t i = head * model->head_width; i < (head + 1) * model->head_width; i++) {
                changes[i] += share * (after[i] - before[i]) - context[i];
            }
        }
    }
}

static void attend_to_others(const fl_lone_tokens *room, const fl_attention_trace *trace,
                             const fl_lone_cases *cases) {
    const fl_model *model = room->model;
    fl_device *device = room->device;
    const size_t count = cases->count;
    const size_t width = model->config->width;
    take_product(room, count, OWN_SCORES, fl_by_head(model, room->after, FL_QUERIES, 3),
                 fl_by_head(model, trace->qkv, FL_KEYS, 3));
    float *scores = room->products[OWN_SCORES];
    for (size_t head = 0; head < model->config->heads; head++) {
        for (size_t row = 0; row < count; row++, scores += model->tokens) {
            scores[cases->tokens[row]] =
                score_on_itself(model, cases->after + 3 * row * width + head * model->head_width);
            softmax(scores, model->tokens);
        }
    }
    device->ops->upload(device, room->product, room->products[OWN_SCORES],
                        model->config->heads * count * model->tokens * sizeof(float));
    const fl_product product =
        fl_head_product(model, count, fl_by_head(model, room->before, 0, 1),
                        fl_by_token(model, room->product, count),
                        fl_by_head(model, trace->qkv, FL_VALUES, 3), false, 1);
    device->ops->run_product(device, &product);
    device->ops->download(device, cases->context_changes, room->before,
                          count * width * sizeof(float));
    finish_contexts(room, trace, cases);
}

void fl_attend_alone(const fl_lone_tokens *room, const fl_attention_trace *trace,
                     const fl_lone_cases *cases) {
    const fl_model *model = room->model;
    fl_device *device = room->device;
    const size_t count = cases->count;
    const size_t qkv_bytes = count * 3 * model->config->width * sizeof(float);
    const fl_operand queries = fl_by_head(model, trace->qkv, FL_QUERIES, 3);
    const fl_operand gradients = fl_by_head(model, trace->at_context, 0, 1);
    device->ops->upload(device, room->before, cases->before, qkv_bytes);
    device->ops->upload(device, room->after, cases->after, qkv_bytes);
    take_product(room, count, OLD_SCORES, fl_by_head(model, room->before, FL_KEYS, 3), queries);
    take_product(room, count, NEW_SCORES, fl_by_head(model, room->after, FL_KEYS, 3), queries);
    take_product(room, count, OLD_WORTHS, fl_by_head(model, room->before, FL_VALUES, 3), gradients);
    take_product(room, count, NEW_WORTHS, fl_by_head(model, room->after, FL_VALUES, 3), gradients);
    memset(cases->margin_changes, 0, count * sizeof(float));
    for (size_t head = 0; head < model->config->heads; head++) {
        for (size_t row = 0; row < count; row++) {
            cases->margin_changes[row] += sway_others(
                room, trace, head, (head * count + row) * model->tokens, cases->tokens[row]);
        }
    }
    attend_to_others(room, trace, cases);
}
