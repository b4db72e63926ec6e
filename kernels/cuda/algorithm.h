/* One cuBLASLt algorithm, chosen once for Y = X W^T + b and used for every number of rows. Left to
 * itself, cuBLASLt picks a kernel by the whole shape, and a row's bits change with the batch.
 *
 * cuBLASLt is column-major, so it is given Y^T = W X^T. That is the "TN" form that int8 and fp8
 * require, and it makes the rows cuBLASLt's n, the one size that has no alignment rule. */
#pragma once

#include "kernels/cuda/state.h"

#include <cublasLt.h>

enum {
    FL_BLAS_ALIGNMENT = 16 /* bytes, of every row of X, W and Y */
};

typedef struct {
    fl_dtype dtype;
    size_t inputs;
    size_t outputs;
    size_t tuned_rows; /* a number of rows that the algorithm is known to take */
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t weights;
    cublasLtMatrixLayout_t x;
    cublasLtMatrixLayout_t y;
    size_t rows; /* what `x` and `y` describe */
    cublasLtMatmulAlgo_t choice;
} fl_algorithm;

/* Completes an algorithm that is zero but for its first three fields. `bias` is device memory of
 * Y's type that outlives it, or NULL. It must be cleared even after a failure. */
bool fl_algorithm_choose(fl_cuda *cuda, fl_algorithm *algorithm, size_t typical_rows,
                         const void *bias);
void fl_algorithm_clear(fl_algorithm *algorithm);

/* Some kernels take only certain numbers of rows: those for one vector, for example. */
bool fl_algorithm_takes(fl_cuda *cuda, fl_algorithm *algorithm, size_t rows);

bool fl_algorithm_run(fl_cuda *cuda, fl_algorithm *algorithm, void *y, const void *x,
                      const void *weights, size_t rows);
