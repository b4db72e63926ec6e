#include "kernels/cuda/algorithm.h"

#include <glib.h>

enum {
    CANDIDATES = 16,
    PLENTIFUL_ROWS = 4096 /* enough to fill a GPU, so that no heuristic wants to split K */
};

static const struct {
    cudaDataType_t storage;
    cublasComputeType_t compute;
    cudaDataType_t scale;
} types[FL_DTYPE_COUNT] = {
    [FL_FP64] = {CUDA_R_64F, CUBLAS_COMPUTE_64F, CUDA_R_64F},
    [FL_FP32] = {CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F},
    [FL_TF32] = {CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F},
    [FL_FP16] = {CUDA_R_16F, CUBLAS_COMPUTE_32F, CUDA_R_32F},
    [FL_BF16] = {CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F},
    [FL_FP8] = {CUDA_R_8F_E4M3, CUBLAS_COMPUTE_32F, CUDA_R_32F},
    [FL_INT8] = {CUDA_R_8I, CUBLAS_COMPUTE_32I, CUDA_R_32I},
    [FL_INT32] = {.storage = CUDA_R_32I},
};

/* cuBLASLt gives a status of its own for a crash of earlier work, so the runtime is asked first. */
bool fl_cuda_check_blas(fl_cuda *cuda, unsigned status, const char *action) {
    if (status == CUBLAS_STATUS_SUCCESS) {
        return true;
    }
    fl_cuda_check(cuda, cudaStreamSynchronize(cuda->stream), "finish its work");
    cudaGetLastError();
    return fl_cuda_fail(cuda, action, cublasLtGetStatusString((cublasStatus_t)status));
}

static bool described(fl_cuda *cuda, cublasStatus_t status) {
    return fl_cuda_check_blas(cuda, status, "describe a product to cuBLASLt");
}

static bool describe_matrix(fl_cuda *cuda, cublasLtMatrixLayout_t *layout, fl_dtype dtype,
                            size_t rows, size_t columns) {
    g_clear_pointer(layout, cublasLtMatrixLayoutDestroy);
    return described(cuda, cublasLtMatrixLayoutCreate(layout, types[dtype].storage, columns, rows,
                                                      (int64_t)columns));
}

static bool describe_rows(fl_cuda *cuda, fl_algorithm *algorithm, size_t rows) {
    if (algorithm->rows == rows) {
        return true;
    }
    const bool made =
        describe_matrix(cuda, &algorithm->x, algorithm->dtype, rows, algorithm->inputs) &&
        describe_matrix(cuda, &algorithm->y, fl_dtype_of_product(algorithm->dtype), rows,
                        algorithm->outputs);
    algorithm->rows = made ? rows : 0;
    return made;
}

static bool set(fl_cuda *cuda, fl_algorithm *algorithm, cublasLtMatmulDescAttributes_t attribute,
                const void *value, size_t size) {
    return described(cuda,
                     cublasLtMatmulDescSetAttribute(algorithm->operation, attribute, value, size));
}

/* fp8 keeps its defaults: scales of 1, and no fast accumulation. */
static bool describe_operation(fl_cuda *cuda, fl_algorithm *algorithm, const void *bias) {
    const fl_dtype dtype = algorithm->dtype;
    const int32_t transposed = CUBLAS_OP_T;
    const uint32_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    return described(cuda, cublasLtMatmulDescCreate(&algorithm->operation, types[dtype].compute,
                                                    types[dtype].scale)) &&
           set(cuda, algorithm, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed) &&
           (!bias ||
            (set(cuda, algorithm, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue) &&
             set(cuda, algorithm, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias)));
}

static bool state_preferences(fl_cuda *cuda, cublasLtMatmulPreference_t preference) {
    const uint64_t workspace = FL_WORKSPACE_BYTES;
    const uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_NONE;
    const uint32_t alignment = FL_BLAS_ALIGNMENT;
    const struct {
        cublasLtMatmulPreferenceAttributes_t attribute;
        const void *value;
        size_t size;
    } settings[] = {
        {CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace, sizeof workspace},
        {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reductions, sizeof reductions},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, &alignment, sizeof alignment},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, &alignment, sizeof alignment},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, &alignment, sizeof alignment},
    };
    bool stated = true;
    for (size_t i = 0; stated && i < G_N_ELEMENTS(settings); i++) {
        stated = described(
            cuda, cublasLtMatmulPreferenceSetAttribute(preference, settings[i].attribute,
                                                       settings[i].value, settings[i].size));
    }
    return stated;
}

/* Kernels that share K among blocks divide it by the shape and by a tile's place. */
static bool sums_in_one_sequence(const cublasLtMatmulAlgo_t *choice) {
    int32_t splits = 0;
    uint32_t reduction = 0;
    size_t written = 0;
    return cublasLtMatmulAlgoConfigGetAttribute(choice, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, &splits,
                                                sizeof splits, &written) == CUBLAS_STATUS_SUCCESS &&
           cublasLtMatmulAlgoConfigGetAttribute(choice, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME,
                                                &reduction, sizeof reduction,
                                                &written) == CUBLAS_STATUS_SUCCESS &&
           (splits == 0 || splits == 1) && reduction == CUBLASLT_REDUCTION_SCHEME_NONE;
}

static bool choose_for(fl_cuda *cuda, fl_algorithm *algorithm,
                       cublasLtMatmulPreference_t preference, size_t rows) {
    cublasLtMatmulHeuristicResult_t results[CANDIDATES] = {0};
    int count = 0;
    if (!describe_rows(cuda, algorithm, rows)) {
        return false;
    }
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        cuda->blas, algorithm->operation, algorithm->weights, algorithm->x, algorithm->y,
        algorithm->y, preference, CANDIDATES, results, &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED ||
        !fl_cuda_check_blas(cuda, status, "choose an algorithm")) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (results[i].state == CUBLAS_STATUS_SUCCESS && sums_in_one_sequence(&results[i].algo)) {
            algorithm->choice = results[i].algo;
            algorithm->tuned_rows = rows;
            return true;
        }
    }
    return false;
}

bool fl_algorithm_choose(fl_cuda *cuda, fl_algorithm *algorithm, size_t typical_rows,
                         const void *bias) {
    cublasLtMatmulPreference_t preference = NULL;
    const bool chosen = describe_operation(cuda, algorithm, bias) &&
                        describe_matrix(cuda, &algorithm->weights, algorithm->dtype,
                                        algorithm->outputs, algorithm->inputs) &&
                        described(cuda, cublasLtMatmulPreferenceCreate(&preference)) &&
                        state_preferences(cuda, preference) &&
                        (choose_for(cuda, algorithm, preference, MAX(typical_rows, 1)) ||
                         choose_for(cuda, algorithm, preference, PLENTIFUL_ROWS));
    g_clear_pointer(&preference, cublasLtMatmulPreferenceDestroy);
    if (!chosen) {
        g_autofree char *action =
            g_strdup_printf("prepare a %zux%zux%zu product in %s", typical_rows, algorithm->inputs,
                            algorithm->outputs, fl_dtype_name(algorithm->dtype));
        return fl_cuda_fail(cuda, action, "cuBLASLt has no algorithm that leaves K whole");
    }
    return true;
}

void fl_algorithm_clear(fl_algorithm *algorithm) {
    g_clear_pointer(&algorithm->operation, cublasLtMatmulDescDestroy);
    g_clear_pointer(&algorithm->weights, cublasLtMatrixLayoutDestroy);
    g_clear_pointer(&algorithm->x, cublasLtMatrixLayoutDestroy);
    g_clear_pointer(&algorithm->y, cublasLtMatrixLayoutDestroy);
}

bool fl_algorithm_takes(fl_cuda *cuda, fl_algorithm *algorithm, size_t rows) {
    if (rows == algorithm->tuned_rows) {
        return true;
    }
    cublasLtMatmulHeuristicResult_t result = {0};
    return describe_rows(cuda, algorithm, rows) &&
           cublasLtMatmulAlgoCheck(cuda->blas, algorithm->operation, algorithm->weights,
                                   algorithm->x, algorithm->y, algorithm->y, &algorithm->choice,
                                   &result) == CUBLAS_STATUS_SUCCESS &&
           result.workspaceSize <= FL_WORKSPACE_BYTES;
}

bool fl_algorithm_run(fl_cuda *cuda, fl_algorithm *algorithm, void *y, const void *x,
                      const void *weights, size_t rows) {
    /* alpha and beta are of the scale type; zero has the same bits in all three. */
    const cudaDataType_t scale = types[algorithm->dtype].scale;
    const double one_double = 1;
    const float one_float = 1;
    const int32_t one_integer = 1;
    const void *one = scale == CUDA_R_64F   ? (const void *)&one_double
                      : scale == CUDA_R_32F ? (const void *)&one_float
                                            : (const void *)&one_integer;
    const double zero = 0;
    return describe_rows(cuda, algorithm, rows) &&
           fl_cuda_check_blas(cuda,
                              cublasLtMatmul(cuda->blas, algorithm->operation, one, weights,
                                             algorithm->weights, x, algorithm->x, &zero, y,
                                             algorithm->y, y, algorithm->y, &algorithm->choice,
                                             cuda->workspace, FL_WORKSPACE_BYTES, cuda->stream),
                              "run a linear layer");
}
