/* The coordinator's watch over one worker. It builds the device's record from the worker's events,
 * and never waits for the worker: one that is stuck in a driver cannot even be killed. */
#pragma once

#include "harness/pool/process.h"

typedef struct {
    fl_host listener; /* first, so that its callbacks can find the rest */
    fl_host *user;
    json_t *record; /* borrowed */
    fl_process process;
    enum {
        FL_WATCH_WORKING,
        FL_WATCH_LOST,    /* it hung up, and how it died is not yet known */
        FL_WATCH_CLOSING, /* it has finished, or been killed */
        FL_WATCH_ENDED
    } state;
    char test[48]; /* the one that is running; empty while the device is being opened */
    bool crashed;
    double silence;      /* seconds since its last sign of life, less its waits for a core */
    double queued;       /* the seconds that it had waited for a core, at the last tick */
    size_t latest_error; /* the first of those that a revision replaces */
} fl_watch;

/* Takes over `order`, of qualify/events.h. A failure, here or later, is a reason in the record. */
void fl_watch_start(fl_watch *watch, fl_host *user, json_t *record, const char *device,
                    json_t *order);

/* Returns when every watch has ended. `patience` is the silence that makes a hang, and `seconds`
 * the time that the progress bar expects, or 0 for no bar. */
void fl_watch_all(fl_host *user, fl_watch *watches, size_t count, double patience, double seconds);
