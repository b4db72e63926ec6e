#include "tests/kernels/mistakes.h"

constexpr unsigned THREADS = 128;

static __global__ void exchange(unsigned *results, bool with_barrier) {
    __shared__ unsigned values[THREADS];
    values[threadIdx.x] = threadIdx.x + 1;
    if (with_barrier) {
        __syncthreads();
    }
    results[threadIdx.x] = values[THREADS - 1 - threadIdx.x];
}

int count_wrong_exchanges(bool with_barrier) {
    unsigned results[THREADS];
    void *memory = NULL;
    cudaMalloc(&memory, sizeof results);
    FL_LAUNCH(exchange, dim3(1), dim3(THREADS), NULL, (unsigned *)memory, with_barrier);
    cudaMemcpyAsync(results, memory, sizeof results, cudaMemcpyDeviceToHost, NULL);
    cudaStreamSynchronize(NULL);
    cudaFree(memory);
    int wrong = 0;
    for (unsigned i = 0; i < THREADS; i++) {
        wrong += results[i] != THREADS - i;
    }
    return wrong;
}

static __global__ void write_one(float *values, size_t index) {
    values[index] = 1;
}

void write_in_kernel(float *values, size_t index) {
    FL_LAUNCH(write_one, dim3(1), dim3(1), NULL, values, index);
    cudaStreamSynchronize(NULL);
}
