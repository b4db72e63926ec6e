/* What the two drills of products share. X and W each repeat a few distinct rows, so the host can
 * know every element of a large product from a small one:
 *
 *   Y[i][j] = X's distinct row (i + shift) % x_period . W's distinct row j % w_period
 *
 * The periods are primes, so that no tile or address line falls in step with them. A step's shift
 * moves X by whole rows, and so changes what each part of the device computes. */
#pragma once

#include "qualify/catalog.h"

enum {
    FL_SHIFT_ROWS = 16 /* keeps X aligned to 256 bytes */
};

typedef struct {
    fl_drill drill;
    fl_dtype dtype;
    size_t m;
    size_t k;
    size_t n;
    size_t x_period;
    size_t w_period;
    unsigned shifts;
    fl_linear *linear;
    void *x; /* on the device, with room for the shifts */

    /* The distinct rows, on the host. */
    void *x_rows;
    void *w_rows;
} fl_product_drill;

/* A struct of `bytes` that begins with an fl_product_drill. It has its shape, its periods, which
 * may be below those asked for, and room for the distinct rows. */
void *fl_product_drill_new(fl_rig *rig, const fl_test *test, size_t bytes, size_t x_period,
                           size_t w_period, unsigned shifts);

/* Puts the product on the device, once the distinct rows are filled. Y is the one region. */
void fl_product_drill_place(fl_product_drill *product);

/* The drill's `clear`, for one that replaces it to call. */
void fl_product_drill_clear(fl_drill *drill);

/* The distinct row of X that row `row` of this step's Y comes from. */
size_t fl_product_source_row(const fl_product_drill *product, uint64_t step, size_t row);

/* Fills `count` items of `to` with the `period` items of `from`, over and over. */
void fl_repeat(void *to, size_t count, const void *from, size_t period, size_t item_bytes);
