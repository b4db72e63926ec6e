#include "workloads/vit/trials.h"

#include "workloads/vit/record.h"

#include <stdlib.h>
#include <string.h>

struct fl_trials {
    const fl_study *study;
    fl_site *sites;
    const fl_layer **site_layers;
    size_t site_count;
    fl_arena *arena;
    fl_cache *cache;
    size_t *cached; /* the golden set's images that it holds, in order */
    size_t cached_count;
    fl_shortcut *shortcut; /* NULL if every trial is a whole run */
    fl_injector injector;  /* its arrays, like the next two, have the workspace's capacity */
    fl_findings *findings;
    float *logits;
    fl_answer not_a_number;
};

/* A fault, in the order that they run. */
typedef struct {
    size_t image; /* in the golden set */
    size_t place; /* of that image in the cache */
    const fl_fault *fault;
} job;

static const fl_golden_image *golden_image(const fl_trials *run, size_t image) {
    return &g_array_index(run->study->golden, fl_golden_image, image);
}

static uint64_t elements_an_image(const fl_layer *layer, fl_target target) {
    return fl_target_rows(layer, target) * fl_target_columns(layer, target);
}

static bool not_repeatable(const fl_trials *run, const char *what, fl_error *error) {
    return fl_fail(error, FL_CANNOT_RUN,
                   "%s gives other bits than the golden run with no fault; either %s is faulty or "
                   "its library's bits depend on the batch, which --naive avoids",
                   what, run->study->context->device->name);
}

static bool fill_cache(fl_trials *run, const size_t *images, size_t count, fl_error *error) {
    if (count == run->cached_count && memcmp(images, run->cached, count * sizeof *images) == 0) {
        return true;
    }
    const fl_study *study = run->study;
    fl_workspace *space = study->space;
    const size_t classes = study->config->classes;
    g_autofree fl_picture *pictures = g_new(fl_picture, space->capacity);
    run->cached_count = 0;
    for (size_t first = 0; first < count; first += space->capacity) {
        const size_t part = MIN(space->capacity, count - first);
        for (size_t i = 0; i < part; i++) {
            pictures[i] = golden_image(run, images[first + i])->picture;
        }
        if (!fl_load_pictures(space, study->measured.images, pictures, part, error)) {
            return false;
        }
        run->cache->first = first;
        fl_forward(space, part, &(fl_pass_plan){.hooks = &run->cache->hooks});
        fl_workspace_logits(space, part, run->logits);
        if (!space->device->ops->finish(space->device, error)) {
            return false;
        }
        for (size_t i = 0; i < part; i++) {
            if (fl_answer_of(run->logits + i * classes, classes, FL_NO_LABEL).hash !=
                golden_image(run, images[first + i])->answer.hash) {
                return not_repeatable(
                    run, fl_images_name(study->measured.images, pictures[i].image), error);
            }
        }
    }
    memcpy(run->cached, images, count * sizeof *images);
    run->cached_count = count;
    return true;
}

static void take_jobs(fl_trials *run, const job *jobs, size_t count) {
    fl_injector *injector = &run->injector;
    injector->count = count;
    for (size_t i = 0; i < count; i++) {
        const fl_fault *fault = jobs[i].fault;
        const fl_layer *layer = run->site_layers[fault->site];
        const bool every_row = injector->target == FL_IN_WEIGHT && layer->linear;
        const size_t row = fault->position % elements_an_image(layer, injector->target) /
                           fl_target_columns(layer, injector->target);
        injector->trials[i] = (fl_trial){.fault = *fault};
        injector->lanes[i] =
            (fl_lane){.layer = layer, .image = jobs[i].place, .row = row, .every_row = every_row};
        injector->out_of_range[i] = false;
        run->findings[i] =
            (fl_findings){.golden = golden_image(run, jobs[i].image), .layer = layer};
    }
}

/* Trial `i` of the batch again, alone and from the start. `alarms` makes it protected. */
static bool run_whole(fl_trials *run, size_t i, GArray *alarms, fl_answer *answer,
                      fl_error *error) {
    const fl_study *study = run->study;
    fl_workspace *space = study->space;
    fl_injector alone = run->injector;
    alone.trials += i;
    alone.lanes += i;
    alone.out_of_range += i;
    alone.count = 1;
    const uint32_t place = (uint32_t)alone.lanes->image;
    space->device->ops->copy_rows(
        space->device, (fl_rows){space->patches, NULL}, (fl_rows){run->cache->patches, &place}, 1,
        fl_row_bytes(space, study->config->patches * study->config->patch_values));
    const fl_pass_plan plan = {
        .protect = alarms, .alarms = alarms, .correction = study->correction};
    if (!fl_inject(&alone, NULL, plan, error)) {
        return false;
    }
    fl_workspace_logits(space, 1, run->logits);
    *answer =
        fl_answer_of(run->logits, study->config->classes, (int)run->findings[i].golden->answer.top);
    return space->device->ops->finish(space->device, error);
}

static bool run_shortcut(fl_trials *run, fl_error *error) {
    const fl_study *study = run->study;
    const size_t classes = study->config->classes;
    const fl_pass_plan plan = {.protect = study->protection != FL_UNPROTECTED};
    if (!fl_inject(&run->injector, run->shortcut, plan, error)) {
        return false;
    }
    fl_workspace_logits(study->space, study->space->images, run->logits);
#pragma omp parallel for if (run->injector.count > 16)
    for (size_t i = 0; i < run->injector.count; i++) {
        const fl_lane *lane = &run->injector.lanes[i];
        const fl_answer *golden = &run->findings[i].golden->answer;
        run->findings[i].injected = lane->all_nan ? run->not_a_number : *golden;
        if (lane->count > 0) {
            run->findings[i].injected =
                fl_answer_of(run->logits + lane->first * classes, classes, (int)golden->top);
        }
    }
    return study->space->device->ops->finish(study->space->device, error);
}

/* Whether the injected run settles the protected one: a replay of a transient fault gives the
 * golden bits, and with no alarm nothing differs. Another layer's replay spoils that if it
 * passes over the fault, as one from attention or proj does for the layers before it. */
static bool protected_variant_follows(const fl_trials *run, size_t i) {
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
        return !run->injector.permanent;
    }
    const fl_layer_kind kind = found->layer->kind;
    const bool passed_over =
        fl_is_attention(found->layer) || (kind == FL_QKV && study->splits_attention);
    return !passed_over || found->injected.hash == found->golden->answer.hash;
}

static bool run_protected(fl_trials *run, size_t i, fl_error *error) {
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

static bool run_jobs(fl_trials *run, const job *jobs, size_t count, const fl_batch *batch,
                     fl_error *error) {
    take_jobs(run, jobs, count);
    if (run->shortcut ? !run_shortcut(run, error)
                      : !run_whole(run, 0, NULL, &run->findings->injected, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        run->findings[i].out_of_range = run->injector.out_of_range[i];
        if (!run_protected(run, i, error)) {
            return false;
        }
        fl_record_trial(run->study, run->injector.target, &run->findings[i],
                        &run->injector.trials[i], batch);
    }
    return true;
}

static int compare_sizes(size_t left, size_t right) {
    return (left > right) - (left < right);
}

static int by_image(const void *left, const void *right) {
    return compare_sizes(((const job *)left)->image, ((const job *)right)->image);
}

static int by_site(const void *left, const void *right) {
    return compare_sizes(((const job *)left)->fault->site, ((const job *)right)->fault->site);
}

/* Takes the jobs of as many images as the cache holds, and lists those images. */
static size_t take_group(const fl_trials *run, job *jobs, size_t count, size_t *images,
                         size_t *image_count) {
    *image_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || jobs[i].image != jobs[i - 1].image) {
            if (*image_count == run->cache->capacity) {
                return i;
            }
            images[(*image_count)++] = jobs[i].image;
        }
        jobs[i].place = *image_count - 1;
    }
    return count;
}

bool fl_trials_run(fl_trials *run, const fl_batch *batch, fl_error *error) {
    const size_t capacity = run->study->space->capacity;
    g_autofree job *jobs = g_new(job, batch->count);
    g_autofree size_t *images = g_new(size_t, run->cache->capacity);
    for (size_t i = 0; i < batch->count; i++) {
        const fl_fault *fault = &batch->faults[i];
        const uint64_t elements =
            elements_an_image(run->site_layers[fault->site], run->injector.target);
        jobs[i] = (job){.image = fault->position / elements, .fault = fault};
    }
    qsort(jobs, batch->count, sizeof *jobs, by_image);
    run->injector.striker.batch = batch;
    for (size_t done = 0; done < batch->count;) {
        size_t image_count = 0;
        const size_t end =
            done + take_group(run, jobs + done, batch->count - done, images, &image_count);
        qsort(jobs + done, end - done, sizeof *jobs, by_site);
        if (!fill_cache(run, images, image_count, error)) {
            return false;
        }
        for (; done < end; done += MIN(capacity, end - done)) {
            if (!run_jobs(run, jobs + done, MIN(capacity, end - done), batch, error)) {
                return false;
            }
        }
    }
    return true;
}

/* A fault that flips nothing, in the class token's row of each site, must change nothing. */
static bool test_shortcut(fl_trials *run, fl_error *error) {
    const size_t first_image = 0;
    if (!fill_cache(run, &first_image, 1, error)) {
        return false;
    }
    const size_t capacity = run->study->space->capacity;
    g_autofree fl_fault *faults = g_new0(fl_fault, run->site_count);
    g_autofree job *jobs = g_new0(job, run->site_count);
    for (size_t site = 0; site < run->site_count; site++) {
        faults[site].site = (uint32_t)site;
        jobs[site].fault = &faults[site];
    }
    for (size_t first = 0; first < run->site_count; first += capacity) {
        take_jobs(run, jobs + first, MIN(capacity, run->site_count - first));
        if (!run_shortcut(run, error)) {
            return false;
        }
        for (size_t i = 0; i < run->injector.count; i++) {
            if (run->findings[i].injected.hash != run->findings[i].golden->answer.hash) {
                return not_repeatable(run, run->findings[i].layer->name, error);
            }
        }
    }
    return true;
}

/* Returns the bytes of the longest row that a fault can hit. */
static size_t list_sites(fl_trials *run) {
    const fl_study *study = run->study;
    const fl_target target = run->injector.target;
    size_t longest = study->space->score_stride;
    for (size_t i = 0; i < study->model->layer_count; i++) {
        const fl_layer *layer = &study->model->layers[i];
        if (fl_study_includes(study, layer)) {
            run->site_layers[run->site_count] = layer;
            run->sites[run->site_count++] =
                (fl_site){layer->name, study->golden->len * elements_an_image(layer, target),
                          fl_layer_multiply_adds(layer), fl_target_type(layer, target)};
            longest = MAX(longest, fl_target_columns(layer, target));
        }
    }
    return longest * sizeof(float);
}

fl_trials *fl_trials_new(const fl_study *study, fl_golden *golden, fl_error *error) {
    const fl_experiment *experiment = study->context->experiment;
    const size_t capacity = study->space->capacity;
    const size_t classes = study->config->classes;
    fl_trials *run = g_new(fl_trials, 1);
    *run = (fl_trials){
        .study = study,
        .sites = g_new(fl_site, study->model->layer_count),
        .site_layers = g_new(const fl_layer *, study->model->layer_count),
        .arena = fl_arena_new(study->context->device),
        .cache = fl_cache_new(study->space, study->golden->len, study->whole_runs),
        .injector = {.study = study,
                     .striker = {.device = study->context->device,
                                 .seed = fl_option_count(experiment, "seed")},
                     .target = fl_option_choice(experiment, "fault-in"),
                     .permanent = fl_option_is(experiment, "fault-duration", "permanent"),
                     .trials = g_new(fl_trial, capacity),
                     .lanes = g_new(fl_lane, capacity),
                     .out_of_range = g_new(bool, capacity)},
        .findings = g_new(fl_findings, capacity),
        .logits = g_malloc_n(capacity * classes, sizeof(float)),
    };
    run->cached = g_new(size_t, run->cache->capacity);
    run->injector.striker.staging = fl_arena_allocate(run->arena, capacity * list_sites(run));
    for (size_t i = 0; i < classes; i++) {
        run->logits[i] = NAN;
    }
    run->not_a_number = fl_answer_of(run->logits, classes, FL_NO_LABEL);
    if (!study->whole_runs) {
        run->shortcut = fl_shortcut_new(study->space, run->cache, study->attention_layers);
    }
    if (!study->context->device->ops->finish(study->context->device, error) ||
        (run->shortcut && !test_shortcut(run, error))) {
        fl_trials_free(run);
        return NULL;
    }
    run->injector.in_range = fl_option_is(experiment, "range", "profiled");
    *golden = (fl_golden){run->sites, run->site_count, fl_model_columns, FL_MODEL_COLUMNS};
    return run;
}

void fl_trials_free(fl_trials *run) {
    if (run) {
        fl_shortcut_free(run->shortcut);
        fl_cache_free(run->cache);
        fl_arena_free(run->arena);
        g_free(run->sites);
        g_free(run->site_layers);
        g_free(run->cached);
        g_free(run->injector.trials);
        g_free(run->injector.lanes);
        g_free(run->injector.out_of_range);
        g_free(run->findings);
        g_free(run->logits);
        g_free(run);
    }
}
