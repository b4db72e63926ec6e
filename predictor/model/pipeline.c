#include "predictor/model/pipeline.h"

#include <math.h>

static void free_fit(void *fit) {
    fl_fit_free(fit);
}

fl_pipeline *fl_pipeline_new(const fl_recipe *recipe) {
    fl_pipeline *pipeline = g_new(fl_pipeline, 1);
    *pipeline = (fl_pipeline){
        .recipe = *recipe,
        .scalings = g_array_new(false, false, sizeof(fl_scaling)),
        .whitening = fl_doubles_new(),
        .fits = g_ptr_array_new_with_free_func(free_fit),
    };
    return pipeline;
}

void fl_pipeline_free(fl_pipeline *pipeline) {
    if (pipeline) {
        g_array_unref(pipeline->scalings);
        g_array_unref(pipeline->whitening);
        g_ptr_array_unref(pipeline->fits);
        g_free(pipeline);
    }
}

void fl_pipeline_inputs(const fl_pipeline *pipeline, const double *features, double *inputs) {
    const size_t width = pipeline->scalings->len;
    double scaled[FL_MAX_FEATURES];
    for (size_t i = 0; i < width; i++) {
        const fl_scaling *scaling = &g_array_index(pipeline->scalings, fl_scaling, i);
        const double held = fmin(fmax(features[scaling->feature], scaling->low), scaling->high);
        scaled[i] = (held - scaling->mean) * scaling->scale;
    }
    for (size_t i = 0; i < width; i++) {
        inputs[i] = pipeline->whitening->len > 0
                        ? fl_dot(fl_doubles(pipeline->whitening) + i * width, scaled, width)
                        : scaled[i];
    }
}

double fl_pipeline_apply(const fl_pipeline *pipeline, const double *features) {
    double inputs[FL_MAX_FEATURES];
    fl_pipeline_inputs(pipeline, features, inputs);
    double sum = 0;
    for (guint i = 0; i < pipeline->fits->len; i++) {
        sum += fl_fit_apply(pipeline->fits->pdata[i], inputs, pipeline->scalings->len);
    }
    return pipeline->mean + pipeline->deviation * sum / pipeline->fits->len;
}
