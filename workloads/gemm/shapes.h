/* The shapes that "gemm:NAME" stands for. */
#pragma once

#include "harness/workload.h"

/* Y[m][n] = X[m][k] W^T. */
typedef struct {
    const char *layer; /* NULL for a shape that the user typed */
    size_t m;
    size_t k;
    size_t n;
    size_t repeats; /* in one pass of the model that it is from */
} fl_gemm_shape;

enum {
    FL_MOST_SHAPES = 6
};

/* `name` is what follows "gemm:": MxKxN or a named set. Returns the number of shapes, or 0. */
size_t fl_gemm_shapes(const char *name, fl_gemm_shape shapes[FL_MOST_SHAPES], fl_error *error);

extern const fl_example fl_gemm_examples[];
