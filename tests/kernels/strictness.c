/* The stand-in is worth having only if it notices mistakes. */
#include "tests/kernels/mistakes.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>

TestSuite(standin, .init = cr_redirect_stderr);

static float *allocate(size_t count) {
    void *memory = NULL;
    cr_assert_eq(cudaMalloc(&memory, count * sizeof(float)), cudaSuccess);
    return memory;
}

Test(standin, a_barrier_orders_warps) {
    cr_expect_eq(count_wrong_exchanges(true), 0);
}

Test(standin, a_missing_barrier_gives_wrong_results) {
    cr_expect_gt(count_wrong_exchanges(false), 0);
}

Test(standin, new_memory_is_nan_and_a_download_needs_a_wait) {
    float *memory = allocate(1);
    float value = 0;
    cudaMemcpyAsync(&value, memory, sizeof value, cudaMemcpyDeviceToHost, NULL);
    cr_expect_eq(value, 0);
    cudaStreamSynchronize(NULL);
    cr_expect(isnan(value));
    cudaFree(memory);
}

Test(standin, a_host_pointer_cannot_reach_a_kernel, .signal = SIGABRT) {
    float value = 0;
    write_in_kernel(&value, 0);
}

/* AddressSanitizer reports these first, in its own way. */
#ifndef __SANITIZE_ADDRESS__

Test(standin, a_write_past_an_aligned_end_meets_a_guard_page, .signal = SIGSEGV) {
    write_in_kernel(allocate(64), 64);
}

Test(standin, a_write_past_a_ragged_end_is_found_on_release, .signal = SIGABRT) {
    float *memory = allocate(3);
    write_in_kernel(memory, 3);
    cudaFree(memory);
}

Test(standin, the_host_cannot_touch_device_memory, .signal = SIGSEGV) {
    *(volatile float *)allocate(1) = 1;
}

Test(standin, nor_can_it_after_a_kernel_has, .signal = SIGSEGV) {
    float *memory = allocate(1);
    write_in_kernel(memory, 0);
    cudaStreamSynchronize(NULL);
    *(volatile float *)memory = 1;
}

#endif

Test(standin, a_range_needs_a_name, .signal = SIGABRT) {
    nvtxRangePushA("");
}

Test(standin, a_range_cannot_be_closed_twice, .signal = SIGABRT) {
    nvtxRangePushA("once");
    nvtxRangePop();
    nvtxRangePop();
}

Test(standin, a_range_cannot_be_left_open, .signal = SIGABRT) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    nvtxRangePushA("open");
    cudaStreamDestroy(stream);
}

static cublasStatus_t check_int8_product(uint64_t k) {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t input;
    cublasLtMatrixLayout_t output;
    cublasLtMatmulPreference_t preference;
    const int32_t transposed = CUBLAS_OP_T;
    cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32I, CUDA_R_32I);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                   sizeof transposed);
    cublasLtMatrixLayoutCreate(&input, CUDA_R_8I, k, 4, (int64_t)k);
    cublasLtMatrixLayoutCreate(&output, CUDA_R_32I, 4, 4, 4);
    cublasLtMatmulPreferenceCreate(&preference);
    cublasLtMatmulHeuristicResult_t result;
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        NULL, operation, input, input, output, output, preference, 1, &result, &count);
    cublasLtMatmulPreferenceDestroy(preference);
    cublasLtMatrixLayoutDestroy(output);
    cublasLtMatrixLayoutDestroy(input);
    cublasLtMatmulDescDestroy(operation);
    return status;
}

Test(standin, int8_products_need_k_in_fours) {
    cr_expect_eq(check_int8_product(8), CUBLAS_STATUS_SUCCESS);
    cr_expect_eq(check_int8_product(7), CUBLAS_STATUS_NOT_SUPPORTED);
}
