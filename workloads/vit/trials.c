#include "workloads/vit/trials.h"

#include "workloads/vit/importance/proposal.h"
#include "workloads/vit/record.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Cores that each run trials of their own never wait for each other, and keep a trial's
 * activations in their own caches. A crew is one such core, or else the whole device. */
typedef struct {
    fl_device *core; /* NULL for the whole device */
    fl_workspace *space;
    fl_runner *runner;
    fl_surveyor *surveyor; /* NULL, like the proposal, if sampling is uniform */
} crew;

struct fl_trials {
    const fl_study *study;
    fl_target target;
    fl_site *sites;
    const fl_layer **site_layers;
    size_t site_count;
    fl_proposal *proposal;
    bool scouted;
    fl_cache *cache;
    const fl_golden_image **cached; /* the images that it holds, in order */
    size_t cached_count;
    crew *crews;
    int crew_count;
    size_t pass_size; /* the images, or trials, that a crew runs at once */
};

/* `task` takes `count` items from `first`, at most the step that they are shared out in. */
typedef bool crew_task(const fl_trials *run, const crew *own, const void *items, size_t first,
                       size_t count, fl_error *error);

static bool share_out(const fl_trials *run, crew_task *task, const void *items, size_t count,
                      size_t step, fl_error *error) {
    if (run->crew_count == 1) {
        bool done = true;
        for (size_t first = 0; done && first < count; first += step) {
            done = task(run, run->crews, items, first, MIN(step, count - first), error);
        }
        return done;
    }
    int failures = 0;
#pragma omp parallel for schedule(dynamic) num_threads(run->crew_count)
    for (size_t first = 0; first < count; first += step) {
        fl_error failure;
        if (g_atomic_int_get(&failures) == 0 &&
            !task(run, &run->crews[omp_get_thread_num()], items, first, MIN(step, count - first),
                  &failure) &&
            g_atomic_int_add(&failures, 1) == 0) {
            *error = failure;
        }
    }
    return failures == 0;
}

/* Runs the golden images of the cache's places from `first` on. `cache` and `tape` may be NULL. */
static bool run_images(const fl_trials *run, const crew *own, const fl_cache *cache, size_t first,
                       size_t count, const fl_tape *tape, float *logits, fl_error *error) {
    const fl_golden_image *const *images = run->cached + first;
    const fl_study *study = run->study;
    const size_t classes = study->config->classes;
    g_autofree fl_picture *pictures = g_new(fl_picture, count);
    for (size_t i = 0; i < count; i++) {
        pictures[i] = images[i]->picture;
    }
    if (!fl_load_pictures(own->space, study->measured.images, pictures, count, error)) {
        return false;
    }
    fl_cache_record(cache, own->space, first, count, tape);
    fl_workspace_logits(own->space, count, logits);
    if (!own->space->device->ops->finish(own->space->device, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (fl_answer_of(logits + i * classes, classes, FL_NO_LABEL).hash !=
            images[i]->answer.hash) {
            return fl_fail_unrepeatable(
                study, fl_images_name(study->measured.images, pictures[i].image), error);
        }
    }
    return true;
}

static bool cache_images(const fl_trials *run, const crew *own, const void *items G_GNUC_UNUSED,
                         size_t first, size_t count, fl_error *error) {
    g_autofree float *logits = g_malloc_n(count * run->study->config->classes, sizeof(float));
    return run_images(run, own, run->cache, first, count, NULL, logits, error);
}

/* Images that fit the cache together, and their jobs. */
typedef struct {
    fl_job *jobs;
    const fl_golden_image **images;
    size_t *starts; /* of each image's jobs; then their end */
    size_t image_count;
} group;

/* Some jobs of one image. */
typedef struct {
    size_t place;
    fl_job *jobs;
    size_t count;
    bool caches; /* the image's first piece does */
} piece;

static bool survey_piece(const fl_trials *run, const crew *own, const void *items, size_t index,
                         size_t count G_GNUC_UNUSED, fl_error *error) {
    const piece *part = (const piece *)items + index;
    g_autofree float *logits = g_new(float, run->study->config->classes);
    return run_images(run, own, part->caches ? run->cache : NULL, part->place, 1,
                      fl_surveyor_tape(own->surveyor), logits, error) &&
           fl_surveyor_draw(own->surveyor, logits, part->jobs, part->count, error) &&
           own->space->device->ops->finish(own->space->device, error);
}

/* Caches the images, and draws their faults by importance. One image can have half of all the
 * trials, so crews share it in pieces, each worth the two passes that it repeats. */
static bool survey_group(const fl_trials *run, const group *taken, fl_error *error) {
    enum {
        SMALLEST_PIECE = 256,
        PIECES_A_CREW = 8
    };
    const size_t all = taken->starts[taken->image_count];
    const size_t size = run->crew_count == 1
                            ? all
                            : MAX(SMALLEST_PIECE, all / (PIECES_A_CREW * (size_t)run->crew_count));
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(piece));
    for (size_t place = 0; place < taken->image_count; place++) {
        const size_t start = taken->starts[place];
        const size_t end = taken->starts[place + 1];
        for (size_t first = start; first < end; first += size) {
            const piece part = {place, taken->jobs + first, MIN(size, end - first), first == start};
            g_array_append_val(pieces, part);
        }
    }
    return share_out(run, survey_piece, pieces->data, pieces->len, 1, error);
}

static bool fill_cache(fl_trials *run, const group *taken, bool survey, fl_error *error) {
    const size_t count = taken->image_count;
    const size_t bytes = count * sizeof *taken->images;
    if (!survey && count == run->cached_count && memcmp(taken->images, run->cached, bytes) == 0) {
        return true;
    }
    memcpy(run->cached, taken->images, bytes);
    const bool filled = survey ? survey_group(run, taken, error)
                               : share_out(run, cache_images, NULL, count, run->pass_size, error);
    run->cached_count = filled ? count : 0;
    return filled;
}

typedef struct {
    const fl_job *jobs;
    const fl_batch *batch; /* NULL to test the shortcut */
} job_list;

static bool run_jobs(const fl_trials *run, const crew *own, const void *items, size_t first,
                     size_t count, fl_error *error) {
    (void)run;
    const job_list *list = items;
    return list->batch ? fl_runner_run(own->runner, list->jobs + first, count, list->batch, error)
                       : fl_runner_test(own->runner, list->jobs + first, count, error);
}

/* This also puts the longest trials first, which evens out the crews' loads. */
static int by_layer(const void *left, const void *right) {
    const fl_job *a = left;
    const fl_job *b = right;
    return (a->layer > b->layer) - (a->layer < b->layer);
}

static int by_image_and_layer(const void *left, const void *right) {
    const fl_job *a = left;
    const fl_job *b = right;
    return (a->golden > b->golden) - (a->golden < b->golden) ?: by_layer(left, right);
}

/* Takes the jobs of as many images as the cache holds, and returns their number. */
static size_t take_group(const fl_trials *run, fl_job *jobs, size_t count, group *taken) {
    taken->jobs = jobs;
    taken->image_count = 0;
    size_t end = 0;
    for (; end < count; end++) {
        if (end == 0 || jobs[end].golden != jobs[end - 1].golden) {
            if (taken->image_count == run->cache->capacity) {
                break;
            }
            taken->starts[taken->image_count] = end;
            taken->images[taken->image_count++] = jobs[end].golden;
        }
        jobs[end].place = taken->image_count - 1;
    }
    taken->starts[taken->image_count] = end;
    return end;
}

static uint64_t elements_an_image(const fl_layer *layer, fl_target target) {
    return fl_target_rows(layer, target) * fl_target_columns(layer, target);
}

static fl_job job_of(const fl_trials *run, fl_fault *fault) {
    const fl_layer *layer = run->site_layers[fault->site];
    const uint64_t image = fault->position / elements_an_image(layer, run->target);
    return (fl_job){fault, layer, &g_array_index(run->study->golden, fl_golden_image, image), 0};
}

static bool run_faults(fl_trials *run, fl_fault *faults, size_t count, const fl_batch *batch,
                       fl_error *error) {
    g_autofree fl_job *jobs = g_new(fl_job, count);
    g_autofree const fl_golden_image **images =
        g_new(const fl_golden_image *, run->cache->capacity);
    g_autofree size_t *starts = g_new(size_t, run->cache->capacity + 1);
    group taken = {.images = images, .starts = starts};
    for (size_t i = 0; i < count; i++) {
        jobs[i] = job_of(run, &faults[i]);
    }
    qsort(jobs, count, sizeof *jobs, by_image_and_layer);
    for (size_t done = 0; done < count;) {
        const size_t job_count = take_group(run, jobs + done, count - done, &taken);
        if (!fill_cache(run, &taken, batch && run->proposal, error)) {
            return false;
        }
        qsort(taken.jobs, job_count, sizeof *jobs, by_layer);
        if (!share_out(run, run_jobs, &(job_list){taken.jobs, batch}, job_count, run->pass_size,
                       error)) {
            return false;
        }
        done += job_count;
    }
    return true;
}

static bool scout_image(const fl_trials *run, const crew *own, const void *items G_GNUC_UNUSED,
                        size_t place, size_t count G_GNUC_UNUSED, fl_error *error) {
    g_autofree float *logits = g_new(float, run->study->config->classes);
    if (!run_images(run, own, NULL, place, 1, fl_surveyor_tape(own->surveyor), logits, error)) {
        return false;
    }
    fl_surveyor_scout(own->surveyor, logits, run->cached[place]);
    return own->space->device->ops->finish(own->space->device, error);
}

/* It waits for the first batch, which brings the sampler, and depends on nothing else in it. */
static bool scout(fl_trials *run, const fl_sampler *sampler, fl_error *error) {
    for (uint32_t site = 0; site < run->site_count; site++) {
        if (fl_sampler_share(sampler, site) > 0) {
            fl_proposal_add_site(run->proposal, sampler, site, run->site_layers[site]);
        }
    }
    size_t count = 0;
    const size_t *scouts = fl_proposal_scouts(run->proposal, &count);
    run->cached_count = 0;
    for (size_t first = 0; first < count; first += run->cache->capacity) {
        const size_t taken = MIN(run->cache->capacity, count - first);
        for (size_t i = 0; i < taken; i++) {
            run->cached[i] = &g_array_index(run->study->golden, fl_golden_image, scouts[first + i]);
        }
        if (!share_out(run, scout_image, NULL, taken, 1, error)) {
            return false;
        }
    }
    run->scouted = true;
    return true;
}

bool fl_trials_run(fl_trials *run, const fl_batch *batch, fl_error *error) {
    if (run->proposal && !run->scouted && !scout(run, batch->sampler, error)) {
        return false;
    }
    g_autofree fl_fault *faults = g_memdup2(batch->faults, batch->count * sizeof *faults);
    for (size_t i = 0; run->proposal && i < batch->count; i++) {
        fl_proposal_draw_image(run->proposal, run->site_layers[faults[i].site], &faults[i]);
    }
    return run_faults(run, faults, batch->count, batch, error);
}

/* A fault that flips nothing, in the first row of each site, must change nothing. */
static bool test_shortcut(fl_trials *run, fl_error *error) {
    g_autofree fl_fault *faults = g_new0(fl_fault, run->site_count);
    for (size_t site = 0; site < run->site_count; site++) {
        faults[site].site = (uint32_t)site;
    }
    return run_faults(run, faults, run->site_count, NULL, error);
}

static void list_sites(fl_trials *run) {
    const fl_study *study = run->study;
    for (size_t i = 0; i < study->model->layer_count; i++) {
        const fl_layer *layer = &study->model->layers[i];
        if (fl_study_includes(study, layer)) {
            run->site_layers[run->site_count] = layer;
            run->sites[run->site_count++] =
                (fl_site){layer->name, study->golden->len * elements_an_image(layer, run->target),
                          fl_layer_multiply_adds(layer), fl_target_type(layer, run->target), 0};
        }
    }
}

/* One trial at a time suits a core's cache, unless the model is so small that calls cost more than
 * their arithmetic. */
static size_t trials_a_core(const fl_model *model) {
    enum {
        STREAM_VALUES = 16384
    };
    return CLAMP(STREAM_VALUES / (model->tokens * model->config->width), 1, 32);
}

/* Cores cannot share weights that a fault is written into; and where bits depend on a product's
 * shape, they may depend on its threads too. */
static bool hire_crews(fl_trials *run, fl_error *error) {
    const fl_study *study = run->study;
    fl_device *device = study->context->device;
    const bool by_core = device->ops->split && run->target != FL_IN_WEIGHT && !study->whole_runs;
    run->crew_count = by_core ? device->threads : 1;
    run->pass_size = by_core ? trials_a_core(study->model) : study->space->capacity;
    run->crews = g_new0(crew, (size_t)run->crew_count);
    for (int i = 0; i < run->crew_count; i++) {
        crew *own = &run->crews[i];
        own->core = by_core ? device->ops->split(device) : NULL;
        if (by_core && !own->core) {
            return fl_fail(error, FL_CANNOT_RUN, "cannot give core %d work of its own", i);
        }
        own->space = by_core ? fl_workspace_new(study->model, own->core, run->pass_size,
                                                study->splits_attention)
                             : study->space;
        own->runner = fl_runner_new(study, own->space, run->cache);
        own->surveyor = run->proposal ? fl_surveyor_new(run->proposal, own->space->device) : NULL;
        if (!own->space->device->ops->finish(own->space->device, error)) {
            return false;
        }
    }
    return device->ops->finish(device, error);
}

fl_trials *fl_trials_new(const fl_study *study, fl_golden *golden, fl_error *error) {
    fl_trials *run = g_new(fl_trials, 1);
    *run = (fl_trials){
        .study = study,
        .target = fl_option_choice(study->context->experiment, "fault-in"),
        .sites = g_new(fl_site, study->model->layer_count),
        .site_layers = g_new(const fl_layer *, study->model->layer_count),
        .cache = fl_cache_new(study->space, study->golden->len, study->whole_runs),
    };
    run->cached = g_new(const fl_golden_image *, run->cache->capacity);
    list_sites(run);
    run->proposal = study->by_importance ? fl_proposal_new(study, error) : NULL;
    if ((study->by_importance && !run->proposal) || !hire_crews(run, error) ||
        (!study->whole_runs && !test_shortcut(run, error))) {
        fl_trials_free(run);
        return NULL;
    }
    *golden = (fl_golden){run->sites, run->site_count, fl_model_columns, FL_MODEL_COLUMNS};
    return run;
}

void fl_trials_free(fl_trials *run) {
    if (!run) {
        return;
    }
    for (int i = 0; i < run->crew_count; i++) {
        fl_runner_free(run->crews[i].runner);
        fl_surveyor_free(run->crews[i].surveyor);
        if (run->crews[i].core) {
            fl_workspace_free(run->crews[i].space);
            run->crews[i].core->ops->close(run->crews[i].core);
        }
    }
    fl_proposal_free(run->proposal);
    fl_cache_free(run->cache);
    g_free(run->crews);
    g_free(run->sites);
    g_free(run->site_layers);
    g_free(run->cached);
    g_free(run);
}
