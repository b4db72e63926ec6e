/* What the stand-in's parts offer one another. It returns CUDA's own error where CUDA would, and
 * aborts on a mistake that a GPU would let pass or would punish only sometimes. */
#pragma once

#include <cuda_runtime_api.h>
#include <functional>

extern "C" {
#include "base/dtype.h"
}

namespace standin {

/* runtime.cpp */

[[noreturn]] void violation(const char *what);

/* Keeps `status` for cudaGetLastError, and returns it. */
cudaError_t report(cudaError_t status);

/* FAULTLINE_STANDIN_DEVICES is the number of devices, which share one memory. The last has the
 * defect that FAULTLINE_STANDIN_DEFECT names: "bad-sm" or "illegal-address". */
bool has_defect(const char *name);

/* The one that the running block is on. Their numbers have gaps, as a GPU's may. */
constexpr int32_t MULTIPROCESSORS[] = {0, 2, 7};
int32_t multiprocessor();

/* stream.cpp: work is queued, and runs only when the host waits for it. */

void enqueue(std::function<void()> work);
void drain();

/* memory.cpp */

constexpr size_t MEMORY_BYTES = size_t{2} << 30;

/* What it admits to having free, so that code which sizes its work by that stays quick. */
constexpr size_t FREE_BYTES = size_t{4} << 20;

/* Whether the bytes lie within one allocation. */
bool is_device_memory(const void *start, size_t bytes);

/* Whether this thread can touch device memory. Without protection keys, only some calls hide it. */
void expose_device_memory(bool exposed);

/* Aborts if a kernel's argument holds the address of host memory. */
void reject_host_pointers(const void *argument, size_t bytes);

/* ranges.cpp */

void require_closed_ranges();

/* product.cpp */

/* The value of every bit pattern of fp16 or bf16. */
const float *values_of(fl_dtype dtype);

/* threads.cpp */

struct thread_position {
    uint3 thread;
    uint3 block;
    dim3 block_size;
    dim3 grid_size;
};

extern thread_position position;

void enqueue_kernel(dim3 grid, dim3 block, std::function<void()> body);
void wait_for_block();

/* One lane's part in an operation of its whole warp. */
constexpr unsigned WARP = 32;
using warp_operation = void (*)(void *const parts[WARP]);

/* Waits for every lane that has not returned, then calls `operation` once with their parts, and
 * with NULL for the other lanes. */
void join_warp(warp_operation operation, void *part);

/* warp.cpp */

uint64_t shuffle(unsigned mask, uint64_t bits, unsigned distance);

/* PTX's mma.m16n8k16, on this lane's registers. */
void multiply_tile(fl_dtype dtype, float *c, const uint32_t *a, const uint32_t *b);

} // namespace standin
