#include "harness/pool/worker.h"

#include "base/clock.h"
#include "harness/pool/outbox.h"
#include "harness/pool/protocol.h"
#include "harness/timing/turn.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    fl_context context; /* first, so that a callback can find the rest */
    fl_outbox *outbox;
    const fl_workload *const *workloads;
    const fl_workload *workload;
    void *opened;
    fl_experiment *experiment;
    fl_sampler *sampler;
    bool explain;
    _Atomic double last_progress;
} worker_state;

typedef struct {
    fl_batch batch; /* first, as above */
    fl_outbox *outbox;
} posted_batch;

static void say(const fl_context *context, const char *line) {
    fl_outbox_post(((const worker_state *)context)->outbox, FL_SAY, line, strlen(line));
}

static void progress(const fl_context *context, const char *step, size_t done, size_t total) {
    worker_state *worker = (worker_state *)context;
    const double now = fl_seconds();
    if (done == 0 || done == total || now - worker->last_progress > 0.05) {
        worker->last_progress = now;
        fl_outbox_post_json(worker->outbox, FL_PROGRESS,
                            json_pack("{sssIsI}", "step", step, "done", (json_int_t)done, "total",
                                      (json_int_t)total));
    }
}

static void emit(const fl_batch *batch, const fl_trial *trial) {
    fl_outbox_post_trial(((const posted_batch *)batch)->outbox, trial);
}

static json_t *describe_device(const char *id) {
    fl_error error;
    fl_device *device = fl_device_open(id, 1, &error);
    if (!device) {
        return json_pack("{ssss}", "id", id, "error", error.message);
    }
    json_t *description = fl_device_to_json(device);
    device->ops->close(device);
    return description;
}

static json_t *list_devices(void) {
    json_t *devices = json_pack("[o]", describe_device("cpu"));
    fl_error error = {0};
    const int gpus = fl_device_count_gpus(&error);
    if (gpus <= 0) {
        json_array_append_new(devices, json_pack("{ssss}", "id", "cuda", "error", error.message));
    }
    for (int i = 0; i < gpus; i++) {
        g_autofree char *id = g_strdup_printf("cuda:%d", i);
        json_array_append_new(devices, describe_device(id));
    }
    return devices;
}

static json_t *open_workload(worker_state *worker, const json_t *request, fl_error *error) {
    worker->explain = json_is_true(json_object_get(request, "explain"));
    worker->experiment = fl_experiment_from_json(json_object_get(request, "experiment"));
    fl_experiment *experiment = worker->experiment;
    worker->workload = fl_choose_workload(worker->workloads, experiment, error);
    if (!worker->workload) {
        return NULL;
    }
    experiment->own = worker->workload->options;
    /* A replay on another machine may not find the folder. It then looks in its own, and the
     * inputs' hashes tell whether it found the same files. */
    G_GNUC_UNUSED const int moved = chdir(experiment->directory);
    fl_context *context = &worker->context;
    context->experiment = experiment;
    context->device = fl_device_open(fl_option_text(experiment, "device"),
                                     (int)fl_option_count(experiment, "jobs"), error);
    worker->opened = context->device ? worker->workload->open(context, error) : NULL;
    if (!worker->opened) {
        return NULL;
    }
    return json_pack("{sosO}", "device", fl_device_to_json(context->device), "inputs",
                     context->inputs);
}

static json_t *verify(worker_state *worker, fl_error *error) {
    bool passed = false;
    if (!worker->workload->verify(worker->opened, &passed, error)) {
        return NULL;
    }
    return json_pack("{sbsO}", "passed", passed, "facts", worker->context.facts);
}

static json_t *run_golden(worker_state *worker, fl_error *error) {
    const double start = fl_seconds();
    fl_golden golden = {0};
    if (!worker->workload->golden(worker->opened, &golden, error)) {
        return NULL;
    }
    worker->sampler = fl_sampler_new(worker->experiment, golden.sites, golden.site_count, error);
    if (!worker->sampler) {
        return NULL;
    }
    if (worker->workload->may_crash) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    } else {
        fl_outbox_gather_trials(worker->outbox);
    }
    return json_pack("{sosfsO}", "golden", fl_golden_to_json(&golden), "seconds",
                     fl_seconds() - start, "facts", worker->context.facts);
}

static json_t *run_trials(worker_state *worker, const fl_message *request, fl_error *error) {
    const size_t count = request->size / sizeof(uint64_t);
    g_autofree fl_fault *faults = g_new(fl_fault, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t trial = 0;
        memcpy(&trial, request->data + i * sizeof trial, sizeof trial);
        faults[i] = fl_sampler_draw(worker->sampler, trial);
    }
    json_auto_t *explanation = json_array();
    const posted_batch posted = {
        {faults, count, worker->sampler, emit, worker->explain ? explanation : NULL},
        worker->outbox,
    };
    if (!worker->workload->run_trials(worker->opened, &posted.batch, error)) {
        return NULL;
    }
    return json_pack("{sO}", "explanation", explanation);
}

static json_t *list_cases(worker_state *worker, fl_error *error) {
    const fl_case *cases = NULL;
    size_t count = 0;
    if (!worker->workload->cases(worker->opened, &cases, &count, error)) {
        return NULL;
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_pack("[sffff]", cases[i].name, cases[i].operations, cases[i].bytes,
                                cases[i].protection_operations, cases[i].protection_bytes);
        g_assert(row);
        json_array_append_new(rows, row);
    }
    return json_pack("{sosO}", "cases", rows, "facts", worker->context.facts);
}

static json_t *time_case(worker_state *worker, const json_t *request, fl_error *error) {
    const fl_timed_case timed = {
        .workload = worker->workload,
        .opened = worker->opened,
        .index = (size_t)json_integer_value(json_object_get(request, "index")),
        .paired = json_is_true(json_object_get(request, "protected")),
    };
    return json_object_get(request, "runs") ? fl_time_turn(&timed, request, error)
                                            : fl_time_case(&timed, worker->experiment, error);
}

static json_t *answer(worker_state *worker, const fl_message *request, fl_error *error) {
    if (request->type == FL_ASK_DEVICES) {
        return list_devices();
    }
    json_auto_t *body = request->type == FL_ASK_TRIALS ? NULL : fl_message_json(request);
    if (request->type == FL_ASK_OPEN) {
        return open_workload(worker, body, error);
    }
    g_assert(worker->workload);
    switch (request->type) {
    case FL_ASK_TRIALS:
        return run_trials(worker, request, error);
    case FL_ASK_VERIFY:
        return verify(worker, error);
    case FL_ASK_GOLDEN:
        return run_golden(worker, error);
    case FL_ASK_CASES:
        return list_cases(worker, error);
    default:
        return time_case(worker, body, error);
    }
}

static bool serve(worker_state *worker, const fl_message *request) {
    fl_error error = {FL_CANNOT_RUN, "the workload failed and gave no reason"};
    json_auto_t *result = answer(worker, request, &error);
    fl_device *device = worker->context.device;
    if (!result || (device && !device->ops->finish(device, &error))) {
        fl_outbox_post(worker->outbox, FL_FAILURE, &error, sizeof error);
        return false;
    }
    fl_outbox_post_json(worker->outbox, FL_ANSWER, g_steal_pointer(&result));
    return true;
}

static void clear_worker(worker_state *worker) {
    if (worker->opened) {
        worker->workload->close(worker->opened);
    }
    if (worker->context.device) {
        worker->context.device->ops->close(worker->context.device);
    }
    fl_sampler_free(worker->sampler);
    fl_experiment_free(worker->experiment);
    json_decref(worker->context.inputs);
    json_decref(worker->context.facts);
    fl_outbox_free(worker->outbox);
}

bool fl_is_worker(int argc, char **argv) {
    return argc == 3 && strcmp(argv[1], FL_WORKER_ARGUMENT) == 0;
}

int fl_worker_main(char **argv, const fl_workload *const *workloads) {
    prctl(PR_SET_NAME, "faultline-work");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != g_ascii_strtoll(argv[2], NULL, 10)) {
        return FL_CANNOT_RUN; /* the coordinator died before the line above */
    }
    /* The channel is a copy that no child inherits. The original stays open until the very end,
     * so that the coordinator can tell when this process has finished exiting. */
    fcntl(FL_WORKER_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    fl_channel channel = fl_channel_open(fcntl(FL_WORKER_DESCRIPTOR, F_DUPFD_CLOEXEC, 0));
    worker_state worker = {
        .context = {.inputs = json_object(),
                    .facts = json_object(),
                    .say = say,
                    .progress = progress},
        .outbox = fl_outbox_new(&channel),
        .workloads = workloads,
    };
    for (bool serving = true; serving;) {
        fl_message request;
        serving = fl_channel_take(&channel, &request) ? serve(&worker, &request)
                                                      : fl_channel_fill(&channel);
    }
    clear_worker(&worker);
    fl_channel_close(&channel);
    return FL_OK;
}
