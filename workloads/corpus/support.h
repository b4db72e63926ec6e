/* What the corpus's programs share: repeatable random inputs, and the verdict. Each program is one
 * translation unit, and memory that it does not free lives until it exits. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PI 3.14159265358979323846
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed memory. */
#define NEW(type, count) ((type *)calloc(count, sizeof(type)))

#define SWAP(type, a, b)                                                                           \
    do {                                                                                           \
        type swapped = (a);                                                                        \
        (a) = (b);                                                                                 \
        (b) = swapped;                                                                             \
    } while (0)

/* Hides a size from the optimiser, as reading it from an input would. */
static inline int at_run_time(int value) {
    volatile int hidden = value;
    return hidden;
}

/* Knuth's MMIX generator. It is cheap, so that few faults fall in it. */
static inline uint32_t random_bits(void) {
    static uint64_t state = 2718281828;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

static inline int random_below(int limit) {
    return (int)((uint64_t)random_bits() * (uint64_t)limit >> 32);
}

/* Strictly between 0 and 1. */
static inline double random_unit(void) {
    return (random_bits() + 0.5) / 4294967296.0;
}

static inline double random_normal(void) {
    const double radius = sqrt(-2 * log(random_unit()));
    return radius * cos(2 * PI * random_unit());
}

/* `length` small letters and spaces, with no NUL after them. */
static inline void random_text(char *text, int length) {
    static const char prose[] = "a river runs past the mill and under the old stone bridge where "
                                "quiet boats wait for the evening tide to carry their flour away ";
    for (int filled = 0; filled < length; filled += 8) {
        memcpy(text + filled, prose + random_below(sizeof prose - 8), MIN(8, length - filled));
    }
}

/* False for a NaN. */
static inline bool near(double value, double expected, double tolerance) {
    return fabs(value - expected) <= tolerance;
}

/* The exit status. Whatever else a program prints must also be as in its fault-free run. */
static inline int verdict(bool passed) {
    puts(passed ? "verification passed" : "verification failed");
    return !passed;
}
