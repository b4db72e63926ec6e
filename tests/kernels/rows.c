/* copy_rows and compare_rows. */
#include "tests/kernels/fixture.h"

#include <string.h>

CONFORMANCE_SUITE(rows);

/* Distinct rows, since the step and the counts used here have no common factor. */
static uint32_t *scattered(size_t count, size_t among, size_t step) {
    uint32_t *index = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        index[i] = (uint32_t)((i + 1) * step % among);
    }
    return index;
}

static void check_copy(size_t rows, size_t row_bytes, bool index_to, bool index_from) {
    const size_t among = rows + 2;
    const array source = random_array(FL_INT8, among * row_bytes, 1);
    const array target = blank_array(FL_INT8, among * row_bytes);
    g_autofree uint32_t *to = index_to ? scattered(rows, among, 7919) : NULL;
    g_autofree uint32_t *origin = index_from ? scattered(rows, among, 104729) : NULL;
    g_autofree char *wanted = g_memdup2(target.host, target.count);
    for (size_t i = 0; i < rows; i++) {
        memcpy(wanted + (to ? to[i] : i) * row_bytes,
               (char *)source.host + (origin ? origin[i] : i) * row_bytes, row_bytes);
    }
    ops->copy_rows(device, (fl_rows){target.data, to}, (fl_rows){source.data, origin}, rows,
                   row_bytes);
    if (to) {
        memset(to, 0, rows * sizeof *to);
    }
    pull(target);
    cr_expect_eq(memcmp(target.host, wanted, target.count), 0, "%zu rows of %zu bytes", rows,
                 row_bytes);
}

Test(rows, a_copy_writes_the_indexed_rows_and_no_others) {
    const size_t widths[] = {1, 6, 20, 64, 1536, 4099, 70000};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        for (unsigned indexed = 0; indexed < 4; indexed++) {
            check_copy(widths[i] < 2000 ? 37 : 3, widths[i], indexed & 1, indexed & 2);
        }
    }
}

Test(rows, an_index_may_have_over_a_million_rows) {
    check_copy(1100000, 4, true, false);
}

Test(rows, one_row_may_be_copied_to_many) {
    const array source = random_array(FL_FP16, 10, 1);
    const array target = blank_array(FL_FP16, 15);
    const uint32_t index[] = {1, 1, 1};
    ops->copy_rows(device, (fl_rows){target.data, NULL}, (fl_rows){source.data, index}, 3, 10);
    pull(target);
    for (size_t row = 0; row < 3; row++) {
        cr_expect(same_bits(target, 5 * row, source, 5, 5));
    }
}

static void check_comparison(fl_dtype dtype, size_t columns) {
    const uint8_t nan = fl_dtype_is_integer(dtype) ? 0 : FL_ROW_HAS_NAN;
    const uint8_t signed_zero = fl_dtype_is_integer(dtype) ? 0 : FL_ROW_DIFFERS;
    const struct {
        double left;
        double right;
        size_t column;
        uint8_t flags;
    } cases[] = {
        {1, 1, 0, 0},
        {1, 2, 0, FL_ROW_DIFFERS},
        {1, -1, columns - 1, FL_ROW_DIFFERS},
        {fl_dtype_decode(dtype, 1), 0, columns / 2, FL_ROW_DIFFERS},
        {0.0, -0.0, columns / 3, signed_zero},
        {INFINITY, INFINITY, 0, 0},
        {-INFINITY, -INFINITY, 0, 0},
        {NAN, NAN, columns - 1, nan},
        {-NAN, 1, columns / 2, FL_ROW_DIFFERS | nan},
        {1, NAN, 0, FL_ROW_DIFFERS},
    };
    const size_t rows = G_N_ELEMENTS(cases);
    const size_t row_bytes = columns * fl_dtype_size(dtype);
    const array left = random_array(dtype, rows * columns, 1);
    const array right = blank_array(dtype, rows * columns);
    const array flags = blank_array(FL_INT8, rows + 1);
    g_autofree uint32_t *index = scattered(rows, rows, 3);
    for (size_t row = 0; row < rows; row++) {
        memcpy((char *)right.host + index[row] * row_bytes, (char *)left.host + row * row_bytes,
               row_bytes);
        set(left, row * columns + cases[row].column, cases[row].left);
        set(right, index[row] * columns + cases[row].column, cases[row].right);
    }
    push(left);
    push(right);
    ops->compare_rows(device, flags.data, (fl_rows){left.data, NULL}, (fl_rows){right.data, index},
                      rows, columns, dtype);
    pull(flags);
    for (size_t row = 0; row < rows; row++) {
        require_near(at(flags, row), cases[row].flags, 0, "%s, %zu columns, case %zu",
                     fl_dtype_name(dtype), columns, row);
    }
    cr_expect(is_blank(flags, rows));
}

Test(rows, a_comparison_finds_any_changed_bit_and_any_nan_on_the_left) {
    const size_t widths[] = {1, 13, 768, 2051};
    for (fl_dtype dtype = 0; dtype < FL_DTYPE_COUNT; dtype++) {
        for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
            check_comparison(dtype, widths[i]);
        }
    }
}
