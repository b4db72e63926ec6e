/* Products of random values with full mantissas, which draw a device's full power. The host holds
 * every element of the first two results to a wider product of its own. Each later result must
 * repeat one of them bit for bit, which a GPU checks by checksums. Nothing here assumes that equal
 * rows give equal bits: cuBLAS promises only that a whole call repeats. */
#include "base/random.h"
#include "qualify/drills/product.h"
#include "workloads/gemm/reference.h"

#include <string.h>

enum {
    X_PERIOD = 131,
    W_PERIOD = 137,
    SHIFTS = 2
};

typedef struct {
    fl_product_drill product;
    fl_reference *reference; /* of the distinct rows */
    uint64_t *first_results[SHIFTS];
    uint64_t *checksums[SHIFTS];
} load_drill;

/* Beyond the reference's own, as a share of a typical element. No manual says how tensor cores
 * round, so it leaves room; the exact tests are the ones that see a small, constant error. */
static double extra_tolerance(fl_dtype dtype) {
    switch (dtype) {
    case FL_INT8:
        return 0;
    case FL_FP64:
        return 0x1p-36;
    case FL_FP32:
        return 0x1p-12;
    case FL_FP8:
        return 0x1p-2;
    default:
        return 0x1p-7;
    }
}

static void report_element(load_drill *load, uint64_t step, size_t row, size_t column,
                           const void *values) {
    const fl_product_drill *product = &load->product;
    const fl_dtype dtype = fl_dtype_of_product(product->dtype);
    const size_t in_word = 8 / fl_dtype_size(dtype);
    fl_finding finding = {.step = step, .word = (row * product->n + column) / in_word};
    finding.actual = fl_bits_at(FL_INT64, values, column / in_word);
    finding.expected = finding.actual;
    const double right = fl_reference_value(
        load->reference, fl_product_source_row(product, step, row), column % product->w_period);
    fl_set_bits_at(dtype, &finding.expected, column % in_word, fl_dtype_encode(dtype, right));
    fl_rig_found(product->drill.rig, finding);
}

static bool verify_row(load_drill *load, uint64_t step, size_t row, const char *values) {
    const fl_product_drill *product = &load->product;
    const fl_dtype dtype = fl_dtype_of_product(product->dtype);
    const size_t size = fl_dtype_size(dtype);
    const size_t source = fl_product_source_row(product, step, row);
    const size_t period = product->w_period;
    const bool repeats = memcmp(values + period * size, values, (product->n - period) * size) == 0;
    bool right = true;
    for (size_t column = 0; column < (repeats && right ? period : product->n); column++) {
        const double value = fl_value_at(dtype, values, column);
        if (!(fl_reference_excess(load->reference, source, column % period, value) <= 1)) {
            report_element(load, step, row, column, values);
            right = false;
        }
    }
    return right;
}

/* A row with the bits of one that has passed, for the same inputs, needs no arithmetic. */
static void verify(fl_drill *drill, uint64_t step) {
    load_drill *load = (load_drill *)drill;
    const fl_product_drill *product = &load->product;
    fl_device *device = drill->rig->device;
    const fl_region *y = fl_drill_region(drill, 0);
    const size_t row_bytes = product->n * fl_dtype_size(y->dtype);
    g_autofree char *earliest = g_malloc_n(product->x_period, row_bytes);
    g_autofree char *later = g_malloc_n(product->x_period, row_bytes);
    bool passed[X_PERIOD] = {0};
    for (size_t first = 0; first < product->m; first += product->x_period) {
        const size_t count = MIN(product->x_period, product->m - first);
        char *rows = first == 0 ? earliest : later;
        device->ops->download(device, rows, fl_offset(y->memory, first * row_bytes),
                              count * row_bytes);
        for (size_t i = 0; i < count; i++) {
            const char *values = rows + i * row_bytes;
            if (first == 0) {
                passed[i] = verify_row(load, step, i, values);
            } else if (!passed[i] || memcmp(values, earliest + i * row_bytes, row_bytes) != 0) {
                verify_row(load, step, first + i, values);
            }
        }
        drill->rig->beat(drill->rig);
    }
}

static void adopt(fl_drill *drill, uint64_t step) {
    load_drill *load = (load_drill *)drill;
    fl_device *device = drill->rig->device;
    const fl_region *y = fl_drill_region(drill, 0);
    device->ops->copy_rows(device, (fl_rows){load->first_results[step], NULL},
                           (fl_rows){y->memory, NULL}, load->product.m,
                           y->columns * fl_dtype_size(y->dtype));
    if (load->checksums[step]) {
        device->probes->take_checksums(device, load->checksums[step], y->memory,
                                       fl_region_words(y));
    }
}

static void check(fl_drill *drill, uint64_t step, size_t region) {
    const load_drill *load = (load_drill *)drill;
    fl_device *device = drill->rig->device;
    const fl_check all = fl_drill_check_of(drill, step, region);
    const fl_expected expected = {.words = load->first_results[step % SHIFTS],
                                  .period = all.words,
                                  .checksums = load->checksums[step % SHIFTS]};
    device->probes->check_words(device, &all, &expected);
}

static void clear(fl_drill *drill) {
    fl_reference_free(((load_drill *)drill)->reference);
    fl_product_drill_clear(drill);
}

static void draw(fl_dtype dtype, void *values, size_t count, fl_random *random) {
    const double largest = dtype == FL_INT8 ? 127.5 : 1;
    for (size_t i = 0; i < count; i++) {
        const double value = largest * (2 * fl_random_unit(random) - 1);
        fl_set_bits_at(dtype, values, i, fl_dtype_encode(dtype, value));
    }
}

fl_drill *fl_open_load(fl_rig *rig, const fl_test *test, uint64_t seed) {
    load_drill *load = fl_product_drill_new(rig, test, sizeof *load, X_PERIOD, W_PERIOD, SHIFTS);
    fl_product_drill *product = &load->product;
    fl_drill *drill = &product->drill;
    fl_random random = fl_random_stream(seed, test->name, 0);
    draw(test->dtype, product->x_rows, product->x_period * product->k, &random);
    draw(test->dtype, product->w_rows, product->w_period * product->k, &random);
    const fl_linear_spec distinct = {.dtype = test->dtype,
                                     .inputs = product->k,
                                     .outputs = product->w_period,
                                     .weights = product->w_rows};
    load->reference = fl_reference_new(&distinct, product->x_rows, product->x_period,
                                       extra_tolerance(test->dtype), &drill->trouble);
    fl_product_drill_place(product);
    const size_t words =
        product->m * product->n * fl_dtype_size(fl_dtype_of_product(test->dtype)) / 8;
    for (size_t i = 0; i < SHIFTS; i++) {
        load->first_results[i] = fl_arena_allocate(drill->arena, 8 * words);
        if (rig->device->probes->take_checksums) {
            load->checksums[i] = fl_arena_allocate(drill->arena, 8 * fl_checksum_words(words));
        }
    }
    drill->references = SHIFTS;
    drill->verify = verify;
    drill->adopt = adopt;
    drill->check = check;
    drill->clear = clear;
    return drill;
}
