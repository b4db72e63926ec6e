/* The classical Runge-Kutta method on an ellipse. The orbit must close after one period. */
#include "workloads/corpus/support.h"

enum {
    SIZE = 4
};

static void slope(const double *state, double *rate) {
    const double radius = sqrt(state[0] * state[0] + state[1] * state[1]);
    for (int axis = 0; axis < 2; axis++) {
        rate[axis] = state[2 + axis];
        rate[2 + axis] = -state[axis] / (radius * radius * radius);
    }
}

static void advance(double *state, double step) {
    static const double reach[] = {0, 0.5, 0.5, 1};
    static const double weight[] = {1, 2, 2, 1};
    double rate[SIZE] = {0};
    double sum[SIZE] = {0};
    for (int stage = 0; stage < 4; stage++) {
        double trial[SIZE];
        for (int i = 0; i < SIZE; i++) {
            trial[i] = state[i] + reach[stage] * step * rate[i];
        }
        slope(trial, rate);
        for (int i = 0; i < SIZE; i++) {
            sum[i] += weight[stage] * rate[i];
        }
    }
    for (int i = 0; i < SIZE; i++) {
        state[i] += step / 6 * sum[i];
    }
}

int main(void) {
    const int steps = at_run_time(6000);
    const double start[SIZE] = {0.5, 0, 0, sqrt(3)};
    double state[SIZE];
    memcpy(state, start, sizeof state);
    for (int step = 0; step < steps; step++) {
        advance(state, 2 * PI / steps);
    }
    bool passed = true;
    for (int i = 0; i < SIZE; i++) {
        passed &= near(state[i], start[i], 1e-8);
    }
    return verdict(passed);
}
