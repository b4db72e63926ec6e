/* One copy of a problem's state and buffers on a device. A step may swap buffers, so the state's
 * pointers alone say where each one is. */
#pragma once

#include "harness/stepped/problem.h"
#include "kernels/device.h"

typedef struct {
    fl_stepper run; /* first, so that a callback can find the rest */
    const fl_problem *problem;
    fl_device *device;
    bool on_cpu;
    unsigned roles; /* of the buffers that it has */
    void *state;
    fl_pages pages[FL_MAX_BUFFERS];    /* on the CPU */
    void *allocations[FL_MAX_BUFFERS]; /* on a GPU */
    uint8_t *row_flags;                /* on the device */
} fl_instance;

/* It starts at step 0. One that is `for_trials` runs on one thread of the CPU, between guards. */
fl_instance *fl_instance_new(const fl_problem *problem, fl_device *device, unsigned roles,
                             bool for_trials, fl_error *error);
void fl_instance_free(fl_instance *instance);

/* Takes the image's step and scalars, and its buffers of these roles. */
void fl_instance_load(fl_instance *instance, const fl_image *image, unsigned roles);

/* Takes the first contents of the buffers of these roles, and nothing else. */
void fl_instance_reload(fl_instance *instance, unsigned roles);

/* The reverse of loading. An empty image gets its memory here, and the pointers in its state are
 * to that memory. False if there is none. */
bool fl_instance_save(const fl_instance *instance, fl_image *image, unsigned roles);

/* These work on the step, the scalars and the carried buffers. */
void fl_instance_copy(fl_instance *to, const fl_instance *from);
bool fl_instances_agree(const fl_instance *left, const fl_instance *right);

uint64_t fl_instance_read(const fl_instance *instance, size_t buffer, size_t element);
void fl_instance_write(fl_instance *instance, size_t buffer, size_t element, uint64_t bits);

/* Fills the scratch buffers with NaN or -1. */
void fl_instance_poison_scratch(fl_instance *instance);

/* Whether fl_index has failed on the GPU since the last call. */
bool fl_instance_went_wild(fl_instance *instance);
