/* Runs batches of trials on one device, or on one core of the CPU, in both variants. */
#pragma once

#include "workloads/vit/cache.h"
#include "workloads/vit/study.h"

/* A trial whose image is in the cache. */
typedef struct {
    fl_fault *fault;
    const fl_layer *layer;
    const fl_golden_image *golden;
    size_t place; /* of its image in the cache */
} fl_job;

typedef struct fl_runner fl_runner;

/* The arguments must outlive the runner. A failure shows at the next `finish` of the workspace's
 * device. */
fl_runner *fl_runner_new(const fl_study *study, fl_workspace *space, const fl_cache *cache);
void fl_runner_free(fl_runner *run);

/* Runs and emits up to the workspace's capacity of jobs, which are in the order of their layers.
 * Runners may do so at once, unless the faults are in weights. */
bool fl_runner_run(fl_runner *run, const fl_job *jobs, size_t count, const fl_batch *batch,
                   fl_error *error);

/* Runs jobs whose faults flip nothing through the shortcut, and fails unless all give the golden
 * logits. */
bool fl_runner_test(fl_runner *run, const fl_job *jobs, size_t count, fl_error *error);

/* Fills `error` for a fault-free `what` that has not given the golden bits, and returns false. */
bool fl_fail_unrepeatable(const fl_study *study, const char *what, fl_error *error);
