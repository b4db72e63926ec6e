/* int8 products with AVX-512 VNNI, whose multiply-add takes one unsigned operand. The weights are
 * stored 128 too high, and each row's sums start at -128 times the sum of its inputs. */
#include "kernels/cpu/vector/kernels.h"

#include <immintrin.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A tile of 6 rows by 4 vectors, with a row of weights and an input, fills 29 of 32 registers. */
enum {
    LANES = 16,
    TILE_ROWS = 6,
    TILE_VECTORS = FL_BYTE_PANEL / LANES
};

typedef int32_t sums_vector __attribute__((vector_size(64)));

static int32_t first_sum(const int8_t *x, size_t k) {
    const __m512i raise = _mm512_set1_epi8(INT8_MIN);
    __m512i sums = _mm512_setzero_si512();
    for (size_t i = 0; i < k; i += sizeof sums) {
        const __mmask64 present = k - i >= sizeof sums ? UINT64_MAX : (1ULL << (k - i)) - 1;
        sums = _mm512_dpbusd_epi32(sums, raise, _mm512_maskz_loadu_epi8(present, x + i));
    }
    return -_mm512_reduce_add_epi32(sums);
}

/* Adds the products of the next `count` inputs, which are FL_BYTE_GROUP but for the last. */
ALWAYS_INLINE void add_group(sums_vector sums[TILE_ROWS][TILE_VECTORS], const int8_t *x, size_t k,
                             const uint8_t *weights, size_t rows, size_t count) {
#pragma GCC unroll 6
    for (size_t row = 0; row < rows; row++) {
        int32_t inputs = 0;
        memcpy(&inputs, x + row * k, count);
#pragma GCC unroll 4
        for (size_t i = 0; i < TILE_VECTORS; i++) {
            sums[row][i] = (sums_vector)_mm512_dpbusd_epi32(
                (__m512i)sums[row][i], _mm512_load_si512(weights + i * sizeof(__m512i)),
                _mm512_set1_epi32(inputs));
        }
    }
}

ALWAYS_INLINE void multiply_tile(int32_t *y, size_t y_stride, const int8_t *x,
                                 const int32_t *first_sums, const uint8_t *panel, size_t rows,
                                 uint64_t columns, size_t k) {
    sums_vector sums[TILE_ROWS][TILE_VECTORS];
#pragma GCC unroll 24
    for (size_t i = 0; i < rows * TILE_VECTORS; i++) {
        sums[i / TILE_VECTORS][i % TILE_VECTORS] = first_sums[i / TILE_VECTORS] + (sums_vector){0};
    }
    const size_t whole = k - k % FL_BYTE_GROUP;
    if (whole < k) {
        add_group(sums, x + whole, k, panel + whole * FL_BYTE_PANEL, rows, k - whole);
    }
    for (size_t i = 0; i < whole; i += FL_BYTE_GROUP) {
        add_group(sums, x + i, k, panel + i * FL_BYTE_PANEL, rows, FL_BYTE_GROUP);
    }
#pragma GCC unroll 24
    for (size_t i = 0; i < rows * TILE_VECTORS; i++) {
        const size_t row = i / TILE_VECTORS;
        const size_t column = i % TILE_VECTORS * LANES;
        _mm512_mask_storeu_epi32(y + row * y_stride + column, (__mmask16)(columns >> column),
                                 (__m512i)sums[row][i % TILE_VECTORS]);
    }
}

static void multiply(int32_t *y, size_t y_stride, const int8_t *x, const int32_t *first_sums,
                     const uint8_t *panel, size_t m, size_t n, size_t k) {
    const uint64_t columns = n >= FL_BYTE_PANEL ? UINT64_MAX : (1ULL << n) - 1;
    for (size_t row = 0; row < m;) {
        int32_t *to = y + row * y_stride;
        if (m - row >= TILE_ROWS) {
            multiply_tile(to, y_stride, x + row * k, first_sums + row, panel, TILE_ROWS, columns,
                          k);
            row += TILE_ROWS;
        } else if (m - row >= 3) {
            multiply_tile(to, y_stride, x + row * k, first_sums + row, panel, 3, columns, k);
            row += 3;
        } else {
            multiply_tile(to, y_stride, x + row * k, first_sums + row, panel, 1, columns, k);
            row += 1;
        }
    }
}

const fl_byte_kernels fl_bytes_vnni = {.first_sum = first_sum, .multiply = multiply};
