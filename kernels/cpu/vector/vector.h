/* Vectors of FL_REAL, as wide as the instruction set that the including file is compiled for. */
#pragma once

#include <stddef.h>
#include <string.h>

#if defined(__AVX512F__)
enum {
    VECTOR_BYTES = 64
};
#elif defined(__AVX2__)
enum {
    VECTOR_BYTES = 32
};
#else
enum {
    VECTOR_BYTES = 16
};
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef FL_REAL real;
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));

#define LANES (VECTOR_BYTES / sizeof(real))

ALWAYS_INLINE vector splat(real value) {
    return value - (vector){0};
}

/* The first `count` lanes, or all if there are that many; the others read as `fill`. */
ALWAYS_INLINE vector load_or(const real *from, size_t count, real fill) {
    vector loaded;
    if (__builtin_expect(count >= LANES, 1)) {
        memcpy(&loaded, from, sizeof loaded);
        return loaded;
    }
    vector lanes = splat(fill);
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES - 1; i++) {
        if (i < count) {
            lanes[i] = from[i];
        }
    }
    return lanes;
}

ALWAYS_INLINE vector load(const real *from, size_t count) {
    return load_or(from, count, 0);
}

ALWAYS_INLINE void store(real *to, vector value, size_t count) {
    if (__builtin_expect(count >= LANES, 1)) {
        memcpy(to, &value, sizeof value);
        return;
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES - 1; i++) {
        if (i < count) {
            to[i] = value[i];
        }
    }
}

/* Adds the 16-byte quarters first, which are single instructions, and then the lanes of one. */
ALWAYS_INLINE real add_lanes(vector value) {
    typedef real quarter __attribute__((vector_size(16)));
    quarter parts[VECTOR_BYTES / 16];
    memcpy(parts, &value, sizeof value);
    quarter sum = parts[0];
#pragma GCC unroll 4
    for (size_t i = 1; i < VECTOR_BYTES / 16; i++) {
        sum += parts[i];
    }
    real total = sum[0];
#pragma GCC unroll 4
    for (size_t i = 1; i < 16 / sizeof(real); i++) {
        total += sum[i];
    }
    return total;
}

typedef struct {
    vector sum;
    vector energy;
} lane_sums;

/* Lane by lane, the sum of x * y (of x, if y is NULL) and that of (x - centre)^2. Inlining drops
 * what the caller does not use. Four chains hide the latency of addition. */
ALWAYS_INLINE lane_sums sum_lanes(const real *x, const real *y, real centre, size_t n) {
    vector sums[4] = {0};
    vector energies[4] = {0};
    size_t i = 0;
    for (; i + 4 * LANES <= n; i += 4 * LANES) {
#pragma GCC unroll 4
        for (size_t chain = 0; chain < 4; chain++) {
            const vector value = load(x + i + chain * LANES, LANES);
            sums[chain] += y ? value * load(y + i + chain * LANES, LANES) : value;
            energies[chain] += (value - centre) * (value - centre);
        }
    }
    for (; i < n; i += LANES) {
        const vector value = load(x + i, n - i);
        const vector deviation = load_or(x + i, n - i, centre) - centre;
        sums[0] += y ? value * load(y + i, n - i) : value;
        energies[0] += deviation * deviation;
    }
    return (lane_sums){(sums[0] + sums[1]) + (sums[2] + sums[3]),
                       (energies[0] + energies[1]) + (energies[2] + energies[3])};
}
