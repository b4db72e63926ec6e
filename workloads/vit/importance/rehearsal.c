#include "workloads/vit/importance/rehearsal.h"

#include "workloads/vit/importance/lone_token.h"

#include <string.h>

/* The struck token's own way to a head is followed, not linearised, and so errs less. */
#define OWN_UPHEAVAL 0.25F

enum {
    ROWS = 128 /* candidates at once */
};

/* Matrices are on the host, with a row for each candidate. Only changes pass through the rough
 * products, so that their errors are a share of the change and not of the value. */
struct fl_rehearsal {
    const fl_model *model;
    const fl_sketch *sketch;
    const fl_tape *tape;
    const fl_attention_trace *traces;
    fl_target target;
    fl_arena *arena;
    fl_rough_room room;
    fl_lone_tokens *attention;

    fl_candidate *candidates;
    size_t count;
    size_t tokens[ROWS];
    float *stream; /* the change in the residual stream */
    float *input;  /* in a layer's input */
    float *output; /* in its output */
    float *values; /* fault-free ones */
    float *logits; /* the change in them */
};

fl_rehearsal *fl_rehearsal_new(const fl_sketch *sketch, const fl_tape *tape,
                               const fl_gradient *gradient, fl_device *device, fl_target target) {
    const fl_model *model = sketch->model;
    const size_t widest = ROWS * fl_widest_row(model);
    fl_arena *arena = fl_arena_new(device);
    fl_rehearsal *rehearsal = g_new(fl_rehearsal, 1);
    *rehearsal = (fl_rehearsal){
        .model = model,
        .sketch = sketch,
        .tape = tape,
        .traces = fl_gradient_traces(gradient),
        .target = target,
        .arena = arena,
        .room = fl_rough_room_new(arena, device, model, ROWS),
        .attention = fl_lone_tokens_new(model, device, ROWS),
        .stream = g_new(float, ROWS * model->config->width),
        .input = g_new(float, widest),
        .output = g_new(float, widest),
        .values = g_new(float, widest),
        .logits = g_new(float, ROWS * model->config->classes),
    };
    return rehearsal;
}

void fl_rehearsal_free(fl_rehearsal *rehearsal) {
    if (rehearsal) {
        fl_lone_tokens_free(rehearsal->attention);
        fl_arena_free(rehearsal->arena);
        g_free(rehearsal->stream);
        g_free(rehearsal->input);
        g_free(rehearsal->output);
        g_free(rehearsal->values);
        g_free(rehearsal->logits);
        g_free(rehearsal);
    }
}

static void add(float *sums, const float *values, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        sums[i] += values[i];
    }
}

static void norm_change(float *result, const float *x, const float *change, const float *gamma,
                        size_t width, float epsilon) {
    float mean = 0;
    float shift = 0;
#pragma omp simd reduction(+ : mean, shift)
    for (size_t i = 0; i < width; i++) {
        mean += x[i];
        shift += change[i];
    }
    mean /= (float)width;
    shift /= (float)width;
    float before = 0;
    float after = 0;
#pragma omp simd reduction(+ : before, after)
    for (size_t i = 0; i < width; i++) {
        const float changed = x[i] - mean + (change[i] - shift);
        before += (x[i] - mean) * (x[i] - mean);
        after += changed * changed;
    }
    before = 1 / sqrtf(before / (float)width + epsilon);
    after = 1 / sqrtf(after / (float)width + epsilon);
#pragma omp simd
    for (size_t i = 0; i < width; i++) {
        result[i] = gamma[i] * ((x[i] - mean) * (after - before) + (change[i] - shift) * after);
    }
}

/* A head has one row, and reads no other token. */
static void pass_norm(const fl_rehearsal *pass, const fl_layer *layer) {
    const size_t width = layer->spec.inputs;
    const fl_dtype dtype = pass->model->dtype;
    const bool head = layer->kind == FL_HEAD;
    for (size_t row = 0; row < pass->count; row++) {
        const size_t token = pass->tokens[row];
        if (head && token != layer->index) {
            memset(pass->input + row * width, 0, width * sizeof(float));
            continue;
        }
        const size_t offset = head ? 0 : token * width * fl_dtype_size(dtype);
        fl_to_floats(dtype, pass->values, fl_offset(fl_taped(pass->tape, layer)->stream, offset),
                     width);
        norm_change(pass->input + row * width, pass->values, pass->stream + row * width,
                    fl_sketched(pass->sketch, layer)->gamma, width, pass->model->config->epsilon);
    }
}

static void pass_gelu(const fl_rehearsal *pass, const fl_layer *fc1) {
    const size_t columns = fc1->spec.outputs;
    const float *values = pass->values;
    for (size_t row = 0; row < pass->count; row++) {
        const float *changes = pass->output + row * columns;
        float *results = pass->input + row * columns;
        fl_recall_output(pass->sketch, pass->tape, fc1, pass->tokens[row], 1, pass->values);
#pragma omp simd
        for (size_t i = 0; i < columns; i++) {
            results[i] = fl_rough_gelu(values[i] + changes[i]) - fl_rough_gelu(values[i]);
        }
    }
}

static void pass_attention(const fl_rehearsal *pass, const fl_layer *qkv) {
    const size_t columns = qkv->spec.outputs;
    for (size_t row = 0; row < pass->count; row++) {
        float *values = pass->values + row * columns;
        fl_recall_output(pass->sketch, pass->tape, qkv, pass->tokens[row], 1, values);
        add(pass->output + row * columns, values, columns);
    }
    float gains[ROWS];
    fl_attend_alone(pass->attention, &pass->traces[qkv->index],
                    &(fl_lone_cases){.count = pass->count,
                                     .tokens = pass->tokens,
                                     .before = pass->values,
                                     .after = pass->output,
                                     .context_changes = pass->input,
                                     .margin_changes = gains});
    for (size_t row = 0; row < pass->count; row++) {
        pass->candidates[row].loss -= gains[row];
        pass->candidates[row].upheaval += fabsf(gains[row]);
    }
}

/* Passes on the change in a layer's output. */
static void consume(const fl_rehearsal *pass, const fl_layer *layer) {
    if (layer->kind == FL_QKV) {
        pass_attention(pass, layer);
    } else if (layer->kind == FL_FC1) {
        pass_gelu(pass, layer);
    } else {
        add(layer->kind == FL_HEAD ? pass->logits : pass->stream, pass->output,
            pass->count * layer->spec.outputs);
    }
}

static void multiply(const fl_rehearsal *pass, const fl_layer *layer) {
    fl_rough_multiply(&pass->room, &fl_sketched(pass->sketch, layer)->forward, pass->output,
                      pass->input, pass->count);
}

static void strike(fl_rehearsal *pass, const fl_layer *layer) {
    const fl_vit_config *config = pass->model->config;
    const bool in_input = pass->target == FL_IN_INPUT;
    const size_t columns = in_input ? layer->spec.inputs : layer->spec.outputs;
    float *changes = in_input ? pass->input : pass->output;
    memset(changes, 0, pass->count * columns * sizeof(float));
    memset(pass->stream, 0, pass->count * config->width * sizeof(float));
    memset(pass->logits, 0, pass->count * config->classes * sizeof(float));
    for (size_t row = 0; row < pass->count; row++) {
        fl_candidate *candidate = &pass->candidates[row];
        changes[row * columns + candidate->column] = candidate->change;
        pass->tokens[row] = fl_token_of_row(pass->model, layer, candidate->row);
        candidate->loss = 0;
        candidate->upheaval = 0;
    }
    if (in_input) {
        multiply(pass, layer);
    }
    consume(pass, layer);
}

static float lead_of(const float *logits, const float *changes, float share, size_t classes,
                     size_t top) {
    float best = -INFINITY;
    for (size_t i = 0; i < classes; i++) {
        best = i == top ? best : MAX(best, logits[i] + share * changes[i]);
    }
    return logits[top] + share * changes[top] - best;
}

static void read_logits(const fl_rehearsal *pass, const float *logits, size_t top) {
    const fl_vit_config *config = pass->model->config;
    const float share = 1 / (float)config->classifiers;
    const float margin = lead_of(logits, logits, 0, config->classes, top);
    for (size_t row = 0; row < pass->count; row++) {
        const float *changes = pass->logits + row * config->classes;
        const float loss = margin - lead_of(logits, changes, share, config->classes, top);
        pass->candidates[row].loss += loss;
        pass->candidates[row].upheaval += OWN_UPHEAVAL * fabsf(loss);
    }
}

void fl_rehearse(fl_rehearsal *rehearsal, const float *logits, size_t top, const fl_layer *layer,
                 fl_candidate *candidates, size_t count) {
    const fl_layer *end = rehearsal->model->layers + rehearsal->model->layer_count;
    for (size_t first = 0; first < count; first += ROWS) {
        rehearsal->candidates = candidates + first;
        rehearsal->count = MIN(ROWS, count - first);
        strike(rehearsal, layer);
        for (const fl_layer *next = layer + 1; next < end; next++) {
            if (fl_is_attention(next)) {
                continue;
            }
            if (next->gamma) {
                pass_norm(rehearsal, next);
            }
            multiply(rehearsal, next);
            consume(rehearsal, next);
        }
        read_logits(rehearsal, logits, top);
    }
}
