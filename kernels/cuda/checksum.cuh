/* The steps of a row's checksum, shared by the fused pass and the sweep that only takes sums.
 * `S` is the type that sums accumulate in; `totals` holds a sum, then a sum of squares. */
#pragma once

#include "kernels/cuda/team.cuh"

/* What a tile is held to. Kernels load the first tile's early, beside the row, to hide the wait. */
typedef struct {
    double expected;
    double input_energy;
} fl_expectation;

FL_INLINE fl_expectation fl_load_expectation(const fl_checksum &sums, size_t row) {
    return {sums.expected[row * sums.tiles], sums.input_energy[row]};
}

FL_INLINE double fl_finished_sum(const fl_checksum &sums, double sum) {
    return sums.precision == FL_FP16 ? (double)__half2float(__double2half(sum)) : sum;
}

typedef struct {
    unsigned first;
    unsigned end;
} fl_tile;

FL_INLINE fl_tile fl_tile_at(const fl_checksum &sums, unsigned tile, unsigned columns) {
    return {(unsigned)fl_least(tile * sums.tile_columns, columns),
            (unsigned)fl_least((tile + 1) * sums.tile_columns, columns)};
}

/* Adds those values of the chunk at `column` that lie in the tile. */
template <typename S>
FL_INLINE void fl_add_observed(S *totals, const S *values, unsigned column, fl_tile tile) {
    if (column >= tile.first && column + FL_CHUNK <= tile.end) {
#pragma unroll
        for (unsigned i = 0; i < FL_CHUNK; i++) {
            totals[0] += values[i];
            totals[1] = fma(values[i], values[i], totals[1]);
        }
    } else if (column + FL_CHUNK > tile.first && column < tile.end) {
#pragma unroll
        for (unsigned i = 0; i < FL_CHUNK; i++) {
            const S value = column + i >= tile.first && column + i < tile.end ? values[i] : 0;
            totals[0] += value;
            totals[1] = fma(value, value, totals[1]);
        }
    }
}

/* Called by the whole team, for each tile in order. */
template <typename S>
FL_INLINE void fl_judge_tile(const fl_checksum &sums, size_t row, unsigned tile,
                             fl_expectation first, S (&totals)[2]) {
    fl_team_reduce(FL_SUM, totals);
    if (threadIdx.x != 0) {
        return;
    }
    const size_t index = row * sums.tiles + tile;
    const fl_discrepancy discrepancy = fl_checksum_discrepancy(
        &sums.threshold, fl_finished_sum(sums, totals[0]),
        tile == 0 ? first.expected : sums.expected[index], totals[1], first.input_energy);
    const bool alarm = fl_checksum_alarm(&sums.threshold, discrepancy);
    if (tile == 0 || alarm) {
        sums.alarms[row] = alarm;
    }
    if (alarm) {
        *sums.alarmed = 1;
    }
    if (sums.trace) {
        sums.trace[index] = discrepancy;
    }
}

template <typename S> FL_INLINE S fl_add_products(S total, const S *left, const S *right) {
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        total = fma(left[i], right[i], total);
    }
    return total;
}

/* The energy is the row's, so only the first tile takes it. */
template <typename S>
FL_INLINE void fl_add_expected(S *totals, const S *values, const S *weights, unsigned tile) {
    totals[0] = fl_add_products(totals[0], values, weights);
    if (tile == 0) {
        totals[1] = fl_add_products(totals[1], values, values);
    }
}

/* Called by the whole team. */
template <typename S>
FL_INLINE void fl_store_expected(const fl_checksum &sums, size_t row, unsigned tile, S (&totals)[2],
                                 double scale = 1, double energy_scale = 1) {
    const double bias = sums.bias_sums ? sums.bias_sums[tile] : 0;
    fl_team_reduce(FL_SUM, totals);
    if (threadIdx.x == 0) {
        sums.expected[row * sums.tiles + tile] = fl_finished_sum(sums, scale * totals[0] + bias);
    }
    if (threadIdx.x == 0 && tile == 0) {
        sums.input_energy[row] = energy_scale * totals[1];
    }
}
