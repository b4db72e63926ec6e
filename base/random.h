/* Counter-based random numbers: XXH3 over (key, counter). A stream is a value; it depends on
 * nothing but its seed, purpose and index, so draws can be repeated in any order and process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint64_t counter;
} fl_random;

/* Streams that differ in any argument are independent. */
fl_random fl_random_stream(uint64_t seed, const char *purpose, uint64_t index);

uint64_t fl_random_bits(fl_random *random);

/* Exactly uniform on [0, bound); `bound` must not be 0. */
uint64_t fl_random_below(fl_random *random, uint64_t bound);

/* Uniform on (0, 1). */
double fl_random_unit(fl_random *random);

/* Bell-shaped values of mean 0 and standard deviation `deviation`, for made-up weights and
 * inputs: each is the sum of four uniform draws, so it lies within 3.5 deviations. */
void fl_random_fill(fl_random *random, float *values, size_t count, float deviation);

/* Fills `order` with a uniformly drawn permutation of 0 to count - 1. */
void fl_random_permutation(fl_random *random, size_t *order, size_t count);
