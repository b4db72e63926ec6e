/* Linear regressors that learn from one sample at a time. */
#include "predictor/learning/regressors.h"

#include <math.h>

/* What one sample does: the slopes shrink by `decay`, then the line moves by `size` along it. */
typedef struct {
    double loss;
    double size;
    double decay;
} step;

/* `miss` is the target less the prediction; `number` counts the steps from 1. */
typedef step step_rule(double setting, double miss, double squared_norm, double number);

/* It ends after five epochs in a row that gain less than 0.001 a sample. */
static fl_fit *descend(const fl_fitting *fitting, step_rule *rule) {
    const fl_samples *samples = fitting->samples;
    const size_t width = samples->width;
    g_autofree size_t *order = g_new(size_t, samples->count);
    g_autofree double *slopes = g_new0(double, width);
    double intercept = 0;
    double steps = 0;
    double least_loss = INFINITY;
    for (int epoch = 0, idle = 0; epoch < 1000 && idle < 5; epoch++) {
        fl_random_permutation(fitting->random, order, samples->count);
        double loss = 0;
        for (size_t i = 0; i < samples->count; i++) {
            const double *row = fl_samples_row(samples, order[i]);
            const double miss = samples->targets[order[i]] - intercept - fl_dot(slopes, row, width);
            const step taken = rule(fitting->setting.first, miss, fl_dot(row, row, width), ++steps);
            for (size_t j = 0; j < width; j++) {
                slopes[j] = slopes[j] * (1 - taken.decay) + taken.size * row[j];
            }
            intercept += taken.size;
            loss += taken.loss / (double)samples->count;
        }
        idle = loss < least_loss - 1e-3 ? 0 : idle + 1;
        least_loss = fmin(least_loss, loss);
    }
    fl_fit *fit = fl_fit_new(FL_FORM_LINEAR, intercept);
    fl_fit_add_all(fit, slopes, width);
    return fit;
}

static step gradient_step(double alpha, double miss, G_GNUC_UNUSED double squared_norm,
                          double number) {
    const double rate = 0.01 / sqrt(sqrt(number));
    return (step){miss * miss / 2, rate * miss, rate * alpha};
}

/* The least move that brings the miss within 0.1, but no more than `most`. */
static step aggressive_step(double most, double miss, double squared_norm,
                            G_GNUC_UNUSED double number) {
    const double loss = fmax(0, fabs(miss) - 0.1);
    return (step){loss, squared_norm > 0 ? copysign(fmin(most, loss / squared_norm), miss) : 0, 0};
}

fl_fit *fl_fit_sgd(const fl_fitting *fitting, G_GNUC_UNUSED fl_error *error) {
    return descend(fitting, gradient_step);
}

fl_fit *fl_fit_passive_aggressive(const fl_fitting *fitting, G_GNUC_UNUSED fl_error *error) {
    return descend(fitting, aggressive_step);
}
