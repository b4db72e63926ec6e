/* cuBLASLt's TN product on the CPU. It refuses what the manual's tables for cublasLtMatmul forbid.
 * Like the real one it has several algorithms, which sum in different orders, and its heuristic
 * ranks them by shape: a caller that does not pin one gets bits that depend on n. */
#include "tests/kernels/standin/product.h"

#include <algorithm>
#include <cstring>

using namespace standin;

struct cublasLtContext {};

namespace {

struct preference {
    uint64_t workspace = 0;
    uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
    uint32_t alignments[4] = {256, 256, 256, 256}; /* of A, B, C and D */
};

static_assert(sizeof(algorithm) <= sizeof(cublasLtMatmulAlgo_t));

/* Best first. */
constexpr algorithm ALGORITHMS[] = {
    {2, CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE, 64, 0, {}},
    {-1, CUBLASLT_REDUCTION_SCHEME_NONE, SIZE_MAX, 0, {}},
    {1, CUBLASLT_REDUCTION_SCHEME_NONE, 2, 1, {}},
    {1, CUBLASLT_REDUCTION_SCHEME_NONE, SIZE_MAX, 0, {}},
};

constexpr type_rule TYPE_RULES[] = {
    {FL_FP64, CUDA_R_64F, CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, 1},
    {FL_FP32, CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, 1},
    {FL_TF32, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, CUDA_R_32F, 1},
    {FL_FP16, CUDA_R_16F, CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, 1},
    {FL_BF16, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, 1},
    {FL_INT8, CUDA_R_8I, CUBLAS_COMPUTE_32I, CUDA_R_32I, CUDA_R_32I, 4},
    {FL_FP8, CUDA_R_8F_E4M3, CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, 16},
};

cublasStatus_t pose(problem *posed, cublasLtMatmulDesc_t what, cublasLtMatrixLayout_t a,
                    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d) {
    problem &p = *posed;
    p = {*(operation *)what, *(layout *)a, *(layout *)b, *(layout *)d, nullptr};
    for (const type_rule &rule : TYPE_RULES) {
        if (rule.input == p.a.type && rule.input == p.b.type && rule.output == p.d.type &&
            rule.compute == p.what.compute && rule.scale == p.what.scale) {
            p.rule = &rule;
        }
    }
    if (!p.rule || c != d || p.what.transpose_a != CUBLAS_OP_T) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    const bool biased = p.what.epilogue == CUBLASLT_EPILOGUE_BIAS;
    if (p.a.rows != p.b.rows || p.a.columns != p.d.rows || p.b.columns != p.d.columns ||
        (biased && !p.what.bias)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    const size_t sizes = p.a.rows | p.d.rows | p.a.stride | p.b.stride | p.d.stride;
    const bool allowed_epilogue =
        p.what.epilogue == CUBLASLT_EPILOGUE_DEFAULT || (biased && p.rule->dtype != FL_INT8);
    return sizes % p.rule->multiple == 0 && allowed_epilogue ? CUBLAS_STATUS_SUCCESS
                                                             : CUBLAS_STATUS_NOT_SUPPORTED;
}

double scalar(cudaDataType type, const void *value) {
    return fl_value_at(type == CUDA_R_64F   ? FL_FP64
                       : type == CUDA_R_32F ? FL_FP32
                                            : FL_INT32,
                       value, 0);
}

bool usable(const void *matrix, const layout &shape, fl_dtype dtype, size_t alignment) {
    const size_t size = fl_dtype_size(dtype);
    return ((uintptr_t)matrix % alignment == 0) &&
           shape.stride * size % std::min<size_t>(alignment, 16) == 0 &&
           is_device_memory(matrix, ((shape.columns - 1) * shape.stride + shape.rows) * size);
}

template <typename T> cublasStatus_t assign(T *to, const void *from, size_t bytes) {
    if (bytes != sizeof *to) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    memcpy(to, from, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

template <typename Handle, typename T> cublasStatus_t create(Handle *handle, T value) {
    *handle = (Handle) new T(value);
    return CUBLAS_STATUS_SUCCESS;
}

template <typename T> cublasStatus_t destroy(T *object) {
    delete object;
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

size_t cublasLtGetVersion() {
    return 0;
}

const char *cublasLtGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_NOT_SUPPORTED ? "not supported" : "invalid value";
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle) {
    return create(lightHandle, cublasLtContext{});
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
    return destroy(lightHandle);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *matLayout, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t ld) {
    if (rows == 0 || cols == 0 || ld < (int64_t)rows) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    return create(matLayout, layout{type, rows, cols, (size_t)ld});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t matLayout) {
    return destroy((layout *)matLayout);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *matmulDesc,
                                        cublasComputeType_t computeType, cudaDataType_t scaleType) {
    return create(matmulDesc, operation{computeType, scaleType, CUBLAS_OP_N,
                                        CUBLASLT_EPILOGUE_DEFAULT, nullptr});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmulDesc) {
    return destroy((operation *)matmulDesc);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void *buf,
                                              size_t sizeInBytes) {
    auto *what = (operation *)matmulDesc;
    switch (attr) {
    case CUBLASLT_MATMUL_DESC_TRANSA:
        return assign(&what->transpose_a, buf, sizeInBytes);
    case CUBLASLT_MATMUL_DESC_EPILOGUE:
        return assign(&what->epilogue, buf, sizeInBytes);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER:
        return assign(&what->bias, buf, sizeInBytes);
    default:
        violation("this attribute of a product is not modelled");
    }
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *pref) {
    return create(pref, preference{});
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t pref) {
    return destroy((preference *)pref);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr,
                                                    const void *buf, size_t sizeInBytes) {
    auto *wishes = (preference *)pref;
    switch (attr) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
        return assign(&wishes->workspace, buf, sizeInBytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
        return assign(&wishes->reductions, buf, sizeInBytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES:
        return assign(&wishes->alignments[attr - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES], buf,
                      sizeInBytes);
    default:
        violation("this preference is not modelled");
    }
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount) {
    problem p;
    const cublasStatus_t status = pose(&p, operationDesc, Adesc, Bdesc, Cdesc, Ddesc);
    const auto *wishes = (struct preference *)preference;
    *returnAlgoCount = 0;
    for (algorithm how : ALGORITHMS) {
        if (status == CUBLAS_STATUS_SUCCESS && *returnAlgoCount < requestedAlgoCount &&
            p.d.columns <= how.largest_n && (how.reduction & ~wishes->reductions) == 0) {
            std::copy_n(wishes->alignments, 4, how.alignments);
            cublasLtMatmulHeuristicResult_t &result = heuristicResultsArray[(*returnAlgoCount)++];
            result = {};
            memcpy(&result.algo, &how, sizeof how);
        }
    }
    return status;
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t *algo,
                                                    cublasLtMatmulAlgoConfigAttributes_t attr,
                                                    void *buf, size_t sizeInBytes,
                                                    size_t *sizeWritten) {
    const auto *how = (const algorithm *)algo;
    *sizeWritten = sizeInBytes;
    switch (attr) {
    case CUBLASLT_ALGO_CONFIG_SPLITK_NUM:
        return assign((int32_t *)buf, &how->splits, sizeInBytes);
    case CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME:
        return assign((uint32_t *)buf, &how->reduction, sizeInBytes);
    default:
        violation("this attribute of an algorithm is not modelled");
    }
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t, cublasLtMatmulDesc_t operationDesc,
                                       cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                       cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                       const cublasLtMatmulAlgo_t *algo,
                                       cublasLtMatmulHeuristicResult_t *result) {
    problem p;
    const cublasStatus_t status = pose(&p, operationDesc, Adesc, Bdesc, Cdesc, Ddesc);
    result->workspaceSize = 0;
    return p.d.columns > ((const algorithm *)algo)->largest_n ? CUBLAS_STATUS_NOT_SUPPORTED
                                                              : status;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t computeDesc, const void *alpha,
                              const void *A, cublasLtMatrixLayout_t Adesc, const void *B,
                              cublasLtMatrixLayout_t Bdesc, const void *beta, const void *C,
                              cublasLtMatrixLayout_t Cdesc, void *D, cublasLtMatrixLayout_t Ddesc,
                              const cublasLtMatmulAlgo_t *algo, void *workspace,
                              size_t workspaceSizeInBytes, cudaStream_t) {
    problem p;
    const cublasStatus_t status = pose(&p, computeDesc, Adesc, Bdesc, Cdesc, Ddesc);
    if (status != CUBLAS_STATUS_SUCCESS) {
        return status;
    }
    if (!algo || C != D || scalar(p.what.scale, alpha) != 1 || scalar(p.what.scale, beta) != 0) {
        violation("only D = A^T B + bias, with a named algorithm, is modelled");
    }
    const algorithm how = *(const algorithm *)algo;
    const fl_dtype input = p.rule->dtype;
    const fl_dtype output = fl_dtype_of_product(input);
    if (p.d.columns > how.largest_n) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    if (!usable(A, p.a, input, how.alignments[0]) || !usable(B, p.b, input, how.alignments[1]) ||
        !usable(D, p.d, output, std::max(how.alignments[2], how.alignments[3])) ||
        (p.what.bias && !is_device_memory(p.what.bias, p.d.rows * fl_dtype_size(output))) ||
        (uintptr_t)workspace % 256 != 0 ||
        (workspaceSizeInBytes > 0 && !is_device_memory(workspace, workspaceSizeInBytes))) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    enqueue([=] { multiply(p, how, A, B, D); });
    return CUBLAS_STATUS_SUCCESS;
}
