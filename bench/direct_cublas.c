/* cublasLtMatmul with the heuristic's first choice, free to split K, and Hopper's full workspace.
 * It shares no code with the backend that it is a yardstick for. */
#include "bench/direct.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <glib.h>

const char fl_direct_library[] = "cuBLASLt";
const char fl_direct_device[] = "cuda";

static const uint64_t workspace_bytes = 32 << 20;

typedef struct {
    cublasLtMatrixLayout_t layout;
    void *data;
    size_t bytes;
} matrix;

struct fl_direct {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatmulHeuristicResult_t best;
    matrix weights;
    matrix x;
    matrix y;
    void *workspace;
    uint64_t one; /* the bits of alpha, in the scale type */
};

static bool cuda_succeeded(cudaError_t status, fl_error *error) {
    return status == cudaSuccess ||
           fl_fail(error, FL_CANNOT_RUN, "CUDA: %s", cudaGetErrorString(status));
}

static bool blas_succeeded(cublasStatus_t status, fl_error *error) {
    return status == CUBLAS_STATUS_SUCCESS ||
           fl_fail(error, FL_CANNOT_RUN, "cuBLASLt: %s", cublasLtGetStatusString(status));
}

static cudaDataType_t type_of(fl_dtype dtype) {
    static const cudaDataType_t types[FL_DTYPE_COUNT] = {
        [FL_FP64] = CUDA_R_64F, [FL_FP32] = CUDA_R_32F,  [FL_TF32] = CUDA_R_32F,
        [FL_FP16] = CUDA_R_16F, [FL_BF16] = CUDA_R_16BF, [FL_FP8] = CUDA_R_8F_E4M3,
        [FL_INT8] = CUDA_R_8I,  [FL_INT32] = CUDA_R_32I};
    return types[dtype];
}

static bool copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                 fl_error *error) {
    return cuda_succeeded(cudaMemcpyAsync(to, from, bytes, kind, NULL), error) &&
           cuda_succeeded(cudaStreamSynchronize(NULL), error);
}

/* Row-major, which cuBLASLt sees as its transpose. `host` may be NULL. */
static bool create(matrix *made, fl_dtype dtype, size_t rows, size_t columns, const void *host,
                   fl_error *error) {
    made->bytes = rows * columns * fl_dtype_size(dtype);
    return blas_succeeded(cublasLtMatrixLayoutCreate(&made->layout, type_of(dtype), columns, rows,
                                                     (int64_t)columns),
                          error) &&
           cuda_succeeded(cudaMalloc(&made->data, made->bytes), error) &&
           (!host || copy(made->data, host, made->bytes, cudaMemcpyHostToDevice, error));
}

static bool describe(fl_direct *direct, fl_dtype dtype, fl_error *error) {
    const fl_dtype scale = dtype == FL_FP64 ? FL_FP64 : dtype == FL_INT8 ? FL_INT32 : FL_FP32;
    const cublasComputeType_t compute = dtype == FL_FP64   ? CUBLAS_COMPUTE_64F
                                        : dtype == FL_INT8 ? CUBLAS_COMPUTE_32I
                                        : dtype == FL_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                           : CUBLAS_COMPUTE_32F;
    const int32_t transposed = CUBLAS_OP_T;
    direct->one = fl_dtype_encode(scale, 1);
    return blas_succeeded(cublasLtMatmulDescCreate(&direct->operation, compute, type_of(scale)),
                          error) &&
           blas_succeeded(cublasLtMatmulDescSetAttribute(direct->operation,
                                                         CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                                         sizeof transposed),
                          error);
}

static bool choose(fl_direct *direct, fl_error *error) {
    cublasLtMatmulPreference_t preference = NULL;
    int count = 0;
    const bool chosen =
        blas_succeeded(cublasLtMatmulPreferenceCreate(&preference), error) &&
        blas_succeeded(cublasLtMatmulPreferenceSetAttribute(
                           preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes,
                           sizeof workspace_bytes),
                       error) &&
        blas_succeeded(cublasLtMatmulAlgoGetHeuristic(direct->handle, direct->operation,
                                                      direct->weights.layout, direct->x.layout,
                                                      direct->y.layout, direct->y.layout,
                                                      preference, 1, &direct->best, &count),
                       error) &&
        (count == 1 || blas_succeeded(CUBLAS_STATUS_NOT_SUPPORTED, error));
    g_clear_pointer(&preference, cublasLtMatmulPreferenceDestroy);
    return chosen;
}

fl_direct *fl_direct_open(const fl_linear_spec *spec, const void *x, fl_error *error) {
    const fl_dtype dtype = spec->dtype;
    fl_direct *direct = g_new0(fl_direct, 1);
    if (!blas_succeeded(cublasLtCreate(&direct->handle), error) ||
        !cuda_succeeded(cudaMalloc(&direct->workspace, workspace_bytes), error) ||
        !create(&direct->weights, dtype, spec->outputs, spec->inputs, spec->weights, error) ||
        !create(&direct->x, dtype, spec->typical_rows, spec->inputs, x, error) ||
        !create(&direct->y, fl_dtype_of_product(dtype), spec->typical_rows, spec->outputs, NULL,
                error) ||
        !describe(direct, dtype, error) || !choose(direct, error)) {
        fl_direct_close(direct);
        return NULL;
    }
    return direct;
}

void fl_direct_close(fl_direct *direct) {
    matrix *matrices[] = {&direct->weights, &direct->x, &direct->y};
    for (size_t i = 0; i < G_N_ELEMENTS(matrices); i++) {
        g_clear_pointer(&matrices[i]->layout, cublasLtMatrixLayoutDestroy);
        cudaFree(matrices[i]->data);
    }
    cudaFree(direct->workspace);
    g_clear_pointer(&direct->operation, cublasLtMatmulDescDestroy);
    g_clear_pointer(&direct->handle, cublasLtDestroy);
    g_free(direct);
}

bool fl_direct_run(fl_direct *direct, size_t calls, fl_error *error) {
    const uint64_t zero = 0;
    for (size_t call = 0; call < calls; call++) {
        const cublasStatus_t status =
            cublasLtMatmul(direct->handle, direct->operation, &direct->one, direct->weights.data,
                           direct->weights.layout, direct->x.data, direct->x.layout, &zero,
                           direct->y.data, direct->y.layout, direct->y.data, direct->y.layout,
                           &direct->best.algo, direct->workspace, workspace_bytes, NULL);
        if (!blas_succeeded(status, error)) {
            return false;
        }
    }
    return cuda_succeeded(cudaStreamSynchronize(NULL), error);
}

bool fl_direct_read(fl_direct *direct, void *y, fl_error *error) {
    return copy(y, direct->y.data, direct->y.bytes, cudaMemcpyDeviceToHost, error);
}
