/* Launching kernels, and the *team*: the threads that share a row. A team is part of a warp, or a
 * whole block. Its size depends on the row's width alone, so the order of every sum does too. */
#pragma once

#include "kernels/cuda/chunk.cuh"

/* A build that runs kernels elsewhere than on a GPU brings its own. */
#ifndef FL_LAUNCH
// clang-format off
#define FL_LAUNCH(kernel, grid, block, stream, ...) (kernel)<<<grid, block, 0, stream>>>(__VA_ARGS__)
// clang-format on
#endif

constexpr unsigned FL_WARP = 32;
constexpr unsigned FL_ALL_LANES = 0xffffffff;
constexpr unsigned FL_BLOCK = 128;
constexpr unsigned FL_LARGEST_TEAM = 512;
constexpr unsigned FL_THREAD_CHUNKS = 4; /* of a row, that one thread can keep in registers */

static_assert(FL_LARGEST_TEAM * FL_THREAD_CHUNKS * FL_CHUNK >= FL_MAX_PASS_COLUMNS,
              "a pass keeps its row in registers");

/* Kernels count rows, columns and blocks in 32 bits. False, and a failure, if `count` is more. */
static inline bool fl_countable(fl_cuda *cuda, size_t count) {
    return count <= INT32_MAX ||
           fl_cuda_fail(cuda, "launch a kernel", "it has over 2^31 rows, columns or blocks");
}

static inline void fl_check_launch(fl_cuda *cuda) {
    fl_cuda_check(cuda, cudaGetLastError(), "launch a kernel");
}

/* A block of teams: x runs over a team, and y over rows. */
static inline dim3 fl_team_block(size_t columns) {
    const size_t threads = fl_runs(fl_runs(columns, FL_CHUNK), FL_THREAD_CHUNKS);
    if (threads > FL_WARP) {
        return dim3((unsigned)fl_least(fl_runs(threads, FL_WARP) * FL_WARP, FL_LARGEST_TEAM));
    }
    unsigned team = 1;
    while (team < threads) {
        team *= 2;
    }
    return dim3(team, FL_BLOCK / team);
}

static inline dim3 fl_team_grid(size_t rows, dim3 block) {
    return dim3((unsigned)fl_runs(rows, block.y));
}

/* It may be past the last row. The whole team then returns, and its warp goes on without it. */
FL_INLINE unsigned fl_team_row() {
    return blockIdx.x * blockDim.y + threadIdx.y;
}

/* Where this thread's chunk number `index` starts. Neighbours hold neighbouring chunks. */
FL_INLINE unsigned fl_team_column(unsigned index) {
    return (index * blockDim.x + threadIdx.x) * FL_CHUNK;
}

typedef enum {
    FL_SUM,
    FL_LARGEST
} fl_reduction;

template <typename V> FL_INLINE V fl_combine(fl_reduction reduction, V left, V right) {
    return reduction == FL_SUM ? left + right : (left > right ? left : right);
}

/* Gives every thread of the team the reduction of each of its values. */
template <typename V, unsigned COUNT>
FL_INLINE void fl_team_reduce(fl_reduction reduction, V (&values)[COUNT]) {
#pragma unroll
    for (unsigned distance = 1; distance < FL_WARP; distance *= 2) {
        for (unsigned i = 0; i < COUNT && distance < blockDim.x; i++) {
            values[i] = fl_combine(reduction, values[i],
                                   __shfl_xor_sync(FL_ALL_LANES, values[i], (int)distance));
        }
    }
    if (blockDim.x <= FL_WARP) {
        return;
    }
    __shared__ V of_warp[FL_LARGEST_TEAM / FL_WARP][COUNT];
    for (unsigned i = 0; i < COUNT && threadIdx.x % FL_WARP == 0; i++) {
        of_warp[threadIdx.x / FL_WARP][i] = values[i];
    }
    __syncthreads();
    for (unsigned i = 0; i < COUNT; i++) {
        values[i] = of_warp[0][i];
#pragma unroll 1
        for (unsigned warp = 1; warp < blockDim.x / FL_WARP; warp++) {
            values[i] = fl_combine(reduction, values[i], of_warp[warp][i]);
        }
    }
    __syncthreads();
}
