/* What nvcc gives a kernel, for a host compiler. It is included ahead of every .cu file that is
 * built against the stand-in. The stand-in serves one host thread at a time. */
#pragma once

/* These are CUDA's own names. */
// NOLINTBEGIN(bugprone-reserved-identifier)

/* Blocks run one after another, so they can share one copy. */
#define __shared__ static
#define __launch_bounds__(...)

#include "tests/kernels/standin/standin.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>
#include <string.h>
#include <tuple>
#include <utility>

/* Inlining everything only makes the host compiler slow, above all under the sanitizers. */
#undef __forceinline__
#define __forceinline__ inline

#define threadIdx (standin::position.thread)
#define blockIdx (standin::position.block)
#define blockDim (standin::position.block_size)
#define gridDim (standin::position.grid_size)

#define __syncthreads standin::wait_for_block

#define FL_LAUNCH(kernel, grid, block, stream, ...)                                                \
    standin::launch(kernel, grid, block, stream, __VA_ARGS__)

namespace standin {

template <typename T> void inspect_argument([[maybe_unused]] T argument) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&argument);
    reject_host_pointers(&argument, sizeof argument);
#endif
}

/* Arguments are copied at the launch, as on a GPU, and the kernel runs later. */
template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t,
            Arguments... arguments) {
    const std::tuple<Parameters...> copies(arguments...);
    std::apply([](auto... copy) { (inspect_argument(copy), ...); }, copies);
    enqueue_kernel(grid, block, [kernel, copies] { std::apply(kernel, copies); });
}

} // namespace standin

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int distance) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = standin::shuffle(mask, bits, (unsigned)distance);
    memcpy(&value, &bits, sizeof value);
    return value;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const uint64_t bytes = (uint64_t)high << 32 | low;
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++) {
        result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    }
    return result;
}

/* glibc declares the name for itself. */
#define __expf(value) exp2f((value)*1.44269504F)

inline unsigned __float_as_uint(float value) {
    return __builtin_bit_cast(unsigned, value);
}

inline float __uint_as_float(unsigned bits) {
    return __builtin_bit_cast(float, bits);
}

// NOLINTEND(bugprone-reserved-identifier)

/* Fibers take turns only where they wait, so these need no lock. */
inline int atomicMin(int *address, int value) {
    return std::exchange(*address, value < *address ? value : *address);
}

inline int atomicAdd(int *address, int value) {
    return std::exchange(*address, (int)((unsigned)*address + (unsigned)value));
}

inline unsigned long long atomicAdd(unsigned long long *address, unsigned long long value) {
    return std::exchange(*address, *address + value);
}

inline int32_t fl_multiprocessor() {
    return standin::multiprocessor();
}

inline void fl_mma(float *c, const uint32_t *a, const uint32_t *b, const __half *) {
    standin::multiply_tile(FL_FP16, c, a, b);
}

inline void fl_mma(float *c, const uint32_t *a, const uint32_t *b, const __nv_bfloat16 *) {
    standin::multiply_tile(FL_BF16, c, a, b);
}
