/* Particles in cells. A cold plasma's ripple must reverse in half a plasma period. */
#include "workloads/corpus/support.h"

enum {
    CELLS = 32,
    PARTICLES = 512,
    STEPS = 32
};

static void solve_field(const double *position, double *field) {
    double charge[CELLS] = {0};
    for (int p = 0; p < PARTICLES; p++) {
        const int cell = position[p];
        const double share = position[p] - cell;
        charge[cell % CELLS] += (1 - share) * CELLS / PARTICLES;
        charge[(cell + 1) % CELLS] += share * CELLS / PARTICLES;
    }
    double mean = 0;
    double enclosed = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        field[cell] = enclosed + (charge[cell] - 1) / 2;
        enclosed += charge[cell] - 1;
        mean += field[cell] / CELLS;
    }
    for (int cell = 0; cell < CELLS; cell++) {
        field[cell] -= mean;
    }
}

int main(void) {
    const double step = PI / STEPS;
    double *position = NEW(double, PARTICLES);
    double *velocity = NEW(double, PARTICLES);
    for (int p = 0; p < PARTICLES; p++) {
        position[p] = (p + 0.5) * CELLS / PARTICLES;
        velocity[p] = 0.2 * cos(2 * PI * p / PARTICLES);
    }
    for (int time = 0; time < STEPS; time++) {
        double field[CELLS];
        solve_field(position, field);
        for (int p = 0; p < PARTICLES; p++) {
            const int cell = position[p];
            const double share = position[p] - cell;
            velocity[p] +=
                step * ((1 - share) * field[cell % CELLS] + share * field[(cell + 1) % CELLS]);
            position[p] += step * velocity[p];
            position[p] += position[p] < 0 ? CELLS : position[p] >= CELLS ? -CELLS : 0;
        }
    }
    bool passed = true;
    for (int p = 0; p < PARTICLES; p++) {
        passed &= near(velocity[p], -0.2 * cos(2 * PI * p / PARTICLES), 0.01);
    }
    free(position);
    free(velocity);
    return verdict(passed);
}
