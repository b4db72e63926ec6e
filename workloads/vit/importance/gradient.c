#include "workloads/vit/importance/gradient.h"

#include <string.h>

struct fl_gradient {
    const fl_model *model;
    const fl_sketch *sketch;
    const fl_tape *tape;
    fl_target target;
    fl_arena *arena;
    fl_rough_room room;
    fl_attention_gradient *attention;
    fl_slope_visitor *visit;
    void *context;

    /* On the host: gradients, then fault-free values. */
    float *at_stream; /* [tokens][width] */
    float *at_narrow; /* the same */
    float *at_wide;   /* for the widest layer */
    float *values;    /* the same */
};

fl_gradient *fl_gradient_new(const fl_sketch *sketch, const fl_tape *tape, fl_device *device,
                             fl_target target) {
    const fl_model *model = sketch->model;
    const fl_vit_config *config = model->config;
    const size_t stream = model->tokens * config->width;
    const size_t widest = model->tokens * fl_widest_row(model);
    fl_arena *arena = fl_arena_new(device);
    fl_gradient *gradient = g_new(fl_gradient, 1);
    *gradient = (fl_gradient){
        .model = model,
        .sketch = sketch,
        .tape = tape,
        .target = target,
        .arena = arena,
        .attention = fl_attention_gradient_new(model, device),
        .room = fl_rough_room_new(arena, device, model, model->tokens),
        .at_stream = g_new(float, stream),
        .at_narrow = g_new(float, stream),
        .at_wide = g_new(float, widest),
        .values = g_new(float, widest),
    };
    return gradient;
}

void fl_gradient_free(fl_gradient *gradient) {
    if (gradient) {
        fl_attention_gradient_free(gradient->attention);
        fl_arena_free(gradient->arena);
        g_free(gradient->at_stream);
        g_free(gradient->at_narrow);
        g_free(gradient->at_wide);
        g_free(gradient->values);
        g_free(gradient);
    }
}

const fl_attention_trace *fl_gradient_traces(const fl_gradient *gradient) {
    return fl_attention_traces(gradient->attention);
}

/* Hands the gradient at one side of a layer to the visitor, if faults fall there. */
static void show(const fl_gradient *pass, const fl_layer *layer, fl_target side,
                 const float *gradient) {
    if (side != pass->target) {
        return;
    }
    const bool output = side == FL_IN_OUTPUT;
    const fl_sketched_layer *rough = fl_sketched(pass->sketch, layer);
    const fl_slope slope = {
        .layer = layer,
        .rows = layer->rows,
        .columns = output ? layer->spec.outputs : layer->spec.inputs,
        .dtype = output ? fl_layer_output_type(layer) : layer->spec.dtype,
        .stored = output ? fl_taped(pass->tape, layer)->output : fl_taped(pass->tape, layer)->input,
        .row_scales = fl_taped(pass->tape, layer)->row_scales,
        .column_scales = output ? rough->output_scales : rough->input_scales,
        .before_gelu = output && layer->kind == FL_FC1 ? pass->values : NULL,
        .gradient = gradient,
    };
    pass->visit(pass->context, &slope);
}

static void linear_backward(const fl_gradient *pass, const fl_layer *layer, float *at_input,
                            const float *at_output) {
    fl_rough_multiply(&pass->room, &fl_sketched(pass->sketch, layer)->backward, at_input, at_output,
                      layer->rows);
    show(pass, layer, FL_IN_INPUT, at_input);
}

static void norm_row_backward(float *at_x, const float *at_y, const float *x, const float *gamma,
                              size_t width, float epsilon) {
    const float count = (float)width;
    float mean = 0;
#pragma omp simd reduction(+ : mean)
    for (size_t i = 0; i < width; i++) {
        mean += x[i];
    }
    mean /= count;
    float squares = 0;
    float shift = 0;
    float stretch = 0;
#pragma omp simd reduction(+ : squares, shift, stretch)
    for (size_t i = 0; i < width; i++) {
        squares += (x[i] - mean) * (x[i] - mean);
        shift += at_y[i] * gamma[i];
        stretch += at_y[i] * gamma[i] * (x[i] - mean);
    }
    const float scale = 1 / sqrtf(squares / count + epsilon);
    shift /= count;
    stretch *= scale * scale / count;
#pragma omp simd
    for (size_t i = 0; i < width; i++) {
        at_x[i] += scale * (at_y[i] * gamma[i] - shift - (x[i] - mean) * stretch);
    }
}

/* Takes `at_narrow` through the LayerNorm before the layer, and adds it to `at_stream`. */
static void norm_backward(const fl_gradient *pass, const fl_layer *layer, float *at_stream) {
    const size_t width = layer->spec.inputs;
    fl_to_floats(pass->model->dtype, pass->values, fl_taped(pass->tape, layer)->stream,
                 layer->rows * width);
    for (size_t first = 0; first < layer->rows * width; first += width) {
        norm_row_backward(at_stream + first, pass->at_narrow + first, pass->values + first,
                          fl_sketched(pass->sketch, layer)->gamma, width,
                          pass->model->config->epsilon);
    }
}

static void gelu_backward(float *gradient, const float *values, size_t count) {
    const float step = 1.0F / 16;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        gradient[i] *=
            (fl_rough_gelu(values[i] + step) - fl_rough_gelu(values[i] - step)) / (2 * step);
    }
}

static size_t runner_up(const float *logits, size_t classes, size_t top) {
    size_t best = top;
    for (size_t i = 0; i < classes; i++) {
        best = i != top && (best == top || logits[i] > logits[best]) ? i : best;
    }
    return best;
}

static void head_backward(const fl_gradient *pass, const fl_layer *head, const float *logits,
                          size_t top) {
    const fl_vit_config *config = pass->model->config;
    const float share = 1 / (float)config->classifiers;
    const float *weights = fl_sketched(pass->sketch, head)->head_weights;
    const size_t second = runner_up(logits, config->classes, top);
    for (size_t i = 0; i < config->classes; i++) {
        const float nearness = logits[i] < logits[second]
                                   ? (logits[top] - logits[second]) / (logits[top] - logits[i])
                                   : 1;
        pass->at_wide[i] = i == top ? share : -share * nearness;
    }
    show(pass, head, FL_IN_OUTPUT, pass->at_wide);
    for (size_t i = 0; i < config->width; i++) {
        pass->at_narrow[i] =
            share * (weights[top * config->width + i] - weights[second * config->width + i]);
    }
    show(pass, head, FL_IN_INPUT, pass->at_narrow);
    norm_backward(pass, head, pass->at_stream + head->index * config->width);
}

static void mlp_backward(const fl_gradient *pass, const fl_layer *fc1, const fl_layer *fc2) {
    show(pass, fc2, FL_IN_OUTPUT, pass->at_stream);
    linear_backward(pass, fc2, pass->at_wide, pass->at_stream);
    fl_recall_output(pass->sketch, pass->tape, fc1, 0, fc1->rows, pass->values);
    show(pass, fc1, FL_IN_OUTPUT, pass->at_wide);
    gelu_backward(pass->at_wide, pass->values, fc1->rows * fc1->spec.outputs);
    linear_backward(pass, fc1, pass->at_narrow, pass->at_wide);
    norm_backward(pass, fc1, pass->at_stream);
}

static void attention_backward(const fl_gradient *pass, const fl_layer *qkv, const fl_layer *proj) {
    show(pass, proj, FL_IN_OUTPUT, pass->at_stream);
    linear_backward(pass, proj, pass->at_narrow, pass->at_stream);
    fl_recall_output(pass->sketch, pass->tape, qkv, 0, qkv->rows, pass->values);
    fl_attention_backward(pass->attention, qkv->index, pass->at_wide, pass->values,
                          pass->at_narrow);
    show(pass, qkv, FL_IN_OUTPUT, pass->at_wide);
    linear_backward(pass, qkv, pass->at_narrow, pass->at_wide);
    norm_backward(pass, qkv, pass->at_stream);
}

void fl_gradient_run(fl_gradient *gradient, const float *logits, size_t top, const fl_layer *lowest,
                     fl_slope_visitor *visit, void *context) {
    const fl_model *model = gradient->model;
    const fl_vit_config *config = model->config;
    gradient->visit = visit;
    gradient->context = context;
    memset(gradient->at_stream, 0, model->tokens * config->width * sizeof(float));
    for (size_t i = config->classifiers; i-- > 0;) {
        head_backward(gradient, fl_model_layer(model, FL_HEAD, i), logits, top);
    }
    for (size_t block = config->depth; block-- > 0;) {
        if (fl_model_layer(model, FL_FC2, block) < lowest) {
            return;
        }
        mlp_backward(gradient, fl_model_layer(model, FL_FC1, block),
                     fl_model_layer(model, FL_FC2, block));
        attention_backward(gradient, fl_model_layer(model, FL_QKV, block),
                           fl_model_layer(model, FL_PROJ, block));
    }
    const float *at_patches = gradient->at_stream + config->prefix_tokens * config->width;
    show(gradient, model->layers, FL_IN_OUTPUT, at_patches);
    if (gradient->target == FL_IN_INPUT) {
        linear_backward(gradient, model->layers, gradient->at_wide, at_patches);
    }
}
