/* The backward pass against differences of the forward one. */
#include "workloads/vit/importance/gradient.h"

#include "tests/workloads/session.h"
#include "workloads/vit/cache.h"
#include "workloads/vit/study.h"
#include "workloads/vit/vit.h"

#include <criterion/criterion.h>

/* Steps along the gradient that one layer's slope gives. */
typedef struct {
    fl_hooks hooks;
    const fl_study *study;
    const fl_slope *slope;
    fl_target target;
    float step;
    size_t top;
    size_t runner_up;
    size_t checked;
} probe;

static float direction(const fl_slope *slope, size_t i) {
    if (!slope->before_gelu) {
        return slope->gradient[i];
    }
    const float x = slope->before_gelu[i];
    const float rise = erfcf(-x / sqrtf(2)) / 2 + x * expf(-x * x / 2) / sqrtf(2 * (float)M_PI);
    return slope->gradient[i] * rise;
}

static void nudge(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    const probe *state = (probe *)hooks;
    if (layer != state->slope->layer) {
        return;
    }
    const fl_view view = fl_workspace_view(space, layer, state->target);
    g_autofree float *values = fl_download_view(space->device, view);
    for (size_t i = 0; i < view.rows * view.columns; i++) {
        values[i] += state->step * direction(state->slope, i);
    }
    space->device->ops->upload(space->device, view.data, values,
                               view.rows * view.columns * sizeof *values);
}

static double margin_after(probe *state, float step) {
    g_autofree float *logits = g_new(float, state->study->config->classes);
    state->step = step;
    fl_forward(state->study->space, 1, &(fl_pass_plan){.hooks = &state->hooks});
    fl_workspace_logits(state->study->space, 1, logits);
    return (double)logits[state->top] - logits[state->runner_up];
}

static void check_slope(void *context, const fl_slope *slope) {
    probe *state = context;
    double squares = 0;
    for (size_t i = 0; i < slope->rows * slope->columns; i++) {
        squares += pow(direction(slope, i), 2);
    }
    if (slope->layer->kind == FL_HEAD && state->target == FL_IN_OUTPUT) {
        return; /* where all classes count */
    }
    state->slope = slope;
    const float step = (float)(0.01 / sqrt(squares));
    const double found = (margin_after(state, step) - margin_after(state, -step)) / (2 * step);
    cr_expect_float_eq(found / squares, 1, 0.06, "%s: %g", slope->layer->name, found / squares);
    state->checked++;
}

static size_t count_checked_layers(const char *model, fl_target target) {
    g_autoptr(test_session) session =
        test_open(&fl_vit_workload, FL_COMMAND_VERIFY, "model:@/trained", "images=@/pictures");
    g_autofree char *folder = g_build_filename(FL_SOURCE_DIR, "tests/fixtures", model, NULL);
    fl_study study;
    fl_error error;
    cr_assert(
        fl_study_open(&study, &session->context, folder, &error) && fl_study_load(&study, &error) &&
        fl_load_pictures(study.space, study.measured.images, study.measured.pictures, 1, &error));
    g_autoptr(fl_transpose) transpose = fl_transpose_new(study.model, study.checkpoint, &error);
    fl_tape *tape = fl_tape_new(study.model, target);
    fl_cache *cache = fl_cache_new(study.space, 1, true);
    fl_gradient *gradient = fl_gradient_new(transpose, tape, study.model->device, target);
    float logits[10];
    fl_cache_record(cache, study.space, 0, 1, tape);
    fl_workspace_logits(study.space, 1, logits);

    probe state = {.study = &study, .target = target, .top = fl_answer_of(logits, 10, 0).top};
    *(target == FL_IN_INPUT ? &state.hooks.prepared : &state.hooks.multiplied) = nudge;
    const float top = logits[state.top];
    logits[state.top] = -1e9F;
    state.runner_up = fl_answer_of(logits, 10, 0).top;
    logits[state.top] = top;
    fl_gradient_run(gradient, logits, state.top, study.model->layers, check_slope, &state);

    fl_gradient_free(gradient);
    fl_cache_free(cache);
    fl_tape_free(tape);
    g_clear_pointer(&transpose, fl_transpose_free);
    fl_study_close(&study);
    return state.checked;
}

Test(gradient, predicts_the_change_in_margin_at_every_fp32_output) {
    cr_expect_eq(count_checked_layers("trained", FL_IN_OUTPUT), 13);
}

Test(gradient, predicts_it_at_every_input_with_two_heads_and_ragged_sizes) {
    cr_expect_eq(count_checked_layers("deit-distilled", FL_IN_INPUT), 11);
}
