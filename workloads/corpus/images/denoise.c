/* Perona and Malik's diffusion. The mean must stay and the noise halve; the image is printed. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 28
};

static float inflow(float from, float to) {
    const float gap = from - to;
    return gap / (1 + gap * gap / 100);
}

int main(void) {
    float *image = NEW(float, SIDE *SIDE);
    float *change = NEW(float, SIDE *SIDE);
    int *before = NEW(int, SIDE);
    int *after = NEW(int, SIDE);
    double sum = 0;
    for (int y = 0; y < SIDE; y++) {
        before[y] = MAX(y - 1, 0);
        after[y] = MIN(y + 1, SIDE - 1);
        for (int x = 0; x < SIDE; x++) {
            image[y * SIDE + x] = (x > y ? 200 : 50) + 40 * (random_unit() - 0.5);
            sum += image[y * SIDE + x];
        }
    }
    for (int round = 0; round < 16; round++) {
        for (int y = 0; y < SIDE; y++) {
            for (int x = 0; x < SIDE; x++) {
                const float own = image[y * SIDE + x];
                change[y * SIDE + x] = inflow(image[before[y] * SIDE + x], own) +
                                       inflow(image[after[y] * SIDE + x], own) +
                                       inflow(image[y * SIDE + before[x]], own) +
                                       inflow(image[y * SIDE + after[x]], own);
            }
        }
        for (int i = 0; i < SIDE * SIDE; i++) {
            image[i] += 0.2F * change[i];
        }
    }
    double noise = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            sum -= image[y * SIDE + x];
            noise += fabsf(image[y * SIDE + x] - (x > y ? 200 : 50));
            printf("%.0f%c", image[y * SIDE + x], x + 1 < SIDE ? ' ' : '\n');
        }
    }
    return verdict(near(sum, 0, 1) && noise / (SIDE * SIDE) < 5);
}
