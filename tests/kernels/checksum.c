/* Observing and expecting, in passes that do nothing else and in passes with other stages. */
#include "tests/kernels/fixture.h"

CONFORMANCE_SUITE(checksum);

enum {
    ROWS = 3
};

static const fl_dtype precisions[] = {FL_FP32, FL_FP64, FL_FP16};

static const struct {
    size_t columns;
    size_t tile_columns;
} tilings[] = {{1, 1},     {37, 37},    {37, 5},      {64, 1},       {768, 768},
               {768, 256}, {1100, 300}, {3072, 1024}, {20011, 20011}};

/* A sum over terms of this total magnitude, finished in `precision`. */
static double sum_error(fl_dtype precision, double sum, double magnitude) {
    return (precision == FL_FP64 ? 0x1p-44 : 0x1p-18) * magnitude +
           (precision == FL_FP16 ? storage_error(FL_FP16, sum) : 0);
}

static void require_observed(const checksum *check, array y, size_t columns) {
    const fl_checksum *sums = &check->sums;
    for (size_t index = 0; index < ROWS * sums->tiles; index++) {
        const size_t row = index / sums->tiles;
        const size_t first = index % sums->tiles * sums->tile_columns;
        double sum = 0;
        double magnitude = 0;
        double energy = sums->threshold.input_gain * at(check->input_energy, row);
        for (size_t column = first; column < MIN(first + sums->tile_columns, columns); column++) {
            const double value = at(y, row * columns + column);
            sum += value;
            magnitude += fabs(value);
            energy += value * value;
        }
        const double observed = at(check->trace, 2 * index) + at(check->expected, index);
        require_near(observed, sum, sum_error(sums->precision, sum, magnitude) + 1e-14,
                     "%s in %s, %zu columns, sum %zu", fl_dtype_name(y.dtype),
                     fl_dtype_name(sums->precision), columns, index);
        require_near(at(check->trace, 2 * index + 1), energy, 1e-4 * energy,
                     "%s, %zu columns, energy %zu", fl_dtype_name(y.dtype), columns, index);
        if (sums->precision == FL_FP16) {
            require_near(observed, rounded(FL_FP16, observed), 1e-10, "sum %zu in fp16", index);
        }
    }
}

static void require_expected(const checksum *check, array x, size_t columns) {
    const fl_checksum *sums = &check->sums;
    for (size_t index = 0; index < ROWS * sums->tiles; index++) {
        const size_t row = index / sums->tiles;
        const size_t tile = index % sums->tiles;
        double sum = at(check->bias_sums, tile);
        double magnitude = fabs(sum);
        double energy = 0;
        for (size_t column = 0; column < columns; column++) {
            const double value = at(x, row * columns + column);
            const double term = value * at(check->weight_sums, tile * columns + column);
            sum += term;
            magnitude += fabs(term);
            energy += value * value;
        }
        const double expected = at(check->expected, index);
        require_near(expected, sum, sum_error(sums->precision, sum, magnitude),
                     "%s in %s, %zu columns, sum %zu", fl_dtype_name(x.dtype),
                     fl_dtype_name(sums->precision), columns, index);
        require_near(at(check->input_energy, row), energy, 1e-4 * energy,
                     "%s, %zu columns, energy of row %zu", fl_dtype_name(x.dtype), columns, row);
        require(sums->precision != FL_FP16 || expected == rounded(FL_FP16, expected),
                "sum %zu is not in fp16", index);
    }
}

/* `result` is of no elements if the pass stores none. */
static void check_sums(fl_pass pass, array input, array result, size_t tile_columns) {
    for (size_t i = 0; i < G_N_ELEMENTS(precisions); i++) {
        checksum observed = make_checksum(ROWS, pass.columns, tile_columns, precisions[i]);
        const checksum expected = make_checksum(ROWS, pass.columns, tile_columns, precisions[i]);
        observed.sums.threshold.input_gain = 0.5;
        pass.observe = &observed.sums;
        pass.expect = &expected.sums;
        ops->run_pass(device, &pass);
        pull_checksum(&observed);
        pull_checksum(&expected);
        if (result.count) {
            pull(result);
        }
        require_observed(&observed, input, pass.columns);
        require_expected(&expected, result.count ? result : input, pass.columns);
    }
}

Test(checksum, a_pass_with_no_other_stage_sums_any_type_at_any_width) {
    for (fl_dtype dtype = 0; dtype <= FL_INT32; dtype++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tilings); i++) {
            const size_t columns = tilings[i].columns;
            const array input = random_array(dtype, ROWS * columns, 4);
            check_sums((fl_pass){ROWS, columns, dtype, .input = input.data}, input, (array){0},
                       tilings[i].tile_columns);
        }
    }
}

static void check_fused(fl_dtype dtype, size_t columns, size_t tile_columns, bool quantised) {
    const array input = random_array(quantised ? FL_INT32 : dtype, ROWS * columns, 4);
    const array result = blank_array(quantised ? FL_INT8 : dtype, ROWS * columns);
    const array vector = random_array(FL_FP32, MAX(columns, ROWS), 1);
    fl_pass pass = {ROWS, columns, dtype, input.data, .activation = FL_GELU, .result = result.data};
    if (quantised) {
        pass.input_scales = pass.column_scales = pass.bias = pass.smoothing = vector.data;
        pass.result_scales = blank_array(FL_FP32, ROWS).data;
    }
    check_sums(pass, input, result, tile_columns);
}

Test(checksum, a_fused_pass_observes_its_input_and_expects_from_its_result_as_stored) {
    for (size_t type = 0; type < G_N_ELEMENTS(pass_types); type++) {
        for (size_t i = 0; tilings[i].columns <= FL_MAX_PASS_COLUMNS; i++) {
            check_fused(pass_types[type], tilings[i].columns, tilings[i].tile_columns, false);
            check_fused(pass_types[type], tilings[i].columns, tilings[i].tile_columns, true);
        }
    }
}

/* Rows of two tiles of 8 ones, against a threshold of 1 + 0.25 sqrt(energy + 8) about 2. */
static void check_alarms(fl_dtype precision, bool fused) {
    const struct {
        size_t column;
        double value;
        double expected; /* of that column's tile */
        bool alarm;
    } cases[] = {
        {0, 1, 6, false},
        {0, 1, 4, false},
        {0, 1, 3.75, true},
        {15, 1, 8, false},
        {15, 1, 8.25, true},
        {3, 100, 6, true},
        {12, -100, 6, true},
        {3, NAN, 6, true},
        {9, INFINITY, 6, true},
        {9, 1, NAN, true},
        {2, -INFINITY, -INFINITY, true},
        {0, 1, 6, false},
    };
    const size_t rows = G_N_ELEMENTS(cases);
    const size_t columns = 16;
    const array y = blank_array(FL_FP32, rows * columns);
    checksum check = make_checksum(rows, columns, 8, precision);
    check.sums.threshold =
        (fl_threshold){.centre = 2, .fixed = 1, .relative = 0.25, .input_gain = 2};
    check.sums.trace = NULL;
    for (size_t i = 0; i < y.count; i++) {
        const size_t row = i / columns;
        const size_t column = cases[row].column;
        set(y, i, i % columns == column ? cases[row].value : 1);
        set(check.expected, i / 8, i % columns / 8 == column / 8 ? cases[row].expected : 6);
        set(check.input_energy, row, 4);
    }
    push(y);
    push(check.expected);
    push(check.input_energy);
    fl_pass pass = {1, columns, FL_FP32, y.data, .observe = &check.sums};
    pass.result = fused ? blank_array(FL_FP32, y.count).data : NULL;
    ops->run_pass(device, &pass);
    pull_checksum(&check);
    cr_expect_eq(at(check.alarmed, 0), 0);
    cr_expect(is_blank(check.alarms, 1));
    pass.rows = rows;
    ops->run_pass(device, &pass);
    pass.rows = 1;
    ops->run_pass(device, &pass);
    pull_checksum(&check);
    cr_expect_eq(at(check.alarmed, 0), 1);
    for (size_t row = 0; row < rows; row++) {
        cr_expect_eq(at(check.alarms, row), cases[row].alarm, "%s, case %zu",
                     fl_dtype_name(precision), row);
    }
}

Test(checksum, a_row_alarms_if_any_tile_passes_the_threshold_and_the_flag_stays_set) {
    for (size_t i = 0; i < G_N_ELEMENTS(precisions); i++) {
        check_alarms(precisions[i], false);
        check_alarms(precisions[i], true);
    }
}

Test(checksum, an_int8_layer_agrees_exactly_and_its_lowest_bit_alarms) {
    const size_t inputs = 2000;
    const size_t outputs = 40;
    const array x = random_array(FL_INT8, ROWS * inputs, 1);
    const array weights = random_array(FL_INT8, outputs * inputs, 1);
    const array y = blank_array(FL_INT32, ROWS * outputs);
    const checksum check = make_checksum(ROWS, inputs, inputs, FL_FP64);
    for (size_t k = 0; k < inputs; k++) {
        double sum = 0;
        for (size_t i = k; i < weights.count; i += inputs) {
            set(weights, i, fabs(at(weights, i)));
            sum += at(weights, i);
        }
        set(check.weight_sums, k, sum);
        set(x, k, 127);
    }
    set(check.bias_sums, 0, 0);
    push(x);
    push(check.weight_sums);
    push(check.bias_sums);
    const fl_linear_spec spec = {FL_INT8, inputs, outputs, ROWS, weights.host, NULL};
    fl_linear *linear = ops->create_linear(device, &spec);
    ops->run_pass(device, &(fl_pass){ROWS, inputs, FL_INT8, x.data, .expect = &check.sums});
    ops->run_linear(device, linear, y.data, x.data, ROWS);
    ops->destroy_linear(device, linear);
    pull(y);
    for (int flipped = 0; flipped < 2; flipped++) {
        ops->run_pass(device, &(fl_pass){ROWS, outputs, FL_INT32, y.data, .observe = &check.sums});
        pull_checksum(&check);
        cr_expect_gt(at(check.expected, 0), 0x1p28);
        cr_expect_eq(at(check.alarms, 0), flipped);
        cr_expect(at(check.alarms, 1) == 0 && at(check.alarms, 2) == 0);
        fl_set_bits_at(FL_INT32, y.host, 7, fl_bits_at(FL_INT32, y.host, 7) ^ 1);
        push(y);
    }
}

Test(checksum, the_sums_of_a_row_do_not_depend_on_its_place) {
    const size_t rows = 40;
    const size_t columns = 203;
    const array input = random_array(FL_FP16, rows * columns, 1);
    const checksum check = make_checksum(rows, columns, 70, FL_FP32);
    const size_t tiles = check.sums.tiles;
    fl_pass pass = {rows, columns, FL_FP16, input.data, .expect = &check.sums};
    ops->run_pass(device, &pass);
    pass.rows = 1;
    pass.input = from(input, (rows - 1) * columns);
    ops->run_pass(device, &pass);
    pull_checksum(&check);
    cr_expect(same_bits(check.expected, 0, check.expected, (rows - 1) * tiles, tiles));
    cr_expect(same_bits(check.input_energy, 0, check.input_energy, rows - 1, 1));
}
