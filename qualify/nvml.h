/* One GPU as NVML sees it. The driver's library is loaded at run time. Only functions that take no
 * versioned struct are called, so one build serves every driver. */
#pragma once

#include "base/error.h"

#include <jansson.h>

typedef struct fl_nvml fl_nvml;

/* `uuid` is an fl_device's. For a MIG instance, the readings are its whole card's. */
fl_nvml *fl_nvml_open(const char *uuid, fl_error *error);
void fl_nvml_close(fl_nvml *nvml);

/* New objects, which lack each member that NVML does not support or permit.
 *
 * uuid, serial, driver, vbios, power_limit_w, mig */
json_t *fl_nvml_identity(const fl_nvml *nvml);

/* temperature_c, power_w, sm_mhz, memory_mhz, throttling (NVML's mask), corrected, uncorrected,
 * remapped_corrected, remapped_uncorrected, remap_pending, remap_failed, processes; and `lost` if
 * the GPU has fallen off the bus. */
json_t *fl_nvml_sample(const fl_nvml *nvml);
