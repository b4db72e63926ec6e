/* What `bench` times of a model. */
#pragma once

#include "workloads/vit/study.h"

/* One batch of inferences; and, if --correct was given, the same with one alarm to act on. */
typedef struct {
    fl_study *study;
    fl_case cases[2];
    char *names[2];
    size_t count;
    size_t next_layer; /* alarms take the protected layers in turn */
} fl_model_timing;

/* Loads a batch of the measured images. Clear `timing` even if this fails. */
bool fl_model_timing_init(fl_model_timing *timing, fl_study *study, fl_error *error);
void fl_model_timing_clear(fl_model_timing *timing);

bool fl_model_time(fl_model_timing *timing, size_t index, fl_variant variant, uint64_t runs,
                   double *seconds, fl_error *error);
