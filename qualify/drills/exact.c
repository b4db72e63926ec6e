/* Products of whole numbers. Every bit of every result must be the one that the host's integer
 * arithmetic gives. */
#include "qualify/drills/integers.h"
#include "qualify/drills/product.h"

enum {
    X_PERIOD = 67,
    W_PERIOD = 71,
    SHIFTS = 8
};

typedef struct {
    fl_product_drill product;
    const uint64_t *answers; /* [x_period][n], on the device */
} exact_drill;

static void check(fl_drill *drill, uint64_t step, size_t region) {
    const exact_drill *exact = (exact_drill *)drill;
    const fl_product_drill *product = &exact->product;
    fl_device *device = drill->rig->device;
    const fl_check all = fl_drill_check_of(drill, step, region);
    const size_t row_words = all.words / product->m;
    const fl_expected expected = {.words = exact->answers,
                                  .period = product->x_period * row_words,
                                  .first = fl_product_source_row(product, step, 0) * row_words};
    device->probes->check_words(device, &all, &expected);
}

static void encode(fl_dtype dtype, void *to, const int32_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fl_set_bits_at(dtype, to, i, fl_dtype_encode(dtype, from[i]));
    }
}

static const uint64_t *upload_answers(const fl_product_drill *product, const int64_t *y) {
    const fl_dtype dtype = fl_dtype_of_product(product->dtype);
    const size_t row_bytes = product->n * fl_dtype_size(dtype);
    g_autofree char *answers = g_malloc_n(product->x_period, row_bytes);
    uint64_t distinct[W_PERIOD];
    for (size_t row = 0; row < product->x_period; row++) {
        for (size_t i = 0; i < product->w_period; i++) {
            const double value = (double)y[row * product->w_period + i];
            fl_set_bits_at(dtype, distinct, i, fl_dtype_encode(dtype, value));
        }
        fl_repeat(answers + row * row_bytes, product->n, distinct, product->w_period,
                  fl_dtype_size(dtype));
    }
    return fl_arena_upload(product->drill.arena, answers, product->x_period * row_bytes);
}

fl_drill *fl_open_exact(fl_rig *rig, const fl_test *test, uint64_t seed) {
    exact_drill *exact = fl_product_drill_new(rig, test, sizeof *exact, X_PERIOD, W_PERIOD, SHIFTS);
    fl_product_drill *product = &exact->product;
    g_autofree int32_t *x = g_new(int32_t, product->x_period * product->k);
    g_autofree int32_t *w = g_new(int32_t, product->w_period * product->k);
    g_autofree int64_t *y = g_new(int64_t, product->x_period * product->w_period);
    const fl_integers integers = {test->dtype, product->k, product->x_period, product->w_period, x,
                                  w,           y};
    fl_draw_integers(&integers, fl_random_stream(seed, test->name, 0));
    encode(test->dtype, product->x_rows, x, product->x_period * product->k);
    encode(test->dtype, product->w_rows, w, product->w_period * product->k);
    fl_product_drill_place(product);
    exact->answers = upload_answers(product, y);
    product->drill.check = check;
    return &product->drill;
}
