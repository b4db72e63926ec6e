#include "qualify/drills/integers.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    int operand;   /* the type holds every whole number up to this; one below a power of two */
    double sum;    /* of the products' magnitudes, that the accumulator surely holds */
    double result; /* the result's type holds every whole number up to this */
} limits;

/* Tensor cores align their terms to the largest and cut off what falls below 24 bits; in fp8, below
 * 14 bits on Ada and Hopper. These sums leave two bits to spare. An int8 result is kept exact even
 * if a library passes it through fp32. */
static const limits limits_of[FL_DTYPE_COUNT] = {
    [FL_FP64] = {32767, 0x1p51, 0x1p51}, [FL_FP32] = {2047, 0x1p22, 0x1p22},
    [FL_TF32] = {2047, 0x1p22, 0x1p22},  [FL_FP16] = {2047, 0x1p22, 0x1p11},
    [FL_BF16] = {255, 0x1p22, 0x1p8},    [FL_FP8] = {15, 0x1p12, 0x1p8},
    [FL_INT8] = {127, 0x1p30, 0x1p24},
};

/* Results are kept within eight of their standard deviations. */
static bool likely_fits(limits most, size_t k, int largest, double density) {
    const double terms = density * (double)k;
    const double span = largest + 1;
    const double deviation = sqrt(terms) * (largest == 1 ? 1 : span * span / 3);
    return terms * largest * span <= most.sum && 8 * deviation <= most.result;
}

/* X is odd throughout, and each row of W has an odd sum. */
static void draw(const fl_integers *integers, int largest, double density, fl_random *random) {
    const size_t k = integers->k;
    const uint64_t span = (uint64_t)largest + 1;
    for (size_t i = 0; i < integers->x_rows * k; i++) {
        integers->x[i] = (int16_t)(2 * (int)fl_random_below(random, span) - largest);
    }
    for (size_t row = 0; row < integers->w_rows; row++) {
        int16_t *w = integers->w + row * k;
        int parity = 0;
        for (size_t i = 0; i < k; i++) {
            const uint64_t bits = fl_random_bits(random);
            const int magnitude = 1 + (int)((bits >> 1 & 0xffffff) % (unsigned)largest);
            const bool present = (double)(bits >> 32) < density * 0x1p32;
            w[i] = (int16_t)(!present ? 0 : bits & 1 ? magnitude : -magnitude);
            parity ^= w[i] & 1;
        }
        if (!parity) {
            w[0] = (int16_t)(w[0] > 0 ? w[0] - 1 : w[0] + 1);
        }
    }
}

static bool multiply_within(const fl_integers *integers, limits most, int largest) {
    const size_t k = integers->k;
    bool within = true;
    for (size_t column = 0; column < integers->w_rows; column++) {
        const int16_t *w = integers->w + column * k;
        int64_t magnitudes = 0;
        for (size_t i = 0; i < k; i++) {
            magnitudes += abs(w[i]);
        }
        within = within && (double)(magnitudes * largest) <= most.sum;
        for (size_t row = 0; row < integers->x_rows; row++) {
            const int16_t *x = integers->x + row * k;
            int64_t sum = 0;
            for (size_t i = 0; i < k; i++) {
                sum += (int64_t)x[i] * w[i];
            }
            integers->y[row * integers->w_rows + column] = sum;
            within = within && (double)llabs(sum) <= most.result;
        }
    }
    return within;
}

void fl_draw_integers(const fl_integers *integers, fl_random random) {
    const limits most = limits_of[integers->dtype];
    int largest = most.operand;
    double density = 1;
    while (largest > 1 && !likely_fits(most, integers->k, largest, density)) {
        largest /= 2;
    }
    for (;; density *= 0.8) {
        if (likely_fits(most, integers->k, largest, density)) {
            draw(integers, largest, density, &random);
            if (multiply_within(integers, most, largest)) {
                return;
            }
        }
    }
}
