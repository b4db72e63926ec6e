#include "qualify/nvml.h"

#include "base/json.h"

#include <dlfcn.h>
#include <glib.h>

/* The values of nvml.h. */
enum {
    SUCCESS = 0,
    INSUFFICIENT_SIZE = 7,
    FUNCTION_NOT_FOUND = 13,
    GPU_IS_LOST = 15,

    TEMPERATURE_GPU = 0,
    CLOCK_SM = 1,
    CLOCK_MEMORY = 2,
    CORRECTED = 0,
    UNCORRECTED = 1,
    VOLATILE_COUNTER = 0,
    AGGREGATE_COUNTER = 1,
    TEXT_BYTES = 96
};

typedef struct nvmlDevice_st *handle;

struct fl_nvml {
    void *library;
    handle own; /* the card, or a MIG instance */
    handle card;
    int counter; /* of ECC errors: MIG may leave only the aggregate one */
};

/* Calls a function of the library with arguments of exactly these types. */
#define CALL(nvml, name, types, ...)                                                               \
    (dlsym((nvml)->library, name) ? ((int(*) types)dlsym((nvml)->library, name))(__VA_ARGS__)      \
                                  : FUNCTION_NOT_FOUND)

static int count_errors(const fl_nvml *nvml, int type, unsigned long long *count) {
    return CALL(nvml, "nvmlDeviceGetTotalEccErrors", (handle, int, int, unsigned long long *),
                nvml->card, type, nvml->counter, count);
}

static int find(fl_nvml *nvml, const char *prefix, const char *uuid) {
    g_autofree char *name = g_strconcat(prefix, uuid, NULL);
    return CALL(nvml, "nvmlDeviceGetHandleByUUID", (const char *, handle *), name, &nvml->own);
}

static int find_card(fl_nvml *nvml, const char *uuid) {
    const int status = find(nvml, "GPU-", uuid);
    if (status != SUCCESS && find(nvml, "MIG-", uuid) != SUCCESS) {
        return status;
    }
    /* This fails for a handle that is a card's already. */
    if (CALL(nvml, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle", (handle, handle *), nvml->own,
             &nvml->card) != SUCCESS) {
        nvml->card = nvml->own;
    }
    unsigned long long count = 0;
    if (count_errors(nvml, UNCORRECTED, &count) != SUCCESS) {
        nvml->counter = AGGREGATE_COUNTER;
    }
    return SUCCESS;
}

/* The library stays loaded, as the driver's threads may outlive nvmlShutdown. */
fl_nvml *fl_nvml_open(const char *uuid, fl_error *error) {
    g_autofree fl_nvml *nvml = g_new0(fl_nvml, 1);
    nvml->counter = VOLATILE_COUNTER;
    nvml->library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!nvml->library) {
        const char *reason = dlerror();
        fl_error_set(error, FL_CANNOT_RUN,
                     "NVML cannot be loaded (%s); a container needs the driver's 'utility' "
                     "capability",
                     reason);
        return NULL;
    }
    const int started = CALL(nvml, "nvmlInit_v2", (void));
    const int status = started == SUCCESS ? find_card(nvml, uuid) : started;
    if (status == SUCCESS) {
        return g_steal_pointer(&nvml);
    }
    const char *(*explain)(int) = (const char *(*)(int))dlsym(nvml->library, "nvmlErrorString");
    fl_error_set(error, FL_CANNOT_RUN, "NVML cannot %s: %s",
                 started == SUCCESS ? "find this GPU" : "start",
                 explain ? explain(status) : "it gives no reason");
    if (started == SUCCESS) {
        fl_nvml_close(g_steal_pointer(&nvml));
    }
    return NULL;
}

void fl_nvml_close(fl_nvml *nvml) {
    if (nvml) {
        CALL(nvml, "nvmlShutdown", (void));
        g_free(nvml);
    }
}

/* Takes over `value`, which means nothing unless `status` is a success. */
static void put(json_t *object, const char *name, int status, json_t *value) {
    json_auto_t *owned = value;
    if (status == SUCCESS) {
        json_object_set(object, name, owned);
    } else if (status == GPU_IS_LOST) {
        json_object_set_new(object, "lost", json_true());
    }
}

static void put_text(json_t *object, const char *name, const fl_nvml *nvml, const char *function,
                     handle device) {
    char text[TEXT_BYTES + 1] = "";
    const int status = CALL(nvml, function, (handle, char *, unsigned), device, text, TEXT_BYTES);
    put(object, name, status, fl_json_text(text));
}

static void put_watts(json_t *object, const char *name, const fl_nvml *nvml, const char *function) {
    unsigned milliwatts = 0;
    const int status = CALL(nvml, function, (handle, unsigned *), nvml->card, &milliwatts);
    put(object, name, status, json_integer(((json_int_t)milliwatts + 500) / 1000));
}

static void put_reading(json_t *object, const char *name, const fl_nvml *nvml, const char *function,
                        int sensor) {
    unsigned value = 0;
    const int status = CALL(nvml, function, (handle, int, unsigned *), nvml->card, sensor, &value);
    put(object, name, status, json_integer(value));
}

json_t *fl_nvml_identity(const fl_nvml *nvml) {
    json_t *identity = json_object();
    put_text(identity, "uuid", nvml, "nvmlDeviceGetUUID", nvml->own);
    put_text(identity, "serial", nvml, "nvmlDeviceGetSerial", nvml->card);
    put_text(identity, "vbios", nvml, "nvmlDeviceGetVbiosVersion", nvml->card);
    put_watts(identity, "power_limit_w", nvml, "nvmlDeviceGetEnforcedPowerLimit");
    char driver[TEXT_BYTES + 1] = "";
    int status = CALL(nvml, "nvmlSystemGetDriverVersion", (char *, unsigned), driver, TEXT_BYTES);
    put(identity, "driver", status, fl_json_text(driver));
    unsigned mode = 0;
    unsigned pending = 0;
    status = CALL(nvml, "nvmlDeviceGetMigMode", (handle, unsigned *, unsigned *), nvml->card, &mode,
                  &pending);
    put(identity, "mig", status, json_boolean(mode));
    return identity;
}

/* Drivers before 535 have only the second name, and CUDA 13 deprecates it. */
static void put_throttling(json_t *sample, const fl_nvml *nvml) {
    const char *name = "nvmlDeviceGetCurrentClocksEventReasons";
    name = dlsym(nvml->library, name) ? name : "nvmlDeviceGetCurrentClocksThrottleReasons";
    unsigned long long mask = 0;
    const int status = CALL(nvml, name, (handle, unsigned long long *), nvml->card, &mask);
    put(sample, "throttling", status, json_integer((json_int_t)mask));
}

static void put_memory_health(json_t *sample, const fl_nvml *nvml) {
    for (int type = CORRECTED; type <= UNCORRECTED; type++) {
        unsigned long long count = 0;
        const int status = count_errors(nvml, type, &count);
        put(sample, type == CORRECTED ? "corrected" : "uncorrected", status,
            json_integer((json_int_t)count));
    }
    static const char *const names[] = {"remapped_corrected", "remapped_uncorrected",
                                        "remap_pending", "remap_failed"};
    unsigned rows[G_N_ELEMENTS(names)] = {0};
    const int status = CALL(nvml, "nvmlDeviceGetRemappedRows",
                            (handle, unsigned *, unsigned *, unsigned *, unsigned *), nvml->card,
                            &rows[0], &rows[1], &rows[2], &rows[3]);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        put(sample, names[i], status, json_integer(rows[i]));
    }
}

json_t *fl_nvml_sample(const fl_nvml *nvml) {
    json_t *sample = json_object();
    put_reading(sample, "temperature_c", nvml, "nvmlDeviceGetTemperature", TEMPERATURE_GPU);
    put_watts(sample, "power_w", nvml, "nvmlDeviceGetPowerUsage");
    put_reading(sample, "sm_mhz", nvml, "nvmlDeviceGetClockInfo", CLOCK_SM);
    put_reading(sample, "memory_mhz", nvml, "nvmlDeviceGetClockInfo", CLOCK_MEMORY);
    put_throttling(sample, nvml);
    put_memory_health(sample, nvml);
    /* Given no room for them, it counts the processes. */
    unsigned processes = 0;
    const int status = CALL(nvml, "nvmlDeviceGetComputeRunningProcesses_v3",
                            (handle, unsigned *, void *), nvml->own, &processes, NULL);
    put(sample, "processes", status == INSUFFICIENT_SIZE ? SUCCESS : status,
        json_integer(processes));
    return sample;
}
