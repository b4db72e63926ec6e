/* An HPC kernel. Its first run must pass its own verification, on the host, and every later run
 * must repeat the first's bits. */
#include "workloads/hpc/hpc.h"
#include "harness/stepped/machine.h"
#include "qualify/catalog.h"

#include <string.h>

enum {
    /* Whether a kernel meets its tolerance depends on its data, so qualification keeps to the
     * data that the kernels' own tests use. */
    PROBLEM_SEED = 1,
    MOST_STEPS = 4096,
    LARGE_BYTES = 1 << 30,
    SMALL_BYTES = 16 << 20
};

typedef struct {
    fl_drill drill;
    fl_problem *problem;
    fl_machine machine;
    const fl_buffer_spec *results[FL_MAX_BUFFERS]; /* for each region, as is the next */
    uint64_t *first_results[FL_MAX_BUFFERS];
} hpc_drill;

static json_t *least_settings(const char *name) {
    static const char *const settings[][3] = {
        {"cg", "n=5"},
        {"stencil", "n=19", "steps=12"},
        {"fft", "n=256"},
        {"lu", "n=64"},
        {"nbody", "n=24", "steps=12"},
        {"kmeans", "n=300", "dimensions=3"},
        {"bfs", "n=300", "degree=4"},
        {"blackscholes", "n=333", "batches=2"},
    };
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(settings) && strcmp(settings[i][0], name) != 0) {
        i++;
    }
    return json_pack("[ss*]", settings[i][1], settings[i][2]);
}

static void produce(fl_drill *drill, uint64_t step) {
    hpc_drill *hpc = (hpc_drill *)drill;
    fl_instance *instance = hpc->machine.primary;
    fl_instance_load(instance, &hpc->problem->start, FL_CARRIED);
    const fl_ending ending = fl_machine_finish(&hpc->machine, false);
    if (instance->run.launch_failure) {
        fl_error_set(&drill->trouble, FL_CANNOT_RUN, "its kernels cannot be launched: %s",
                     instance->run.launch_failure);
    } else if (fl_instance_went_wild(instance) || ending != FL_FINISHED) {
        fl_rig_found(drill->rig, (fl_finding){.step = step, .word = FL_NO_WORD});
    }
    for (size_t i = 0; i < drill->regions->len; i++) { /* steps swap buffers */
        fl_drill_region(drill, i)->memory = fl_buffer_in(hpc->results[i], instance->state);
    }
}

static void verify(fl_drill *drill, uint64_t step) {
    hpc_drill *hpc = (hpc_drill *)drill;
    fl_image result = {0};
    if (!fl_instance_save(hpc->machine.primary, &result, FL_RESULTS)) {
        fl_error_set(&drill->trouble, FL_CANNOT_RUN, "the host has no memory for its result");
    } else if (fl_problem_has_non_finite(hpc->problem, result.state) ||
               !(fl_problem_verify(hpc->problem, result.state) <= 1)) {
        fl_rig_found(drill->rig, (fl_finding){.step = step, .word = FL_NO_WORD});
    }
    fl_image_clear(&result);
}

static void adopt(fl_drill *drill, G_GNUC_UNUSED uint64_t step) {
    hpc_drill *hpc = (hpc_drill *)drill;
    fl_device *device = drill->rig->device;
    for (size_t i = 0; i < drill->regions->len; i++) {
        const fl_region *result = fl_drill_region(drill, i);
        device->ops->copy_rows(device, (fl_rows){hpc->first_results[i], NULL},
                               (fl_rows){result->memory, NULL}, 1, 8 * fl_region_words(result));
    }
}

static void check(fl_drill *drill, uint64_t step, size_t region) {
    fl_device *device = drill->rig->device;
    const fl_check all = fl_drill_check_of(drill, step, region);
    const fl_expected expected = {.words = ((hpc_drill *)drill)->first_results[region],
                                  .period = all.words};
    device->probes->check_words(device, &all, &expected);
}

static void clear(fl_drill *drill) {
    hpc_drill *hpc = (hpc_drill *)drill;
    fl_machine_close(&hpc->machine);
    fl_problem_free(hpc->problem);
}

static void list_results(hpc_drill *hpc) {
    fl_drill *drill = &hpc->drill;
    for (size_t i = 0; i < hpc->problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &hpc->problem->buffers[i];
        const fl_region result = {
            .name = buffer->name, .dtype = buffer->dtype, .elements = buffer->count};
        if (fl_buffer_is(buffer, FL_RESULTS)) {
            hpc->results[drill->regions->len] = buffer;
            hpc->first_results[drill->regions->len] =
                fl_arena_allocate(drill->arena, 8 * fl_region_words(&result));
            g_array_append_val(drill->regions, result);
        }
    }
}

fl_drill *fl_open_hpc(fl_rig *rig, const fl_test *test, G_GNUC_UNUSED uint64_t seed) {
    hpc_drill *hpc = fl_drill_new(rig, sizeof *hpc);
    fl_drill *drill = &hpc->drill;
    drill->references = 1;
    drill->produce = produce;
    drill->verify = verify;
    drill->adopt = adopt;
    drill->check = check;
    drill->clear = clear;

    const bool on_gpu = rig->device->asynchronous;
    const bool least = rig->memory_bytes < SMALL_BYTES;
    json_auto_t *settings = least ? least_settings(test->member) : NULL;
    fl_error error;
    const fl_problem_request request = {.kernel = on_gpu ? fl_hpc_gpu_kernel(test->member, &error)
                                                         : fl_hpc_kernel(test->member),
                                        .large = on_gpu && rig->memory_bytes >= LARGE_BYTES,
                                        .seed = PROBLEM_SEED,
                                        .settings = settings,
                                        .memory_bytes = LARGE_BYTES};
    g_strlcpy(drill->size, least ? "least" : request.large ? "large" : "small", sizeof drill->size);
    drill->reduced = least || on_gpu != request.large;
    hpc->problem = request.kernel ? fl_problem_new(&request, &error) : NULL;
    if (hpc->problem &&
        fl_machine_open(&hpc->machine, hpc->problem, rig->device, FL_UNGUARDED, false, &error)) {
        hpc->machine.step_limit = MOST_STEPS;
        list_results(hpc);
    } else {
        drill->trouble = error;
    }
    return drill;
}
