/* Photons through layers, with tabulated cross sections. The tallies must balance exactly. */
#include "workloads/corpus/support.h"

enum {
    POINTS = 200,
    LAYERS = 6,
    PHOTONS = 700
};

static struct {
    double energy;
    double attenuation[LAYERS];
} table[POINTS];

static double attenuation(double energy, int layer) {
    int low = 0;
    for (int high = POINTS - 1; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (table[middle].energy > energy) {
            high = middle;
        } else {
            low = middle;
        }
    }
    const double share = (energy - table[low].energy) / (table[low + 1].energy - table[low].energy);
    return (1 - share) * table[low].attenuation[layer] + share * table[low + 1].attenuation[layer];
}

/* The first and last tallies are of energy that escapes. */
static void follow(double *tallies) {
    double energy = 1;
    double heading = 1;
    int layer = 0;
    double depth = 0;
    while (layer >= 0 && layer < LAYERS && energy > 0.05) {
        depth -= heading * log(random_unit()) / attenuation(energy, layer);
        if (depth < 0 || depth > 1) {
            layer += depth < 0 ? -1 : 1;
            depth = depth < 0;
            continue;
        }
        heading = 2 * random_unit() - 1;
        const double kept = energy / (1 + 2 * energy * (1 - heading));
        tallies[layer + 1] += energy - kept;
        energy = kept;
    }
    tallies[layer + 1] += energy;
}

int main(void) {
    for (int i = 0; i < POINTS; i++) {
        table[i].energy = 1.1 * i * i / (POINTS * POINTS);
        for (int layer = 0; layer < LAYERS; layer++) {
            table[i].attenuation[layer] = (0.2 + 0.2 * layer) / (0.2 + table[i].energy);
        }
    }
    double tallies[LAYERS + 2] = {0};
    for (int photon = 0; photon < PHOTONS; photon++) {
        follow(tallies);
    }
    double total = 0;
    for (int k = 0; k < LAYERS + 2; k++) {
        total += tallies[k];
        printf("%.3f\n", tallies[k] / PHOTONS);
    }
    return verdict(near(total, PHOTONS, 1e-8));
}
