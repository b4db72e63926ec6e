/* One device's qualification, as a workload that only its coordinator names. */
#include "harness/pool/worker.h"
#include "base/clock.h"
#include "base/json.h"
#include "qualify/catalog.h"
#include "qualify/events.h"
#include "qualify/host_memory.h"
#include "qualify/qualify.h"
#include "qualify/runner.h"
#include "qualify/telemetry.h"

#include <errno.h>
#include <inttypes.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* The rest is left to the driver, which loads kernels as they are first used. */
static const double gpu_memory_share = 0.9;

/* Of the time planned for a load, it runs for this much however long its preparation took. */
static const double least_load_share = 0.4;

typedef struct {
    fl_rig rig; /* first, so that its callbacks can find the rest */
    fl_context *context;
    const json_t *order;
    char target[32]; /* as --device names it */
    const fl_test *test;
    uint64_t seed; /* of this round */
} worker_state;

static void post(const worker_state *worker, const char *event, json_t *body) {
    json_auto_t *message = json_pack("{so}", event, body);
    char *line = json_dumps(message, JSON_COMPACT);
    worker->context->say(worker->context, line);
    free(line);
}

static void post_sample(void *worker, json_t *sample) {
    post(worker, "sample", sample);
}

static void beat(fl_rig *rig) {
    const worker_state *worker = (worker_state *)rig;
    worker->context->progress(worker->context, worker->test->name, 1, 2);
}

/* The memory sets the sizes, and CUDA's variables say which card has which number. */
static json_t *repeating_command(const worker_state *worker) {
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(variables) && worker->rig.device->asynchronous; i++) {
        if (g_getenv(variables[i])) {
            g_autofree char *value = g_shell_quote(g_getenv(variables[i]));
            g_string_append_printf(command, "%s=%s ", variables[i], value);
        }
    }
    g_string_append_printf(
        command, "faultline qualify --device %s --tests %s --seed %" PRIu64 " --memory %zuK",
        worker->target, worker->test->name, worker->seed, worker->rig.memory_bytes >> 10);
    return fl_json_text(command->str);
}

static void report(fl_rig *rig, json_t *errors, bool revised) {
    const worker_state *worker = (worker_state *)rig;
    for (size_t i = 0; i < json_array_size(errors); i++) {
        json_t *error =
            json_pack("{ss sI}", "test", worker->test->name, "seed", (json_int_t)worker->seed);
        json_object_update(error, json_array_get(errors, i));
        json_object_set_new(error, "command", repeating_command(worker));
        json_array_set_new(errors, i, error);
    }
    post(worker, revised ? "revision" : "errors", errors);
}

static json_t *slice_json(const fl_test *test, const fl_drill *drill, fl_drill_outcome done) {
    const fl_proof proof = done.proof;
    json_t *slice = json_pack(
        "{ss ss sb sI sf sf sf sf sI sI sI sI sI}", "name", test->name, "size", drill->size,
        "reduced", drill->reduced, "steps", (json_int_t)done.steps, "work",
        drill->work * (double)done.steps, "seconds", done.seconds, "timed_work",
        drill->work * (double)done.timed_steps, "timed_seconds", done.timed_seconds, "wrong_words",
        (json_int_t)done.wrong_words, "single_bit_planted", (json_int_t)proof.single_bit.planted,
        "single_bit_caught", (json_int_t)proof.single_bit.caught, "multi_bit_planted",
        (json_int_t)proof.multi_bit.planted, "multi_bit_caught",
        (json_int_t)proof.multi_bit.caught);
    if (drill->trouble.status != FL_OK) {
        json_object_set_new(slice, "trouble", fl_json_text(drill->trouble.message));
    }
    return slice;
}

static bool run_slice(worker_state *worker, const fl_test *test, double deadline, double planned,
                      fl_error *error) {
    fl_device *device = worker->rig.device;
    worker->test = test;
    worker->context->progress(worker->context, test->name, 0, 2);
    device->ops->push_range(device, test->name);
    g_autoptr(fl_drill) drill = test->open(&worker->rig, test, worker->seed);
    fl_drill_outcome outcome = {0};
    if (device->ops->finish(device, error) && drill->trouble.status == FL_OK) {
        outcome = fl_drill_run(drill, fl_random_stream(worker->seed, test->name, 1), deadline,
                               test->open == fl_open_load ? least_load_share * planned : 0);
    }
    device->ops->pop_range(device);
    post(worker, "slice", slice_json(test, drill, outcome));
    return device->ops->finish(device, error);
}

/* Each test gets its share of the time that is left, so a slow start costs the others evenly. */
static bool run_rounds(worker_state *worker, const GArray *tests, double seconds, fl_error *error) {
    const uint64_t seed = (uint64_t)json_integer_value(json_object_get(worker->order, "seed"));
    const uint64_t rounds = (uint64_t)fmax(1, round(seconds / FL_ROUND_SECONDS));
    const double end = fl_seconds() + seconds;
    double weight = 0;
    for (size_t i = 0; i < tests->len; i++) {
        weight += (double)rounds * g_array_index(tests, fl_test, i).weight;
    }
    const double whole_weight = weight;
    for (uint64_t i = 0; i < rounds * tests->len; i++) {
        const fl_test *test = &g_array_index(tests, fl_test, i % tests->len);
        const double now = fl_seconds();
        worker->seed = (seed + i / tests->len) & INT64_MAX;
        if (!run_slice(worker, test, now + (end - now) * test->weight / weight,
                       seconds * test->weight / whole_weight, error)) {
            return false;
        }
        weight -= test->weight;
    }
    return true;
}

/* Leaves in `tests` those that will run. */
static json_t *choose_tests(const worker_state *worker, GArray *tests) {
    fl_device *device = worker->rig.device;
    const char *patterns = json_string_value(json_object_get(worker->order, "tests"));
    json_t *records = json_array();
    for (guint i = 0; i < tests->len;) {
        const fl_test *test = &g_array_index(tests, fl_test, i);
        const bool is_product = fl_test_is_product(test);
        const char *absence = is_product && !device->ops->supports(device, test->dtype)
                                  ? "unsupported"
                              : fl_test_is_chosen(test, patterns) ? NULL
                                                                  : "left out";
        json_array_append_new(records, json_pack("{ss ss ss* ss* ss*}", "name", test->name,
                                                 "family", test->family, "dtype",
                                                 is_product ? fl_dtype_name(test->dtype) : NULL,
                                                 "unit", test->unit, "result", absence));
        if (absence) {
            g_array_remove_index(tests, i);
        } else {
            i++;
        }
    }
    return records;
}

/* True if the user's cap is what limits the memory. */
static bool size_rig(worker_state *worker) {
    fl_rig *rig = &worker->rig;
    fl_device *device = rig->device;
    double bytes = json_number_value(json_object_get(worker->order, "memory"));
    rig->reserve_bytes = (size_t)json_number_value(json_object_get(worker->order, "reserve"));
    if (device->probes->free_memory) {
        bytes = fmin(bytes, gpu_memory_share * (double)device->probes->free_memory(device));
    }
    if (device->integrated) {
        bytes = fmin(bytes, FL_HOST_MEMORY_SHARE * (double)fl_available_host_memory("/"));
    } else if (device->asynchronous) {
        rig->reserve_bytes = 0;
    }
    const double cap = json_number_value(json_object_get(worker->order, "cap"));
    rig->memory_bytes = (size_t)fmin(bytes, cap) >> 10 << 10;
    return cap <= bytes;
}

static json_t *describe_device(const worker_state *worker) {
    const fl_device *device = worker->rig.device;
    json_t *record = json_pack(
        "{ss so so sI sI}", "id", device->asynchronous ? device->id : worker->target, "name",
        fl_json_text(device->name), "libraries", fl_json_text(device->libraries), "memory_bytes",
        (json_int_t)device->memory_bytes, "tested_bytes", (json_int_t)worker->rig.memory_bytes);
    if (device->asynchronous) {
        json_object_update_new(record,
                               json_pack("{so si}", "uuid", json_sprintf("GPU-%s", device->uuid),
                                         "multiprocessors", device->multiprocessors));
    }
    return record;
}

static bool qualify_device(worker_state *worker, fl_error *error) {
    fl_rig *rig = &worker->rig;
    const double seconds = json_number_value(json_object_get(worker->order, "seconds"));
    g_autoptr(fl_arena) arena = fl_arena_new(rig->device);
    g_autoptr(GArray) tests = fl_catalog();
    rig->log = fl_arena_zeros(arena, sizeof *rig->log);
    const bool capped = size_rig(worker);

    json_t *record = describe_device(worker);
    json_object_set_new(record, "memory_capped", json_boolean(capped));
    fl_nvml *nvml = rig->device->asynchronous ? fl_nvml_open(rig->device->uuid, error) : NULL;
    if (nvml) {
        json_object_update_new(record, fl_nvml_identity(nvml));
    } else if (rig->device->asynchronous) {
        json_object_set_new(record, "telemetry_trouble", fl_json_text(error->message));
    }
    json_object_set_new(record, "tests", choose_tests(worker, tests));
    post(worker, "device", record);

    fl_telemetry *telemetry = nvml ? fl_telemetry_start(nvml, seconds, post_sample, worker) : NULL;
    const bool done =
        rig->device->ops->finish(rig->device, error) &&
        (rig->memory_bytes >= FL_LEAST_MEMORY ||
         fl_fail(error, FL_CANNOT_RUN, "only %zu bytes of memory can be had", rig->memory_bytes)) &&
        run_rounds(worker, tests, seconds, error);
    if (rig->device->crashed) {
        post(worker, "crashed", json_true());
    }
    fl_telemetry_stop(telemetry);
    fl_nvml_close(nvml);
    return done;
}

static bool verify(void *workload, bool *passed, fl_error *error) {
    worker_state *worker = workload;
    *passed = true; /* the coordinator gives the verdict */
    if (!json_object_get(worker->order, "survey")) {
        return qualify_device(worker, error);
    }
    fl_error reason = {0};
    const int count = fl_device_count_gpus(&reason);
    post(worker, "survey",
         json_pack("{si so}", "count", MAX(count, 0), "reason", fl_json_text(reason.message)));
    return true;
}

static bool keep_to_core(int core, fl_error *error) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)core, &only);
    return sched_setaffinity(0, sizeof only, &only) == 0 ||
           fl_fail(error, FL_CANNOT_RUN, "it cannot run on core %d: %s", core, strerror(errno));
}

/* If memory runs out after all, this process is the one to go; and a crash dumps no memory. */
static void make_expendable(void) {
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

static void *open_worker(fl_context *context, fl_error *error) {
    const json_t *order = json_object_get(context->experiment->given, "order");
    const json_t *core = json_object_get(order, "core");
    if (core && !keep_to_core((int)json_integer_value(core), error)) {
        return NULL;
    }
    make_expendable();
    omp_set_num_threads(1);
    worker_state *worker = g_new(worker_state, 1);
    *worker = (worker_state){.rig = {.device = context->device, .beat = beat, .report = report},
                             .context = context,
                             .order = order};
    g_snprintf(worker->target, sizeof worker->target, core ? "%s:%d" : "%s",
               fl_option_text(context->experiment, "device"), (int)json_integer_value(core));
    return worker;
}

static bool matches(const char *name) {
    return strcmp(name, FL_QUALIFY_WORKLOAD) == 0;
}

int fl_qualify_worker_main(char **argv, const fl_workload *const *workloads) {
    static const fl_workload qualification = {.family = "qualification",
                                              .matches = matches,
                                              .open = open_worker,
                                              .verify = verify,
                                              .close = g_free};
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, (void *)&qualification);
    do {
        g_ptr_array_add(all, (void *)*workloads);
    } while (*workloads++);
    return fl_worker_main(argv, (const fl_workload *const *)all->pdata);
}
