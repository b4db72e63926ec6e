/* A 3 by 3 median over a speckled ramp. No speck may be left. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 52
};

static uint8_t image[SIDE][SIDE], cleaned[SIDE][SIDE];

static uint8_t median(int y, int x) {
    uint8_t sorted[9];
    for (int count = 0; count < 9; count++) {
        const uint8_t pixel = image[y + count / 3 - 1][x + count % 3 - 1];
        int place = count;
        for (; place > 0 && sorted[place - 1] > pixel; place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = pixel;
    }
    return sorted[4];
}

int main(void) {
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            image[y][x] = random_below(25) ? 180 + x - 2 * y : 255 * (x % 2);
        }
    }
    for (int y = 1; y < SIDE - 1; y++) {
        for (int x = 1; x < SIDE - 1; x++) {
            cleaned[y][x] = median(y, x);
        }
    }
    bool passed = true;
    for (int y = 1; y < SIDE - 1; y++) {
        for (int x = 1; x < SIDE - 1; x++) {
            passed &= abs(cleaned[y][x] - (180 + x - 2 * y)) <= 3;
        }
    }
    return verdict(passed);
}
