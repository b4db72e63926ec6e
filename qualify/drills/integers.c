#include "qualify/drills/integers.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A long sum is exact only with small operands, which leave the low bits of every mantissa zero: a
 * device that lost those bits would pass. So every fourth row of W is a lone weight, in one of the
 * first columns, where the other rows are zero. Its product with X fills the mantissas. */
enum {
    LONE_PERIOD = 4
};

typedef struct {
    int operand;   /* the type holds every whole number up to this; one below a power of two */
    double sum;    /* of the products' magnitudes, that the accumulator surely holds */
    double result; /* the result's type holds every whole number up to this */
    unsigned lone_operand_bits;
    unsigned lone_result_bits;
} limits;

/* Tensor cores align their terms to the largest and cut off what falls below 24 bits; in fp8, below
 * 14 bits on Ada and Hopper. These sums leave two bits to spare. An int8 result is kept exact even
 * if a library passes it through fp32. */
static const limits limits_of[FL_DTYPE_COUNT] = {
    [FL_FP64] = {32767, 0x1p51, 0x1p51, 31, 53}, [FL_FP32] = {2047, 0x1p22, 0x1p22, 24, 24},
    [FL_TF32] = {2047, 0x1p22, 0x1p22, 11, 22},  [FL_FP16] = {2047, 0x1p22, 0x1p11, 11, 11},
    [FL_BF16] = {255, 0x1p22, 0x1p8, 8, 8},      [FL_FP8] = {15, 0x1p12, 0x1p8, 4, 8},
    [FL_INT8] = {127, 0x1p30, 0x1p24, 7, 14},
};

/* Results are kept within eight of their standard deviations. */
static bool likely_fits(limits most, size_t k, int largest, double density) {
    const double terms = density * (double)k;
    const double span = largest + 1;
    const double deviation = sqrt(terms) * (largest == 1 ? 1 : span * span / 3);
    return terms * largest * span <= most.sum && 8 * deviation <= most.result;
}

static bool is_lone(size_t w_row) {
    return w_row % LONE_PERIOD == LONE_PERIOD - 1;
}

static size_t lone_columns(const fl_integers *integers) {
    return MIN(integers->w_rows, integers->k) / LONE_PERIOD;
}

/* Of either sign, and above half of `most`. */
static int32_t draw_odd(uint64_t most, fl_random *random) {
    const uint64_t top = (most - 1) | 1;
    const int32_t magnitude = (int32_t)(top - 2 * fl_random_below(random, top / 4 + 1));
    return fl_random_bits(random) & 1 ? magnitude : -magnitude;
}

static uint64_t ones(unsigned bits) {
    return ((uint64_t)1 << bits) - 1;
}

/* The columns take turns to give the bits to both operands, to X and to W. */
static uint64_t largest_lone_x(limits most, size_t column) {
    const unsigned bits[] = {most.lone_result_bits / 2, most.lone_operand_bits, 1};
    return ones(bits[column % G_N_ELEMENTS(bits)]);
}

static void draw_lone(const fl_integers *integers, limits most, fl_random *random) {
    const size_t k = integers->k;
    const size_t columns = lone_columns(integers);
    for (size_t column = 0; column < columns; column++) {
        const uint64_t largest_x = largest_lone_x(most, column);
        const uint64_t largest_w =
            MIN(ones(most.lone_operand_bits), ones(most.lone_result_bits) / largest_x);
        for (size_t row = 0; row < integers->x_rows; row++) {
            integers->x[row * k + column] = draw_odd(largest_x, random);
        }
        for (size_t row = 0; row < integers->w_rows; row++) {
            if (is_lone(row) && row / LONE_PERIOD % columns == column) {
                integers->w[row * k + column] = draw_odd(largest_w, random);
            }
        }
    }
}

/* X is odd throughout, and each row of W but the lone ones has an odd sum. */
static void draw_sums(const fl_integers *integers, int largest, double density, fl_random *random) {
    const size_t k = integers->k;
    const uint64_t span = (uint64_t)largest + 1;
    for (size_t i = 0; i < integers->x_rows * k; i++) {
        integers->x[i] = 2 * (int)fl_random_below(random, span) - largest;
    }
    for (size_t row = 0; row < integers->w_rows; row++) {
        int32_t *w = integers->w + row * k;
        memset(w, 0, k * sizeof *w);
        if (is_lone(row)) {
            continue;
        }
        int parity = 0;
        for (size_t i = lone_columns(integers); i < k; i++) {
            const uint64_t bits = fl_random_bits(random);
            const int magnitude = 1 + (int)((bits >> 1 & 0xffffff) % (unsigned)largest);
            const bool present = (double)(bits >> 32) < density * 0x1p32;
            w[i] = !present ? 0 : bits & 1 ? magnitude : -magnitude;
            parity ^= w[i] & 1;
        }
        if (!parity) {
            w[k - 1] += w[k - 1] > 0 ? -1 : 1;
        }
    }
}

static bool multiply_within(const fl_integers *integers, limits most, int largest) {
    const size_t k = integers->k;
    bool within = true;
    for (size_t column = 0; column < integers->w_rows; column++) {
        const int32_t *w = integers->w + column * k;
        int64_t magnitudes = 0;
        for (size_t i = 0; i < k; i++) {
            magnitudes += abs(w[i]);
        }
        within = within && (is_lone(column) || (double)(magnitudes * largest) <= most.sum);
        for (size_t row = 0; row < integers->x_rows; row++) {
            const int32_t *x = integers->x + row * k;
            int64_t sum = 0;
            for (size_t i = 0; i < k; i++) {
                sum += (int64_t)x[i] * w[i];
            }
            integers->y[row * integers->w_rows + column] = sum;
            within = within && (is_lone(column) || (double)llabs(sum) <= most.result);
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
            draw_sums(integers, largest, density, &random);
            draw_lone(integers, most, &random);
            if (multiply_within(integers, most, largest)) {
                return;
            }
        }
    }
}
