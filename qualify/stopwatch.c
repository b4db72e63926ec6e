#include "qualify/stopwatch.h"

#include <time.h>

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double fl_stopwatch_start(fl_device *device) {
    device->ops->start_timer(device);
    return thread_seconds();
}

double fl_stopwatch_stop(fl_device *device, double start) {
    const double seconds = device->ops->stop_timer(device);
    return device->asynchronous ? seconds : thread_seconds() - start;
}
