/* A device's speed against like devices: those with the same name and number of multiprocessors,
 * in the same test at the same size. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef struct fl_yardstick fl_yardstick;

/* From an array of devices' records, less `except`, which may be NULL. It holds each test's median
 * rate; or for cores, with `slowest_core`, its least: a processor may have two kinds of core. */
fl_yardstick *fl_yardstick_new(const json_t *devices, const json_t *except, bool slowest_core);
void fl_yardstick_free(fl_yardstick *yardstick);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_yardstick, fl_yardstick_free)

/* One test's rate over the yardstick's, and the geometric mean of that over the load tests. NaN
 * where there is nothing to compare. */
double fl_test_speed(const fl_yardstick *yardstick, const json_t *device, const json_t *test);
double fl_device_speed(const fl_yardstick *yardstick, const json_t *device);
