/* Finds the devices, gives each a worker, and puts the node's record together. */
#include "base/clock.h"
#include "base/json.h"
#include "qualify/host_memory.h"
#include "qualify/verdict.h"
#include "qualify/watch.h"

#include <math.h>
#include <sched.h>
#include <string.h>

/* A worker's own needs, beside its tests': code, and what its allocator holds on to. */
static const double worker_bytes = 64 << 20;

static const double no_limit = 0x1p60;

typedef struct {
    bool is_gpu;
    int number;
} target;

static void add_target(GArray *targets, target added) {
    for (size_t i = 0; i < targets->len; i++) {
        const target *known = &g_array_index(targets, target, i);
        if (known->is_gpu == added.is_gpu && known->number == added.number) {
            return;
        }
    }
    g_array_append_val(targets, added);
}

/* A driver that has lost a GPU may hang even here, so a worker counts them. */
static int count_gpus(fl_host *host, const fl_qualify_request *request, json_t *node) {
    json_auto_t *survey = fl_device_record_new("the count of GPUs", "survey");
    fl_watch watch;
    fl_watch_start(&watch, host, survey, "cpu", json_pack("{sb}", "survey", true));
    fl_watch_all(host, &watch, 1, request->patience, 0);
    const json_t *failure = json_array_get(json_object_get(survey, "reasons"), 0);
    const int count = (int)fl_number_in(survey, "count");
    if (failure) {
        fl_add_reason(node, FL_INCONCLUSIVE, "no-device", "The GPUs could not be counted. %s",
                      fl_text_in(failure, "text"));
        return -1;
    }
    if (count == 0) {
        fl_add_reason(node, FL_INCONCLUSIVE, "no-device",
                      "There is no GPU to test: %s. --device cpu qualifies the CPU.",
                      fl_text_in(survey, "reason"));
    }
    return count;
}

static GArray *find_targets(fl_host *host, const fl_qualify_request *request, json_t *node) {
    const bool wants_gpus = strstr(request->devices, "cuda");
    const int gpus = wants_gpus ? count_gpus(host, request, node) : 0;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    const int shown = wants_gpus ? gpus : CPU_COUNT(&cores);
    if (shown >= 0 && (size_t)shown < request->expected_devices) {
        fl_add_reason(node, FL_FAIL, "missing-devices", "It shows %d of the %zu %s expected.",
                      shown, request->expected_devices, wants_gpus ? "GPUs" : "cores");
    }
    GArray *targets = g_array_new(false, false, sizeof(target));
    g_auto(GStrv) names = g_strsplit(request->devices, ",", -1);
    for (char **name = names; *name; name++) {
        const bool is_gpu = strstr(*name, "cuda");
        const char *number = strchr(*name, ':');
        if (number && (!is_gpu || gpus > 0)) {
            add_target(targets, (target){is_gpu, (int)g_ascii_strtoll(number + 1, NULL, 10)});
        }
        for (int i = 0; !number && i < (is_gpu ? gpus : CPU_SETSIZE); i++) {
            if (is_gpu || CPU_ISSET((size_t)i, &cores)) {
                add_target(targets, (target){is_gpu, i});
            }
        }
    }
    return targets;
}

static double count_cores(const GArray *targets) {
    double cores = 0;
    for (size_t i = 0; i < targets->len; i++) {
        cores += !g_array_index(targets, target, i).is_gpu;
    }
    return cores;
}

static void test_devices(fl_host *host, const fl_qualify_request *request, const GArray *targets,
                         json_t *node) {
    const double available = (double)fl_available_host_memory("/");
    const double cores = fmax(1, count_cores(targets));
    const double cap = request->memory_bytes ? (double)request->memory_bytes : 2 * no_limit;
    const double for_core = fmax(0, FL_HOST_MEMORY_SHARE * available / cores - worker_bytes);
    g_autofree fl_watch *watches = g_new(fl_watch, targets->len);
    for (size_t i = 0; i < targets->len; i++) {
        const target device = g_array_index(targets, target, i);
        g_autofree char *id =
            g_strdup_printf("%s:%d", device.is_gpu ? "cuda" : "cpu", device.number);
        json_t *record = fl_device_record_new(id, device.is_gpu ? "gpu" : "core");
        json_array_append_new(json_object_get(node, "devices"), record);
        json_t *order = json_pack(
            "{so* sf sI ss* sf sf sf}", "core", device.is_gpu ? NULL : json_integer(device.number),
            "seconds", request->seconds, "seed", (json_int_t)request->seed, "tests", request->tests,
            "cap", device.is_gpu ? cap : cap / cores, "memory", device.is_gpu ? no_limit : for_core,
            "reserve", (1 - FL_HOST_MEMORY_SHARE) / 2 * available);
        fl_watch_start(&watches[i], host, record, device.is_gpu ? id : "cpu", order);
    }
    fl_watch_all(host, watches, targets->len, request->patience, request->seconds);
}

static const char *level_of(double seconds) {
    const fl_level *reached = NULL;
    for (const fl_level *level = fl_levels; level->name; level++) {
        reached = seconds >= level->seconds ? level : reached;
    }
    return reached ? reached->name : "below quick";
}

const fl_level fl_levels[] = {{"quick", 60}, {"standard", 600}, {"extended", 4 * 3600}, {0}};

json_t *fl_qualify(fl_host *host, const fl_qualify_request *request) {
    const double start = fl_seconds();
    json_t *node =
        json_pack("{ss so ss sf sI s[] s[]}", "verdict", fl_verdict_name(FL_INCONCLUSIVE), "host",
                  fl_json_text(g_get_host_name()), "level", level_of(request->seconds), "duration",
                  request->seconds, "seed", (json_int_t)request->seed, "reasons", "devices");
    g_autoptr(GArray) targets = find_targets(host, request, node);
    if (targets->len > 0) {
        g_autofree char *line = g_strdup_printf("Qualifying %u device%s for %g s", targets->len,
                                                targets->len == 1 ? "" : "s", request->seconds);
        host->say(host, line);
        test_devices(host, request, targets, node);
    }
    json_object_set_new(node, "seconds", json_real(fl_seconds() - start));
    fl_judge_node(node, request);
    return node;
}
