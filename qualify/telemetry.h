/* Samples NVML on a thread of its own, which goes on while the device hangs. */
#pragma once

#include "qualify/nvml.h"

typedef struct fl_telemetry fl_telemetry;

/* Takes over a sample. It is called on either thread, but on one at a time. */
typedef void fl_sample_taker(void *context, json_t *sample);

/* The first sample is taken before this returns, and the last by fl_telemetry_stop. They are a
 * second apart, or further if `duration` would need more than some hundreds. Borrows `nvml`. */
fl_telemetry *fl_telemetry_start(const fl_nvml *nvml, double duration, fl_sample_taker *take,
                                 void *context);
void fl_telemetry_stop(fl_telemetry *telemetry);
