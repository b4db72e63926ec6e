/* Symmetric matrices from Matrix Market files, for conjugate gradients. */
#pragma once

#include <faultline.h>

typedef struct {
    int32_t row;
    int32_t column;
    double value;
} fl_entry;

/* Both triangles, by row and then column. Every row has its diagonal. */
typedef struct {
    size_t rows;
    size_t count;
    fl_entry *entries; /* from fl_temporary */
} fl_sparse;

/* Reads coordinate and array files; real, integer or pattern; symmetric, or general with symmetric
 * contents. A pattern stands for its graph's Laplacian plus the identity. The result is scaled to
 * a unit diagonal, which is Jacobi's preconditioner. `text` ends with a zero. It refuses, through
 * `setup`, a malformed file and a matrix that is plainly not positive definite. */
#ifdef __cplusplus
extern "C"
#endif
    fl_sparse
    fl_read_matrix_market(fl_setup *setup, const char *text, size_t bytes);
