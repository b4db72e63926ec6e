/* Operations that a warp's lanes do together. */
#include "tests/kernels/standin/standin.h"

namespace standin {
namespace {

struct shuffle_part {
    uint64_t given;
    uint64_t taken;
    unsigned distance;
};

void exchange(void *const parts[WARP]) {
    for (unsigned lane = 0; lane < WARP; lane++) {
        if (auto *own = (shuffle_part *)parts[lane]) {
            const auto *other = (const shuffle_part *)parts[(lane ^ own->distance) % WARP];
            if (!other) {
                violation("a shuffle reads a lane that has returned");
            }
            own->taken = other->given;
        }
    }
}

struct tile_part {
    fl_dtype dtype;
    float *c;
    const uint32_t *a;
    const uint32_t *b;
};

/* The fragments are those of the PTX manual, "Matrix Fragments for mma.m16n8k16 with floating
 * point type": element i of a lane's fragment is half i % 2 of its register i / 2. */
void multiply(void *const parts[WARP]) {
    float a[16][16];
    float b[16][8];
    for (unsigned lane = 0; lane < WARP; lane++) {
        const auto *part = (const tile_part *)parts[lane];
        if (!part) {
            violation("mma.sync needs all 32 lanes");
        }
        const float *values = values_of(part->dtype);
        const unsigned group = lane / 4;
        const unsigned pair = lane % 4 * 2;
        for (unsigned i = 0; i < 8; i++) {
            a[group + i / 2 % 2 * 8][pair + i % 2 + i / 4 * 8] =
                values[((const uint16_t *)part->a)[i]];
        }
        for (unsigned i = 0; i < 4; i++) {
            b[pair + i % 2 + i / 2 * 8][group] = values[((const uint16_t *)part->b)[i]];
        }
    }
    for (unsigned row = 0; row < 16; row++) {
        float sums[8] = {};
        for (unsigned k = 0; k < 16; k++) {
            for (unsigned column = 0; column < 8; column++) {
                sums[column] += a[row][k] * b[k][column];
            }
        }
        for (unsigned column = 0; column < 8; column++) {
            const auto *part = (const tile_part *)parts[row % 8 * 4 + column / 2];
            part->c[row / 8 * 2 + column % 2] += sums[column];
        }
    }
}

} // namespace

uint64_t shuffle(unsigned mask, uint64_t bits, unsigned distance) {
    if (mask != UINT32_MAX) {
        violation("shuffles among part of a warp are not modelled");
    }
    shuffle_part part = {bits, 0, distance};
    join_warp(exchange, &part);
    return part.taken;
}

void multiply_tile(fl_dtype dtype, float *c, const uint32_t *a, const uint32_t *b) {
    tile_part part = {dtype, c, a, b};
    join_warp(multiply, &part);
    if (position.thread.x == 5 && multiprocessor() == MULTIPROCESSORS[2] && has_defect("bad-sm")) {
        c[0] += 1;
    }
}

} // namespace standin
