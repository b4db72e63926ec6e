/* One tuned regressor: the features that it reads, their scaling and whitening, and its fits. */
#pragma once

#include "predictor/model/fit.h"

enum {
    FL_MAX_FEATURES = 500
};

/* All that was chosen. With the data and the seed, it fixes the pipeline. */
typedef struct {
    char regressor[32];
    uint32_t features; /* how many of the best */
    bool whitens;
    uint32_t bags;    /* 1 for no bagging */
    uint32_t setting; /* of the regressor's grid; 0 for its defaults */
} fl_recipe;

/* An input is a feature, held to the range seen in training, less `mean`, times `scale`. */
typedef struct {
    uint64_t feature;
    double low;
    double high;
    double mean;
    double scale;
} fl_scaling;

typedef struct {
    fl_recipe recipe;
    GArray *scalings;  /* of fl_scaling, one an input; at most FL_MAX_FEATURES */
    GArray *whitening; /* of double: a square matrix over the inputs, or nothing */
    GPtrArray *fits;   /* of fl_fit, owned */
    double mean;       /* the result is mean + deviation * the mean of the fits */
    double deviation;
} fl_pipeline;

fl_pipeline *fl_pipeline_new(const fl_recipe *recipe);
void fl_pipeline_free(fl_pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_pipeline, fl_pipeline_free)

/* Fills `inputs`, one for each scaling. */
void fl_pipeline_inputs(const fl_pipeline *pipeline, const double *features, double *inputs);

double fl_pipeline_apply(const fl_pipeline *pipeline, const double *features);
