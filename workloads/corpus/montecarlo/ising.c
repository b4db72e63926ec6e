/* Metropolis sweeps of a cold Ising lattice, against Onsager's magnetisation. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 16,
    SWEEPS = 90,
    SETTLING = 10
};

static int8_t spins[SIDE][SIDE];

int main(void) {
    const double temperature = 1.9;
    const double chance[] = {1, exp(-4 / temperature), exp(-8 / temperature)};
    memset(spins, 1, sizeof spins);
    long total = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int i = 0; i < SIDE; i++) {
            for (int j = 0; j < SIDE; j++) {
                const int around = spins[(i + 1) % SIDE][j] + spins[(i + SIDE - 1) % SIDE][j] +
                                   spins[i][(j + 1) % SIDE] + spins[i][(j + SIDE - 1) % SIDE];
                const int agreement = spins[i][j] * around;
                if (agreement <= 0 || random_unit() < chance[agreement / 2]) {
                    spins[i][j] = -spins[i][j];
                }
                total += sweep >= SETTLING ? spins[i][j] : 0;
            }
        }
    }
    const double magnetisation = (double)total / ((SWEEPS - SETTLING) * SIDE * SIDE);
    return verdict(near(magnetisation, pow(1 - pow(sinh(2 / temperature), -4), 0.125), 0.02));
}
