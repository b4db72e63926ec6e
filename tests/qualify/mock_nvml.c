/* NVML for the stand-in's devices. It lists them in the opposite order, so only a match by UUID
 * finds the right one. MOCK_NVML names what is special about the last of them. The prototypes
 * are nvml.h's, with `int` for its enumerations. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    DRIVER_NOT_LOADED = 9,
    GPU_IS_LOST = 15,
    CARDS = 8
};

typedef struct nvmlDevice_st {
    int number; /* the stand-in's */
    bool is_instance;
    int samples;
} card;

static card cards[CARDS];
static card instance;
static int users;

static bool is(const char *story) {
    const char *told = getenv("MOCK_NVML");
    return told && strcmp(told, story) == 0;
}

static bool has(const card *device, const char *story) {
    const char *count = getenv("FAULTLINE_STANDIN_DEVICES");
    return is(story) && device->number + 1 == (count ? strtol(count, NULL, 10) : 1);
}

/* What any reading of a card may answer. */
static int status_of(const card *device) {
    return users == 0                                   ? UNINITIALIZED
           : device->is_instance                        ? INVALID_ARGUMENT
           : has(device, "lost") && device->samples > 1 ? GPU_IS_LOST
                                                        : SUCCESS;
}

static int give(const card *device, unsigned *to, unsigned value) {
    *to = value;
    return status_of(device);
}

static int give_text(char *to, unsigned length, const char *text) {
    return snprintf(to, length, "%s", text) < (int)length ? SUCCESS : INSUFFICIENT_SIZE;
}

static void spell_uuid(char *to, const char *prefix, int number) {
    char *end = stpcpy(to, prefix);
    for (const char *place = "xxxx-xx-xx-xx-xxxxxx"; *place; place++) {
        end += *place == '-' ? sprintf(end, "-") : sprintf(end, "%02x", 0xa0 + number);
    }
}

int nvmlInit_v2(void) {
    users += !is("no-driver");
    return is("no-driver") ? DRIVER_NOT_LOADED : SUCCESS;
}

int nvmlShutdown(void) {
    return users-- > 0 ? SUCCESS : UNINITIALIZED;
}

const char *nvmlErrorString(int result) {
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Not Found";
}

int nvmlDeviceGetHandleByUUID(const char *uuid, card **device) {
    for (int number = 0; number < CARDS; number++) {
        char known[64];
        spell_uuid(known, is("mig") ? "MIG-" : "GPU-", number);
        if (users > 0 && strcmp(known, uuid) == 0) {
            cards[CARDS - 1 - number].number = number;
            instance = (card){number, true, 0};
            *device = is("mig") ? &instance : &cards[CARDS - 1 - number];
            return SUCCESS;
        }
    }
    return NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(card *migDevice, card **device) {
    *device = migDevice->is_instance ? &cards[CARDS - 1 - migDevice->number] : NULL;
    return migDevice->is_instance ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetMigMode(card *device, unsigned *currentMode, unsigned *pendingMode) {
    *pendingMode = is("mig");
    return is("desktop") ? NOT_SUPPORTED : give(device, currentMode, is("mig"));
}

int nvmlSystemGetDriverVersion(char *version, unsigned length) {
    return give_text(version, length, "0.0-mock");
}

int nvmlDeviceGetUUID(card *device, char *uuid, unsigned length) {
    char known[64];
    spell_uuid(known, device->is_instance ? "MIG-" : "GPU-", device->number);
    return give_text(uuid, length, known);
}

int nvmlDeviceGetSerial(card *device, char *serial, unsigned length) {
    char text[32];
    snprintf(text, sizeof text, "<mock>%07d", device->number);
    return is("desktop") ? NOT_SUPPORTED : give_text(serial, length, text);
}

int nvmlDeviceGetTemperature(card *device, int sensorType, unsigned *temp) {
    return sensorType ? INVALID_ARGUMENT
                      : give(device, temp, 60U + (unsigned)device->samples++ % 20);
}

int nvmlDeviceGetPowerUsage(card *device, unsigned *power) {
    return give(device, power, 689600);
}

int nvmlDeviceGetEnforcedPowerLimit(card *device, unsigned *limit) {
    return give(device, limit, 700000);
}

int nvmlDeviceGetClockInfo(card *device, int type, unsigned *clock) {
    return give(device, clock, type == 1 ? 1755 : type == 2 ? 2619 : 1);
}

/* The older name alone. */
int nvmlDeviceGetCurrentClocksThrottleReasons(card *device, unsigned long long *reasons) {
    *reasons = has(device, "worn") ? 0x44 : 0x04;
    return status_of(device);
}

int nvmlDeviceGetTotalEccErrors(card *device, int errorType, int counterType,
                                unsigned long long *eccCounts) {
    const bool later = device->samples > 1;
    *eccCounts = errorType == 1 ? 2U * has(device, "worn") + (has(device, "ecc") && later)
                                : 5U * (has(device, "worn") && later);
    return is("desktop") || (is("mig") && counterType == 0) ? NOT_SUPPORTED : status_of(device);
}

int nvmlDeviceGetRemappedRows(card *device, unsigned *corrRows, unsigned *uncRows,
                              unsigned *isPending, unsigned *failureOccurred) {
    *corrRows = 0;
    *uncRows = has(device, "worn");
    *isPending = 0;
    return is("desktop") || is("mig") ? NOT_SUPPORTED
                                      : give(device, failureOccurred, has(device, "remap"));
}

int nvmlDeviceGetComputeRunningProcesses_v3(card *device, unsigned *infoCount, void *infos) {
    const bool asks_for_count = *infoCount == 0 && !infos;
    *infoCount = 1U + has(device, "shared");
    return asks_for_count ? INSUFFICIENT_SIZE : INVALID_ARGUMENT;
}
