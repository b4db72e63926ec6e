#include "workloads/vit/runner.h"

#include "workloads/vit/record.h"

struct fl_runner {
    const fl_study *study;
    fl_workspace *space;
    const fl_cache *cache;
    fl_arena *arena;
    fl_shortcut *shortcut; /* NULL if every trial is a whole run */
    bool in_range;
    bool permanent;
    fl_injector injector; /* its arrays, like the next two, have the workspace's capacity */
    fl_findings *findings;
    float *logits;
    fl_answer not_a_number;
};

static size_t longest_row_bytes(const fl_workspace *space, fl_target target) {
    size_t longest = space->score_stride;
    for (size_t i = 0; i < space->model->layer_count; i++) {
        longest = MAX(longest, fl_target_columns(&space->model->layers[i], target));
    }
    return longest * sizeof(float);
}

fl_runner *fl_runner_new(const fl_study *study, fl_workspace *space, const fl_cache *cache) {
    const fl_experiment *experiment = study->context->experiment;
    const fl_target target = fl_option_choice(experiment, "fault-in");
    const size_t capacity = space->capacity;
    const size_t classes = study->config->classes;
    fl_arena *arena = fl_arena_new(space->device);
    void *staging = fl_arena_allocate(arena, capacity * longest_row_bytes(space, target));
    fl_runner *run = g_new(fl_runner, 1);
    *run = (fl_runner){
        .study = study,
        .space = space,
        .cache = cache,
        .arena = arena,
        .shortcut =
            study->whole_runs ? NULL : fl_shortcut_new(space, cache, study->attention_layers),
        .in_range = fl_option_is(experiment, "range", "profiled"),
        .permanent = fl_option_is(experiment, "fault-duration", "permanent"),
        .injector = {.study = study,
                     .space = space,
                     .striker = {.device = space->device,
                                 .staging = staging,
                                 .seed = fl_option_count(experiment, "seed")},
                     .target = target,
                     .trials = g_new(fl_trial, capacity),
                     .lanes = g_new(fl_lane, capacity),
                     .out_of_range = g_new(bool, capacity)},
        .findings = g_new(fl_findings, capacity),
        .logits = g_malloc_n(capacity * classes, sizeof(float)),
    };
    for (size_t i = 0; i < classes; i++) {
        run->logits[i] = NAN;
    }
    run->not_a_number = fl_answer_of(run->logits, classes, FL_NO_LABEL);
    return run;
}

void fl_runner_free(fl_runner *run) {
    if (run) {
        fl_shortcut_free(run->shortcut);
        fl_arena_free(run->arena);
        g_free(run->injector.trials);
        g_free(run->injector.lanes);
        g_free(run->injector.out_of_range);
        g_free(run->findings);
        g_free(run->logits);
        g_free(run);
    }
}

static void take_jobs(fl_runner *run, const fl_job *jobs, size_t count) {
    fl_injector *injector = &run->injector;
    injector->count = count;
    for (size_t i = 0; i < count; i++) {
        const fl_fault *fault = jobs[i].fault;
        const fl_layer *layer = jobs[i].layer;
        const bool every_row = injector->target == FL_IN_WEIGHT && layer->linear;
        const size_t row = fault->position / fl_target_columns(layer, injector->target) %
                           fl_target_rows(layer, injector->target);
        injector->trials[i] = (fl_trial){.fault = *fault};
        injector->lanes[i] =
            (fl_lane){.layer = layer, .image = jobs[i].place, .row = row, .every_row = every_row};
        injector->out_of_range[i] = false;
        run->findings[i] = (fl_findings){.golden = jobs[i].golden, .layer = layer};
    }
}

/* Trial `i` of the batch again, alone and from the start. `alarms` makes it protected. */
static bool run_whole(fl_runner *run, size_t i, GArray *alarms, fl_answer *answer,
                      fl_error *error) {
    const fl_study *study = run->study;
    fl_workspace *space = run->space;
    fl_injector alone = run->injector;
    alone.trials += i;
    alone.lanes += i;
    alone.out_of_range += i;
    alone.count = 1;
    /* The fault is settled by now, and its record must not follow what corrections do to it. */
    fl_trial copy = *alone.trials;
    if (alarms) {
        alone.trials = &copy;
        alone.in_range = false;
        alone.permanent = run->permanent;
    }
    const uint32_t place = (uint32_t)alone.lanes->image;
    space->device->ops->copy_rows(
        space->device, (fl_rows){space->patches, NULL}, (fl_rows){run->cache->patches, &place}, 1,
        fl_row_bytes(space, study->config->patches * study->config->patch_values));
    const fl_pass_plan plan = {
        .protect = alarms, .alarms = alarms, .correction = study->correction};
    if (!fl_inject(&alone, NULL, plan, error)) {
        return false;
    }
    run->injector.trials[i].detected = alone.trials->detected;
    fl_workspace_logits(space, 1, run->logits);
    *answer =
        fl_answer_of(run->logits, study->config->classes, (int)run->findings[i].golden->answer.top);
    return space->device->ops->finish(space->device, error);
}

static bool run_shortcut(fl_runner *run, fl_error *error) {
    const fl_study *study = run->study;
    const size_t classes = study->config->classes;
    const fl_pass_plan plan = {.protect = study->protection != FL_UNPROTECTED};
    if (!fl_inject(&run->injector, run->shortcut, plan, error)) {
        return false;
    }
    fl_workspace_logits(run->space, run->space->images, run->logits);
#pragma omp parallel for if (run->space->device->asynchronous)
    for (size_t i = 0; i < run->injector.count; i++) {
        const fl_lane *lane = &run->injector.lanes[i];
        const fl_answer *golden = &run->findings[i].golden->answer;
        run->findings[i].injected = lane->all_nan ? run->not_a_number : *golden;
        if (lane->count > 0) {
            run->findings[i].injected =
                fl_answer_of(run->logits + lane->first * classes, classes, (int)golden->top);
        }
    }
    return run->space->device->ops->finish(run->space->device, error);
}

/* Whether the injected run settles the protected one: a replay of a transient fault gives the
 * golden bits, and with no alarm nothing differs. Another layer's replay spoils that if it
 * passes over the fault, as one from attention or proj does for the layers before it. */
static bool protected_variant_follows(const fl_runner *run, size_t i) {
    const fl_study *study = run->study;
    const fl_findings *found = &run->findings[i];
    if (!run->shortcut || study->correction >= FL_SKIP_LAYER) {
        return false;
    }
    if (study->correction == FL_NO_CORRECTION) {
        return true;
    }
    if (found->golden->alarmed) {
        return false;
    }
    if (run->injector.trials[i].detected) {
        return !run->permanent;
    }
    const fl_layer_kind kind = found->layer->kind;
    const bool passed_over =
        fl_is_attention(found->layer) || (kind == FL_QKV && study->splits_attention);
    return !passed_over || found->injected.hash == found->golden->answer.hash;
}

static bool run_protected(fl_runner *run, size_t i, fl_error *error) {
    fl_findings *found = &run->findings[i];
    const fl_trial *trial = &run->injector.trials[i];
    found->protected = found->injected;
    if (run->study->protection == FL_UNPROTECTED) {
        return true;
    }
    if (protected_variant_follows(run, i)) {
        if (trial->detected && run->study->correction == FL_REPLAY) {
            found->protected = found->golden->answer;
            found->diagnosis = FL_TRANSIENT;
        }
        return true;
    }
    g_autoptr(GArray) alarms = g_array_new(false, false, sizeof(fl_alarm));
    if (!run_whole(run, i, alarms, &found->protected, error)) {
        return false;
    }
    for (guint j = 0; trial->detected && j < alarms->len; j++) {
        const fl_alarm *alarm = &g_array_index(alarms, fl_alarm, j);
        if (alarm->layer == found->layer && alarm->replayed) {
            found->diagnosis = alarm->persistent ? FL_PERSISTENT : FL_TRANSIENT;
        }
    }
    return true;
}

bool fl_runner_run(fl_runner *run, const fl_job *jobs, size_t count, const fl_batch *batch,
                   fl_error *error) {
    take_jobs(run, jobs, count);
    run->injector.striker.batch = batch;
    run->injector.in_range = run->in_range;
    if (run->shortcut ? !run_shortcut(run, error)
                      : !run_whole(run, 0, NULL, &run->findings->injected, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        run->findings[i].out_of_range = run->injector.out_of_range[i];
        if (!run_protected(run, i, error)) {
            return false;
        }
#pragma omp critical(fl_record_trial)
        fl_record_trial(run->study, run->injector.target, &run->findings[i],
                        &run->injector.trials[i], batch);
    }
    return true;
}

bool fl_fail_unrepeatable(const fl_study *study, const char *what, fl_error *error) {
    return fl_fail(error, FL_CANNOT_RUN,
                   "%s gives other bits than the golden run with no fault; either %s is faulty or "
                   "its library's bits depend on the batch, which --naive avoids",
                   what, study->context->device->name);
}

bool fl_runner_test(fl_runner *run, const fl_job *jobs, size_t count, fl_error *error) {
    take_jobs(run, jobs, count);
    run->injector.in_range = false;
    if (!run_shortcut(run, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (run->findings[i].injected.hash != jobs[i].golden->answer.hash) {
            return fl_fail_unrepeatable(run->study, jobs[i].layer->name, error);
        }
    }
    return true;
}
