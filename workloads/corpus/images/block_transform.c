/* Quantised 8 by 8 cosine transforms and back. The picture must keep a PSNR of 35 dB. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 64
};

static float basis[8][8];

/* Transforms the rows, and transposes. */
static void pass(float (*in)[8], float (*out)[8], bool inverse) {
    for (int row = 0; row < 8; row++) {
        for (int i = 0; i < 8; i++) {
            float sum = 0;
            for (int j = 0; j < 8; j++) {
                sum += in[row][j] * (inverse ? basis[j][i] : basis[i][j]);
            }
            out[i][row] = sum;
        }
    }
}

static void recode(const uint8_t *from, uint8_t *to) {
    float block[8][8];
    float turned[8][8];
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 8; x++) {
            block[y][x] = from[y * SIDE + x] - 128;
        }
    }
    pass(block, turned, false);
    pass(turned, block, false);
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 8; x++) {
            const int step = 6 + 3 * (x + y);
            block[y][x] = step * roundf(block[y][x] / step);
        }
    }
    pass(block, turned, true);
    pass(turned, block, true);
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 8; x++) {
            to[y * SIDE + x] = fminf(255, fmaxf(0, block[y][x] + 128.5F));
        }
    }
}

int main(void) {
    uint8_t *image = NEW(uint8_t, SIDE * SIDE);
    uint8_t *decoded = NEW(uint8_t, SIDE * SIDE);
    for (int i = 0; i < 8; i++) {
        for (int j = 0; j < 8; j++) {
            basis[i][j] = sqrt(i ? 0.25 : 0.125) * cos(PI * i * (j + 0.5) / 8);
        }
    }
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            image[y * SIDE + x] = 120 + 90 * sin(0.006 * x * y) + random_below(10);
        }
    }
    for (int y = 0; y < SIDE; y += 8) {
        for (int x = 0; x < SIDE; x += 8) {
            recode(image + y * SIDE + x, decoded + y * SIDE + x);
        }
    }
    int squares = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        squares += (image[i] - decoded[i]) * (image[i] - decoded[i]);
    }
    return verdict(10 * log10(255.0 * 255 * SIDE * SIDE / squares) > 35);
}
