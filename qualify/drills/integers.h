/* Whole-number operands whose product is exact on every device, in any order of summation. */
#pragma once

#include "base/dtype.h"
#include "base/random.h"

typedef struct {
    fl_dtype dtype;
    size_t k;
    size_t x_rows;
    size_t w_rows;

    /* The caller's memory. */
    int32_t *x; /* [x_rows][k] */
    int32_t *w; /* [w_rows][k] */
    int64_t *y; /* [x_rows][w_rows] */
} fl_integers;

/* Fills all three. Every result is odd, so none is a zero, whose sign a device could choose. */
void fl_draw_integers(const fl_integers *integers, fl_random random);
