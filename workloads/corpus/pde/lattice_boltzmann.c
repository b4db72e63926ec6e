/* A shear wave in a lattice Boltzmann fluid. It must keep its mass, and fade by viscosity. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 16,
    LINKS = 9,
    STEPS = 14
};

static const int east[LINKS] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int north[LINKS] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static float cells[2][SIDE][SIDE][LINKS];

static float equilibrium(int link, float density, float u, float v) {
    const float weight = (link == 0 ? 16 : link < 5 ? 4 : 1) / 36.0F;
    const float along = 3 * (east[link] * u + north[link] * v);
    return weight * density * (1 + along + along * along / 2 - 1.5F * (u * u + v * v));
}

static void collide_and_stream(const float *cell, int x, int y, float (*next)[SIDE][LINKS]) {
    float density = 0;
    float u = 0;
    float v = 0;
    for (int link = 0; link < LINKS; link++) {
        density += cell[link];
        u += east[link] * cell[link];
        v += north[link] * cell[link];
    }
    for (int link = 0; link < LINKS; link++) {
        next[(y + north[link] + SIDE) % SIDE][(x + east[link] + SIDE) % SIDE][link] =
            cell[link] + 1.1F * (equilibrium(link, density, u / density, v / density) - cell[link]);
    }
}

int main(void) {
    const float wave = 2 * PI / SIDE;
    for (int y = 0; y < SIDE; y++) {
        for (int i = 0; i < SIDE * LINKS; i++) {
            cells[0][y][i / LINKS][i % LINKS] =
                equilibrium(i % LINKS, 1, 0.05F * sinf(wave * y), 0);
        }
    }
    for (int step = 0; step < STEPS; step++) {
        for (int y = 0; y < SIDE; y++) {
            for (int x = 0; x < SIDE; x++) {
                collide_and_stream(cells[step % 2][y][x], x, y, cells[(step + 1) % 2]);
            }
        }
    }
    double mass = 0;
    double amplitude = 0;
    for (int y = 0; y < SIDE; y++) {
        const float shape = 2 * sinf(wave * y) / (SIDE * SIDE);
        for (int x = 0; x < SIDE; x++) {
            for (int link = 0; link < LINKS; link++) {
                mass += cells[0][y][x][link];
                amplitude += shape * east[link] * cells[0][y][x][link];
            }
        }
    }
    const double viscosity = (1 / 1.1 - 0.5) / 3;
    return verdict(near(mass, SIDE * SIDE, 1e-3) &&
                   near(amplitude, 0.05 * exp(-viscosity * wave * wave * STEPS), 1e-3));
}
