/* Sod's shock tube by Rusanov's fluxes. Mass must be kept, and the plateau be the exact one. */
#include "workloads/corpus/support.h"

enum {
    CELLS = 80,
    DENSITY = 0,
    MOMENTUM,
    ENERGY,
    FIELDS
};

static double pressure(const double *gas) {
    return 0.4 * (gas[ENERGY] - gas[MOMENTUM] * gas[MOMENTUM] / (2 * gas[DENSITY]));
}

static double physical_flux(const double *gas, double *flux) {
    const double speed = gas[MOMENTUM] / gas[DENSITY];
    flux[DENSITY] = gas[MOMENTUM];
    flux[MOMENTUM] = gas[MOMENTUM] * speed + pressure(gas);
    flux[ENERGY] = (gas[ENERGY] + pressure(gas)) * speed;
    return fabs(speed) + sqrt(1.4 * pressure(gas) / gas[DENSITY]);
}

int main(void) {
    double(*gas)[FIELDS] = calloc(CELLS, sizeof *gas);
    double(*faces)[FIELDS] = calloc(CELLS, sizeof *faces);
    for (int i = 0; i < CELLS; i++) {
        gas[i][DENSITY] = i < CELLS / 2 ? 1 : 0.125;
        gas[i][ENERGY] = i < CELLS / 2 ? 2.5 : 0.25;
    }
    for (double left = 0.15; left > 0;) {
        double fastest = 0;
        for (int i = 0; i < CELLS - 1; i++) {
            double sides[2][FIELDS];
            const double speed =
                fmax(physical_flux(gas[i], sides[0]), physical_flux(gas[i + 1], sides[1]));
            for (int f = 0; f < FIELDS; f++) {
                faces[i][f] = (sides[0][f] + sides[1][f] - speed * (gas[i + 1][f] - gas[i][f])) / 2;
            }
            fastest = fmax(fastest, speed);
        }
        const double step = fmin(left, 0.3 / CELLS / fastest);
        for (int i = 1; i < CELLS - 1; i++) {
            for (int f = 0; f < FIELDS; f++) {
                gas[i][f] -= step * CELLS * (faces[i][f] - faces[i - 1][f]);
            }
        }
        left -= step;
    }
    double mass = 0;
    for (int i = 0; i < CELLS; i++) {
        mass += gas[i][DENSITY] / CELLS;
    }
    printf("energy at the diaphragm %.6e\n", gas[CELLS / 2][ENERGY]);
    return verdict(near(mass, 0.5625, 1e-6) && near(pressure(gas[CELLS * 5 / 8]), 0.30313, 0.01));
}
