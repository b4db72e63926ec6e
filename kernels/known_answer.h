/* The known-answer test: chains of operations that IEEE 754 and C fix to the bit, for each unit of
 * a processor. The host and the GPU compile the same chains. A question is any number. */
#pragma once

#include "kernels/probes.h"

#include <string.h>

typedef enum {
    FL_UNIT_INTEGER,
    FL_UNIT_FP32,
    FL_UNIT_FP64,
    FL_UNIT_SHARED_MEMORY,
    FL_UNIT_TENSOR,
    FL_UNIT_COUNT
} fl_unit;

enum {
    FL_ANSWER_LANES = 128, /* four warps, one for each quarter of a multiprocessor */
    FL_CHAIN_STEPS = 64,
    FL_SHARED_ROWS = 32, /* words of shared memory for each lane */
    FL_TENSOR_STEPS = 8
};

/* The right answers[unit][lane] of the first `units` units, on the host. */
void fl_known_answers(uint64_t *answers, size_t units, uint64_t question);

static inline FL_HOST_DEVICE uint64_t fl_integer_chain(uint64_t state) {
    for (unsigned step = 0; step < FL_CHAIN_STEPS; step++) {
        const uint32_t low = (uint32_t)state;
        const uint32_t high = (uint32_t)(state >> 32);
        state = fl_fold(state, (uint64_t)low * high + low / (high >> 16 | 1) + (state << low % 64));
    }
    return state;
}

/* Operands have any sign and mantissa, and lie between 1/2 and 2: nothing underflows. */
static inline FL_HOST_DEVICE uint64_t fl_fp32_chain(uint64_t state) {
    for (unsigned step = 0; step < FL_CHAIN_STEPS; step++) {
        uint32_t bits[3];
        float values[3];
        for (unsigned i = 0; i < 3; i++) {
            bits[i] = ((uint32_t)(state >> 16 * i) & 0x80ffffffU) | 0x3f000000U;
        }
        memcpy(values, bits, sizeof values);
        values[0] = fmaf(values[0], values[1], values[2]);
        values[1] = values[0] / values[1];
        values[2] = sqrtf(fabsf(values[2]));
        memcpy(bits, values, sizeof bits);
        state = fl_fold(fl_fold(state, (uint64_t)bits[0] << 32 | bits[1]), bits[2]);
    }
    return state;
}

static inline FL_HOST_DEVICE uint64_t fl_fp64_chain(uint64_t state) {
    for (unsigned step = 0; step < FL_CHAIN_STEPS; step++) {
        uint64_t bits[3];
        double values[3];
        for (unsigned i = 0; i < 3; i++) {
            bits[i] = (fl_fold(state, i) & 0x801fffffffffffffU) | 0x3fe0000000000000U;
        }
        memcpy(values, bits, sizeof values);
        values[0] = fma(values[0], values[1], values[2]);
        values[1] = values[0] / values[1];
        values[2] = sqrt(fabs(values[2]));
        memcpy(bits, values, sizeof bits);
        state = fl_fold(fl_fold(fl_fold(state, bits[0]), bits[1]), bits[2]);
    }
    return state;
}

/* The word of shared memory that a lane reads in this row. Another warp wrote it. */
static inline FL_HOST_DEVICE unsigned fl_shared_place(unsigned row, unsigned lane) {
    return row * FL_ANSWER_LANES + (lane + 45) % FL_ANSWER_LANES;
}

/* Element 0 to 7 of a lane's part of A, or 8 to 11 of its part of B: from -128 to 127. */
static inline FL_HOST_DEVICE int fl_tensor_operand(uint64_t question, unsigned step, unsigned lane,
                                                   unsigned element) {
    return (int)(fl_scramble(question, (step * FL_ANSWER_LANES + lane) * 12 + element) >> 56) - 128;
}

/* Adding zero makes -0 the same as +0. */
static inline FL_HOST_DEVICE uint64_t fl_fold_sum(uint64_t state, float sum) {
    const float plain = sum + 0.0F;
    uint32_t bits;
    memcpy(&bits, &plain, sizeof bits);
    return fl_fold(state, bits);
}
