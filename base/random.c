#include "base/random.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

fl_random fl_random_stream(uint64_t seed, const char *purpose, uint64_t index) {
    const uint64_t words[] = {seed, XXH3_64bits(purpose, strlen(purpose)), index};
    return (fl_random){.key = XXH3_64bits(words, sizeof words)};
}

uint64_t fl_random_bits(fl_random *random) {
    const uint64_t words[] = {random->key, random->counter++, random->key};
    return XXH3_64bits(words, sizeof words);
}

uint64_t fl_random_below(fl_random *random, uint64_t bound) {
    const uint64_t surplus = -bound % bound; /* 2^64 mod bound: these draws would add a bias */
    uint64_t bits = fl_random_bits(random);
    while (bits < surplus) {
        bits = fl_random_bits(random);
    }
    return bits % bound;
}

double fl_random_unit(fl_random *random) {
    return ((double)(fl_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

void fl_random_fill(fl_random *random, float *values, size_t count, float deviation) {
    const float scale = deviation * sqrtf(3) / 65536;
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = fl_random_bits(random);
        const uint64_t sum =
            (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
        values[i] = (float)((int)sum - 2 * 0xffff) * scale;
    }
}

void fl_random_permutation(fl_random *random, size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t other = fl_random_below(random, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}
