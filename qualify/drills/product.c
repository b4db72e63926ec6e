#include "qualify/drills/product.h"

#include <string.h>

enum {
    SMALLEST_SIDE = 32 /* rows are then whole pairs of words in every type */
};

/* A check reads Y once, which on an H100 should take a fiftieth of the largest square's time. The
 * transformer is the first layer of an MLP: Llama-3-8B's on a GPU, and ViT-base's on a core. */
static void choose_shape(fl_product_drill *product, bool on_gpu, bool square) {
    const size_t size = fl_dtype_size(product->dtype);
    const size_t side = !on_gpu ? 1024 : size == 8 ? 4096 : size == 4 ? 8192 : 12288;
    product->m = square ? side : on_gpu ? side / 2 : 197;
    product->k = square ? side : on_gpu ? 4096 : 768;
    product->n = square ? side : on_gpu ? 14336 : 3072;
}

/* W may be held four times while it is packed, and Y three times. */
static size_t footprint(const fl_product_drill *product) {
    return fl_dtype_size(product->dtype) * product->k * (2 * product->m + 4 * product->n) +
           fl_dtype_size(fl_dtype_of_product(product->dtype)) * 3 * product->m * product->n;
}

static size_t halve(size_t side) {
    return MAX(side / 2 / SMALLEST_SIDE, 1) * SMALLEST_SIDE;
}

static void produce(fl_drill *drill, uint64_t step) {
    fl_product_drill *product = (fl_product_drill *)drill;
    fl_device *device = drill->rig->device;
    const size_t shift = step % product->shifts * FL_SHIFT_ROWS;
    device->ops->run_linear(
        device, product->linear, fl_drill_region(drill, 0)->memory,
        fl_offset(product->x, shift * product->k * fl_dtype_size(product->dtype)), product->m);
}

void fl_product_drill_clear(fl_drill *drill) {
    fl_product_drill *product = (fl_product_drill *)drill;
    g_free(product->x_rows);
    g_free(product->w_rows);
}

void *fl_product_drill_new(fl_rig *rig, const fl_test *test, size_t bytes, size_t x_period,
                           size_t w_period, unsigned shifts) {
    fl_product_drill *product = fl_drill_new(rig, bytes);
    fl_drill *drill = &product->drill;
    product->dtype = test->dtype;
    choose_shape(product, rig->device->asynchronous, strcmp(test->member, "square") == 0);
    while (footprint(product) > rig->memory_bytes && product->n > SMALLEST_SIDE) {
        product->m = halve(product->m);
        product->k = halve(product->k);
        product->n = halve(product->n);
        drill->reduced = true;
    }
    product->shifts = shifts;
    product->x_period = MIN(x_period, product->m);
    product->w_period = MIN(w_period, product->n);
    product->x_rows = g_malloc_n(product->x_period * product->k, fl_dtype_size(test->dtype));
    product->w_rows = g_malloc_n(product->w_period * product->k, fl_dtype_size(test->dtype));
    g_snprintf(drill->size, sizeof drill->size, "%zux%zux%zu", product->m, product->k, product->n);
    drill->work = 2 * (double)product->m * (double)product->k * (double)product->n;
    drill->produce = produce;
    drill->clear = fl_product_drill_clear;
    return product;
}

void fl_repeat(void *to, size_t count, const void *from, size_t period, size_t item_bytes) {
    for (size_t done = 0; done < count; done += period) {
        memcpy((char *)to + done * item_bytes, from, MIN(period, count - done) * item_bytes);
    }
}

void fl_product_drill_place(fl_product_drill *product) {
    fl_drill *drill = &product->drill;
    fl_device *device = drill->rig->device;
    const size_t row_bytes = product->k * fl_dtype_size(product->dtype);
    g_autofree void *weights = g_try_malloc_n(product->n, row_bytes);
    if (!weights) {
        fl_error_set(&drill->trouble, FL_CANNOT_RUN, "the host has no memory for the weights");
        return;
    }
    fl_repeat(weights, product->n, product->w_rows, product->w_period, row_bytes);
    const fl_linear_spec layer = {product->dtype, product->k, product->n,
                                  product->m,     weights,    NULL};
    product->linear = fl_arena_linear(drill->arena, &layer);

    const size_t rows = product->m + (size_t)(product->shifts - 1) * FL_SHIFT_ROWS;
    g_autofree uint32_t *sources = g_new(uint32_t, rows);
    for (size_t i = 0; i < rows; i++) {
        sources[i] = (uint32_t)(i % product->x_period);
    }
    void *distinct = fl_arena_upload(drill->arena, product->x_rows, product->x_period * row_bytes);
    product->x = fl_arena_allocate(drill->arena, rows * row_bytes);
    device->ops->copy_rows(device, (fl_rows){product->x, NULL}, (fl_rows){distinct, sources}, rows,
                           row_bytes);

    fl_region y = {.name = "Y",
                   .dtype = fl_dtype_of_product(product->dtype),
                   .elements = product->m * product->n,
                   .columns = product->n};
    y.memory = fl_arena_allocate(drill->arena, y.elements * fl_dtype_size(y.dtype));
    g_array_append_val(drill->regions, y);
}

size_t fl_product_source_row(const fl_product_drill *product, uint64_t step, size_t row) {
    return (row + step % product->shifts * FL_SHIFT_ROWS) % product->x_period;
}
