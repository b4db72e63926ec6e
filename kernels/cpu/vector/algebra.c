/* Small products and checksums' sums. The build sets FL_REAL and the table's name, FL_TABLE. */
#include "kernels/cpu/vector/kernels.h"
#include "kernels/cpu/vector/vector.h"

/* A tile of 6 rows by 2 vectors, with a row of B and a value of A, fills 15 of 16 registers. */
enum {
    TILE_ROWS = 6,
    DOT_ROWS = 8
};
#define PANEL (2 * LANES)

static void pack(void *panels, const void *b, size_t n_stride, size_t k_stride, size_t n,
                 size_t k) {
    real *to = panels;
    for (size_t first = 0; first < n; first += PANEL, to += k * PANEL) {
        const real *from = (const real *)b + first * n_stride;
        const size_t width = n - first < PANEL ? n - first : PANEL;
        if (width < PANEL) {
            memset(to, 0, k * PANEL * sizeof(real));
        }
        if (n_stride == 1 && width == PANEL) {
            for (size_t i = 0; i < k; i++) {
                memcpy(to + i * PANEL, from + i * k_stride, PANEL * sizeof(real));
            }
            continue;
        }
        for (size_t j = 0; j < width; j++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < k; i++) {
                to[i * PANEL + j] = from[j * n_stride + i * k_stride];
            }
        }
    }
}

/* Every output is one chain of multiply-adds in the order of k, whatever the tile's height. */
ALWAYS_INLINE void multiply_tile(real *c, size_t c_stride, const real *a, size_t a_stride,
                                 const real *panel, size_t rows, size_t width, size_t k,
                                 real scale) {
    vector sums[TILE_ROWS][2] = {0};
#pragma GCC unroll 2
    for (size_t i = 0; i < k; i++) {
        const vector left = load(panel + i * PANEL, LANES);
        const vector right = load(panel + i * PANEL + LANES, LANES);
#pragma GCC unroll 6
        for (size_t row = 0; row < rows; row++) {
            const vector factor = splat(a[row * a_stride + i]);
            sums[row][0] += factor * left;
            sums[row][1] += factor * right;
        }
    }
    real ragged[TILE_ROWS * PANEL];
    real *to = width >= PANEL ? c : ragged;
    const size_t to_stride = width >= PANEL ? c_stride : PANEL;
#pragma GCC unroll 6
    for (size_t row = 0; row < rows; row++) {
        store(to + row * to_stride, sums[row][0] * scale, LANES);
        store(to + row * to_stride + LANES, sums[row][1] * scale, LANES);
    }
    for (size_t row = 0; width < PANEL && row < rows; row++) {
        memcpy(c + row * c_stride, ragged + row * PANEL, width * sizeof(real));
    }
}

static void multiply(void *c, size_t c_stride, const void *a, size_t a_stride, const void *panels,
                     size_t m, size_t n, size_t k, float scale) {
    for (size_t column = 0; column < n; column += PANEL) {
        const real *panel = (const real *)panels + column * k;
        for (size_t row = 0; row < m;) {
            real *to = (real *)c + row * c_stride + column;
            const real *from = (const real *)a + row * a_stride;
            if (m - row >= TILE_ROWS) {
                multiply_tile(to, c_stride, from, a_stride, panel, TILE_ROWS, n - column, k, scale);
                row += TILE_ROWS;
            } else if (m - row >= 4) {
                multiply_tile(to, c_stride, from, a_stride, panel, 4, n - column, k, scale);
                row += 4;
            } else {
                multiply_tile(to, c_stride, from, a_stride, panel, 1, n - column, k, scale);
                row += 1;
            }
        }
    }
}

/* Each of x's vectors is loaded once for all the rows, whose chains hide each other's latency. */
ALWAYS_INLINE void dot_rows(double *to, const real *x, const real *y, size_t rows, size_t n) {
    vector sums[DOT_ROWS] = {0};
    for (size_t i = 0; i < n; i += LANES) {
        const vector value = load(x + i, n - i);
#pragma GCC unroll 8
        for (size_t row = 0; row < rows; row++) {
            sums[row] += value * load(y + row * n + i, n - i);
        }
    }
#pragma GCC unroll 8
    for (size_t row = 0; row < rows; row++) {
        to[row] = add_lanes(sums[row]);
    }
}

__attribute__((nonnull)) static void dots(double *to, const void *x, const void *y, size_t rows,
                                          size_t n) {
    for (size_t row = 0; row < rows;) {
        const real *from = (const real *)y + row * n;
        if (rows - row >= DOT_ROWS) {
            dot_rows(to + row, x, from, DOT_ROWS, n);
            row += DOT_ROWS;
        } else if (rows - row >= 4) {
            dot_rows(to + row, x, from, 4, n);
            row += 4;
        } else {
            to[row++] = add_lanes(sum_lanes(x, from, 0, n).sum);
        }
    }
}

__attribute__((nonnull)) static fl_row_sums dot_and_energy(const void *x, const void *y, size_t n) {
    const lane_sums sums = sum_lanes(x, y, 0, n);
    return (fl_row_sums){add_lanes(sums.sum), add_lanes(sums.energy)};
}

static fl_row_sums sum_and_energy(const void *x, size_t n) {
    const lane_sums sums = sum_lanes(x, NULL, 0, n);
    return (fl_row_sums){add_lanes(sums.sum), add_lanes(sums.energy)};
}

static void sum_tiles(fl_row_sums *to, const void *x, size_t n, size_t tiles, size_t width) {
    for (size_t tile = 0; tile < tiles; tile++) {
        const size_t first = tile * width < n ? tile * width : n;
        const size_t count = n - first < width ? n - first : width;
        const real *values = (const real *)x + first;
        if (count > 8 * LANES || count % LANES != 0) {
            to[tile] = sum_and_energy(values, count);
            continue;
        }
        lane_sums sums = {0};
        for (size_t i = 0; i < count; i += LANES) {
            const vector value = load(values + i, LANES);
            sums.sum += value;
            sums.energy += value * value;
        }
        to[tile] = (fl_row_sums){add_lanes(sums.sum), add_lanes(sums.energy)};
    }
}

const fl_algebra_kernels FL_TABLE = {
    .size = sizeof(real),
    .panel = PANEL,
    .pack = pack,
    .multiply = multiply,
    .dots = dots,
    .dot_and_energy = dot_and_energy,
    .sum_and_energy = sum_and_energy,
    .sum_tiles = sum_tiles,
};
