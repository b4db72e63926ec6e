/* A device's own time: by its timer on a GPU, and on a core by the processor time of the calling
 * thread, which does not count the machine's other work. */
#pragma once

#include "kernels/device.h"

/* The first gives the second its `start`. Stopping waits, and gives seconds. */
double fl_stopwatch_start(fl_device *device);
double fl_stopwatch_stop(fl_device *device, double start);
