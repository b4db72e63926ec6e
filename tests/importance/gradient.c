/* The backward pass and rehearsals, against differences of the forward pass. */
#include "tests/workloads/session.h"
#include "workloads/vit/cache.h"
#include "workloads/vit/importance/rehearsal.h"
#include "workloads/vit/study.h"
#include "workloads/vit/vit.h"

#include <criterion/criterion.h>

enum {
    CLASSES = 10
};

/* Steps along the gradient that one layer's slope gives. */
typedef struct {
    fl_hooks hooks;
    const fl_study *study;
    const fl_slope *slope;
    fl_target target;
    float step;
    const float *logits;
    fl_rehearsal *rehearsal;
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

/* One fault, given to a real forward pass. */
typedef struct {
    fl_hooks hooks;
    fl_target target;
    const fl_layer *layer;
    const fl_candidate *fault;
} strike;

static void add_change(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    const strike *state = (strike *)hooks;
    if (layer == state->layer) {
        const fl_view view = fl_workspace_view(space, layer, state->target);
        g_autofree float *values = fl_download_view(space->device, view);
        values[state->fault->row * view.columns + state->fault->column] += state->fault->change;
        space->device->ops->upload(space->device, view.data, values,
                                   view.rows * view.columns * sizeof *values);
    }
}

static double lead_after(const probe *state, const fl_layer *layer, const fl_candidate *fault) {
    strike hit = {.target = state->target, .layer = layer, .fault = fault};
    *(state->target == FL_IN_INPUT ? &hit.hooks.prepared : &hit.hooks.multiplied) = add_change;
    float logits[CLASSES];
    fl_forward(state->study->space, 1, &(fl_pass_plan){.hooks = &hit.hooks});
    fl_workspace_logits(state->study->space, 1, logits);
    const float top = logits[state->top];
    logits[state->top] = -1e9F;
    return (double)top - logits[fl_answer_of(logits, CLASSES, 0).top];
}

/* Changes of up to `size`, on the first token or on any. */
static void expect_foretold(const probe *state, const fl_slope *slope, double size, bool first) {
    fl_candidate faults[8];
    fl_random random = fl_random_stream(1, "rehearsal", state->checked);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        faults[i] = (fl_candidate){.row = first ? 0 : fl_random_below(&random, slope->rows),
                                   .column = fl_random_below(&random, slope->columns),
                                   .change = (float)(size * (2 * fl_random_unit(&random) - 1))};
    }
    fl_rehearse(state->rehearsal, state->logits, state->top, slope->layer, faults,
                G_N_ELEMENTS(faults));
    const double lead = lead_after(state, NULL, NULL);
    double errors = 0;
    double losses = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const double loss = lead - lead_after(state, slope->layer, &faults[i]);
        errors += fabs(faults[i].loss - loss);
        losses += fabs(loss);
    }
    cr_expect_leq(errors, 0.3 * losses + 1e-3, "%s, %g: %g of %g", slope->layer->name, size, errors,
                  losses);
}

/* What other tokens do is linearised, but the class token's own way is followed however far. */
static void check_rehearsal(void *context, const fl_slope *slope) {
    probe *state = context;
    expect_foretold(state, slope, 0.3, false);
    if (slope->layer->kind != FL_EMBED) {
        expect_foretold(state, slope, 5, true);
    }
    state->checked++;
}

static size_t count_checked_layers(const char *model, fl_target target, fl_slope_visitor *check) {
    g_autoptr(test_session) session =
        test_open(&fl_vit_workload, FL_COMMAND_VERIFY, "model:@/trained", "images=@/pictures");
    g_autofree char *folder = g_build_filename(FL_SOURCE_DIR, "tests/fixtures", model, NULL);
    fl_study study;
    fl_error error;
    cr_assert(
        fl_study_open(&study, &session->context, folder, &error) && fl_study_load(&study, &error) &&
        fl_load_pictures(study.space, study.measured.images, study.measured.pictures, 1, &error));
    fl_device *device = study.model->device;
    fl_sketch *sketch = fl_sketch_new(study.model, study.checkpoint, true, &error);
    fl_tape *tape = fl_tape_new(study.model, target);
    fl_cache *cache = fl_cache_new(study.space, 1, true);
    fl_gradient *gradient = fl_gradient_new(sketch, tape, device, target);
    float logits[CLASSES];
    fl_cache_record(cache, study.space, 0, 1, tape);
    fl_workspace_logits(study.space, 1, logits);

    probe state = {.study = &study,
                   .target = target,
                   .logits = logits,
                   .top = fl_answer_of(logits, CLASSES, 0).top,
                   .rehearsal = fl_rehearsal_new(sketch, tape, gradient, device, target)};
    *(target == FL_IN_INPUT ? &state.hooks.prepared : &state.hooks.multiplied) = nudge;
    const float top = logits[state.top];
    logits[state.top] = -1e9F;
    state.runner_up = fl_answer_of(logits, CLASSES, 0).top;
    logits[state.top] = top;
    fl_gradient_run(gradient, logits, state.top, study.model->layers, check, &state);
    cr_expect(device->ops->finish(device, &error), "%s", error.message);

    fl_rehearsal_free(state.rehearsal);
    fl_gradient_free(gradient);
    fl_cache_free(cache);
    fl_tape_free(tape);
    fl_sketch_free(sketch);
    fl_study_close(&study);
    return state.checked;
}

Test(gradient, predicts_the_change_in_margin_at_every_fp32_output) {
    cr_expect_eq(count_checked_layers("trained", FL_IN_OUTPUT, check_slope), 13);
}

Test(gradient, predicts_it_at_every_input_with_two_heads_and_ragged_sizes) {
    cr_expect_eq(count_checked_layers("deit-distilled", FL_IN_INPUT, check_slope), 11);
}

Test(rehearsal, foretells_what_changes_to_outputs_do) {
    cr_expect_eq(count_checked_layers("trained", FL_IN_OUTPUT, check_rehearsal), 14);
}

Test(rehearsal, foretells_it_for_inputs_with_two_heads_and_ragged_sizes) {
    cr_expect_eq(count_checked_layers("deit-distilled", FL_IN_INPUT, check_rehearsal), 11);
}
