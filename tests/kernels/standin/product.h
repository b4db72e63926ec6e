/* A product as cuBLASLt is asked for it, column-major, and its arithmetic. */
#pragma once

#include "tests/kernels/standin/standin.h"

#include <cublasLt.h>

namespace standin {

struct layout {
    cudaDataType type;
    size_t rows;
    size_t columns;
    size_t stride;
};

struct operation {
    cublasComputeType_t compute;
    cudaDataType scale;
    int32_t transpose_a;
    uint32_t epilogue;
    const void *bias;
};

struct algorithm {
    int32_t splits; /* negative for stream-K, which no reduction mask rules out */
    uint32_t reduction;
    size_t largest_n;
    size_t first_k; /* where its sums start, which sets its rounding */
    uint32_t alignments[4];
};

struct type_rule {
    fl_dtype dtype;
    cudaDataType input;
    cublasComputeType_t compute;
    cudaDataType scale;
    cudaDataType output;
    size_t multiple; /* in bytes, of m, k and the leading dimensions */
};

struct problem {
    operation what;
    layout a; /* k by m */
    layout b; /* k by n */
    layout d; /* m by n */
    const type_rule *rule;
};

/* D = A^T B + bias. */
void multiply(const problem &p, const algorithm &how, const void *a, const void *b, void *d);

} // namespace standin
