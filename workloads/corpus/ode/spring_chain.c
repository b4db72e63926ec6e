/* Leapfrog on a chain of nonlinear springs. Energy must be kept; the last shape is printed. */
#include "workloads/corpus/support.h"

enum {
    MASSES = 64
};

static double position[MASSES + 2], velocity[MASSES + 2];

static double tension(int spring) {
    const double stretch = position[spring + 1] - position[spring];
    return stretch + 0.25 * stretch * stretch;
}

static double energy(void) {
    double sum = 0;
    for (int i = 0; i <= MASSES; i++) {
        const double stretch = position[i + 1] - position[i];
        sum += velocity[i] * velocity[i] / 2 + stretch * stretch * (0.5 + stretch / 12);
    }
    return sum;
}

int main(void) {
    const double step = 0.1;
    for (int i = 1; i <= MASSES; i++) {
        position[i] = 2 * sin(3 * PI * i / (MASSES + 1));
    }
    const double before = energy();
    for (int time = 0; time < 600; time++) {
        for (int i = 1; i <= MASSES; i++) {
            position[i] += step / 2 * velocity[i];
        }
        for (int i = 1; i <= MASSES; i++) {
            velocity[i] += step * (tension(i) - tension(i - 1));
        }
        for (int i = 1; i <= MASSES; i++) {
            position[i] += step / 2 * velocity[i];
        }
    }
    for (int i = 1; i <= MASSES; i++) {
        printf("%.6f\n", position[i]);
    }
    return verdict(near(energy() / before, 1, 1e-3));
}
