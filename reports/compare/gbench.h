/* Timings in Google Benchmark's JSON, for its compare.py and for dashboards. Each sample is a
 * repetition. Faultline keeps one clock, so `cpu_time` repeats `real_time`. */
#pragma once

#include "harness/store/run.h"

#include <stdio.h>

/* Every case of these loaded runs. Fails with FL_BAD_INPUT if they have none. */
bool fl_write_gbench(const GPtrArray *runs, FILE *stream, fl_error *error);

/* The same in steps. `series` is a JSON object, which keeps the order of its members. This adds
 * PREFIX + CASE/DTYPE/PROTECTION/VARIANT, and takes over `seconds`, an array of numbers. */
void fl_gbench_add(json_t *series, const char *prefix, const fl_run *run, const char *case_name,
                   fl_variant variant, json_t *seconds);

/* Adds the stored samples of one case, in each variant that it has. */
void fl_gbench_add_case(json_t *series, const char *prefix, const fl_run *run,
                        const fl_run_case *timed);

/* `run` gives the context; it is NULL if there are no series. */
bool fl_gbench_write(json_t *series, const fl_run *run, FILE *stream, fl_error *error);
