/* Levinson's recursion on a resonance's autocorrelation. It must find the resonator. */
#include "workloads/corpus/support.h"

enum {
    SAMPLES = 4000,
    ORDER = 20
};

static void levinson(const double *correlation, double *weights) {
    double error = correlation[0];
    for (int order = 1; order <= ORDER; order++) {
        double reflection = correlation[order];
        double old[ORDER + 1];
        memcpy(old, weights, sizeof old);
        for (int k = 1; k < order; k++) {
            reflection -= old[k] * correlation[order - k];
        }
        weights[order] = reflection /= error;
        for (int k = 1; k < order; k++) {
            weights[k] -= reflection * old[order - k];
        }
        error *= 1 - reflection * reflection;
    }
}

int main(void) {
    const double resonator[ORDER + 1] = {0, 1.2, -0.7};
    float *sound = NEW(float, SAMPLES);
    for (int i = 2; i < SAMPLES; i++) {
        sound[i] = resonator[1] * sound[i - 1] + resonator[2] * sound[i - 2] + random_unit() - 0.5;
    }
    double correlation[ORDER + 1] = {0};
    double weights[ORDER + 1] = {0};
    for (int lag = 0; lag <= ORDER; lag++) {
        for (int i = lag; i < SAMPLES; i++) {
            correlation[lag] += sound[i] * sound[i - lag];
        }
    }
    levinson(correlation, weights);
    bool passed = true;
    for (int k = 1; k <= ORDER; k++) {
        passed &= near(weights[k], resonator[k], 0.1);
    }
    free(sound);
    return verdict(passed);
}
