/* A perceptron with one hidden layer of rectified units, trained by Adam on the squared error. */
#include "predictor/learning/regressors.h"

#include <math.h>

enum {
    UNITS = 100,
    EPOCHS = 200,
    BATCH = 200,
    PATIENCE = 10,
};

/* Parameters lie in rows of UNITS: one for each input, then these. */
enum {
    OUTPUT_WEIGHTS,
    BIASES,
    INTERCEPT, /* the first of its row */
};

typedef struct {
    size_t width;
    size_t size;
    float *parameters;
    float *gradients;
    float *momenta;
    float *energies; /* the running mean of the squared gradients */
    int steps;
} network;

static float *extra_row(const network *self, float *array, size_t row) {
    return array + (self->width + row) * UNITS;
}

static void add_scaled(float *restrict to, float factor, const float *restrict from) {
    for (size_t i = 0; i < UNITS; i++) {
        to[i] += factor * from[i];
    }
}

/* Adds one sample's gradient, times `share`, and returns its miss. */
static float propagate(const network *self, const double *inputs, double target, float share) {
    const float *outputs = extra_row(self, self->parameters, OUTPUT_WEIGHTS);
    float hidden[UNITS];
    memcpy(hidden, extra_row(self, self->parameters, BIASES), sizeof hidden);
    for (size_t i = 0; i < self->width; i++) {
        add_scaled(hidden, (float)inputs[i], self->parameters + i * UNITS);
    }
    float miss = *extra_row(self, self->parameters, INTERCEPT) - (float)target;
    float passed[UNITS];
    for (size_t i = 0; i < UNITS; i++) {
        passed[i] = hidden[i] > 0 ? outputs[i] : 0;
        hidden[i] = hidden[i] > 0 ? hidden[i] : 0;
        miss += hidden[i] * outputs[i];
    }
    const float blame = miss * share;
    for (size_t i = 0; i < self->width; i++) {
        add_scaled(self->gradients + i * UNITS, blame * (float)inputs[i], passed);
    }
    add_scaled(extra_row(self, self->gradients, BIASES), blame, passed);
    add_scaled(extra_row(self, self->gradients, OUTPUT_WEIGHTS), blame, hidden);
    *extra_row(self, self->gradients, INTERCEPT) += blame;
    return miss;
}

static void take_step(network *self) {
    self->steps++;
    const float rate =
        (float)(1e-3 * sqrt(1 - pow(0.999, self->steps)) / (1 - pow(0.9, self->steps)));
    for (size_t i = 0; i < self->size; i++) {
        const float gradient = self->gradients[i];
        self->momenta[i] = 0.9F * self->momenta[i] + 0.1F * gradient;
        self->energies[i] = 0.999F * self->energies[i] + 0.001F * gradient * gradient;
        self->parameters[i] -= rate * self->momenta[i] / (sqrtf(self->energies[i]) + 1e-8F);
    }
}

/* Returns the batch's summed loss. The penalty falls on weights, and not on biases. */
static double train_batch(network *self, const fl_fitting *fitting, const size_t *rows,
                          size_t count) {
    const float alpha = (float)fitting->setting.first;
    const float share = 1 / (float)count;
    double loss = 0;
    memset(self->gradients, 0, self->size * sizeof(float));
    for (size_t i = 0; i < (self->width + BIASES) * UNITS; i++) {
        self->gradients[i] = alpha * share * self->parameters[i];
        loss += alpha * self->parameters[i] * self->parameters[i] / 2;
    }
    for (size_t i = 0; i < count; i++) {
        const double miss = propagate(self, fl_samples_row(fitting->samples, rows[i]),
                                      fitting->samples->targets[rows[i]], share);
        loss += miss * miss / 2;
    }
    take_step(self);
    return loss;
}

/* Glorot's uniform start. */
static void initialise(const network *self, fl_random *random) {
    for (size_t i = 0; i < self->size; i++) {
        const size_t row = i / UNITS;
        const bool of_output =
            row == self->width + OUTPUT_WEIGHTS || row == self->width + INTERCEPT;
        const double bound = sqrt(6.0 / (double)(UNITS + (of_output ? 1 : self->width)));
        self->parameters[i] = (float)(bound * (2 * fl_random_unit(random) - 1));
    }
}

static fl_fit *fit_of(const network *self) {
    fl_fit *fit = fl_fit_new(FL_FORM_NETWORK, *extra_row(self, self->parameters, INTERCEPT));
    for (size_t unit = 0; unit < UNITS; unit++) {
        fl_fit_add(fit, extra_row(self, self->parameters, OUTPUT_WEIGHTS)[unit]);
        fl_fit_add(fit, extra_row(self, self->parameters, BIASES)[unit]);
        for (size_t i = 0; i < self->width; i++) {
            fl_fit_add(fit, self->parameters[i * UNITS + unit]);
        }
    }
    return fit;
}

fl_fit *fl_fit_network(const fl_fitting *fitting, G_GNUC_UNUSED fl_error *error) {
    const size_t count = fitting->samples->count;
    const size_t width = fitting->samples->width;
    const size_t size = (width + INTERCEPT) * UNITS + 1;
    g_autofree float *memory = g_new0(float, 4 * size);
    network self = {width, size, memory, memory + size, memory + 2 * size, memory + 3 * size, 0};
    initialise(&self, fitting->random);
    g_autofree size_t *order = g_new(size_t, count);
    double least_loss = INFINITY;
    for (int epoch = 0, idle = 0; epoch < EPOCHS && idle <= PATIENCE; epoch++) {
        fl_random_permutation(fitting->random, order, count);
        double loss = 0;
        for (size_t at = 0; at < count; at += BATCH) {
            loss += train_batch(&self, fitting, order + at, MIN(BATCH, count - at)) / (double)count;
        }
        idle = loss < least_loss - 1e-4 ? 0 : idle + 1;
        least_loss = fmin(least_loss, loss);
    }
    return fit_of(&self);
}
