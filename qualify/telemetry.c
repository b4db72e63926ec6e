#include "qualify/telemetry.h"

#include "base/clock.h"

#include <glib.h>
#include <math.h>

enum {
    MOST_SAMPLES = 600
};

struct fl_telemetry {
    const fl_nvml *nvml;
    fl_sample_taker *take;
    void *context;
    double start;
    double interval;
    GAsyncQueue *stop; /* anything in it ends the thread */
    GThread *thread;
};

static void sample(const fl_telemetry *telemetry) {
    json_t *taken =
        json_pack("{sf}", "seconds", round(10 * (fl_seconds() - telemetry->start)) / 10);
    json_object_update_new(taken, fl_nvml_sample(telemetry->nvml));
    telemetry->take(telemetry->context, taken);
}

static void *sample_regularly(void *data) {
    const fl_telemetry *telemetry = data;
    while (!g_async_queue_timeout_pop(telemetry->stop, (guint64)(1e6 * telemetry->interval))) {
        sample(telemetry);
    }
    return NULL;
}

fl_telemetry *fl_telemetry_start(const fl_nvml *nvml, double duration, fl_sample_taker *take,
                                 void *context) {
    fl_telemetry *telemetry = g_new(fl_telemetry, 1);
    *telemetry = (fl_telemetry){.nvml = nvml,
                                .take = take,
                                .context = context,
                                .start = fl_seconds(),
                                .interval = fmax(1, duration / MOST_SAMPLES),
                                .stop = g_async_queue_new()};
    sample(telemetry);
    telemetry->thread = g_thread_new("telemetry", sample_regularly, telemetry);
    return telemetry;
}

void fl_telemetry_stop(fl_telemetry *telemetry) {
    if (telemetry) {
        g_async_queue_push(telemetry->stop, telemetry);
        g_thread_join(telemetry->thread);
        sample(telemetry);
        g_async_queue_unref(telemetry->stop);
        g_free(telemetry);
    }
}
