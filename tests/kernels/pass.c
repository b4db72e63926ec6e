/* The stages of a pass. Each is held to a reference alone; together they must give the bits of
 * one pass after another. */
#include "tests/kernels/fixture.h"

CONFORMANCE_SUITE(pass);

enum {
    ROWS = 5
};

/* One thread's worth, parts of a warp, a warp, a block and the limit; whole chunks and ragged. */
static const size_t widths[] = {1, 7, 32, 50, 192, 768, 1027, 3072, FL_MAX_PASS_COLUMNS};

static void for_each_type_and_width(void (*check)(fl_dtype dtype, size_t columns)) {
    for (size_t type = 0; type < G_N_ELEMENTS(pass_types); type++) {
        for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
            check(pass_types[type], widths[i]);
        }
    }
}

/* Runs `pass` on `input`, and gives its result. */
static array run(fl_pass pass, fl_dtype dtype, array input, size_t columns) {
    const array result = blank_array(pass.result_scales ? FL_INT8 : dtype, input.count + 1);
    pass.rows = input.count / columns;
    pass.columns = columns;
    pass.dtype = dtype;
    pass.input = input.data;
    pass.result = result.data;
    ops->run_pass(device, &pass);
    pull(result);
    require(is_blank(result, input.count), "wrote past the last row");
    return (array){result.dtype, input.count, result.host, result.data};
}

/* `magnitude` is that of the terms, which fp32 arithmetic errs in proportion to. */
static void require_element(array result, size_t index, double wanted, double magnitude) {
    require_near(at(result, index), wanted,
                 storage_error(result.dtype, wanted) + 0x1p-20 * magnitude,
                 "%s, element %zu of %zu", fl_dtype_name(result.dtype), index, result.count);
}

static void check_dequantising(fl_dtype dtype, size_t columns) {
    const array input = random_array(FL_INT32, ROWS * columns, 3e7F);
    const array rows = random_array(FL_FP32, ROWS, 1e-4F);
    const array scales = random_array(FL_FP32, columns, 1e-3F);
    const array bias = random_array(FL_FP32, columns, 1);
    const fl_pass pass = {
        .input_scales = rows.data, .column_scales = scales.data, .bias = bias.data};
    const array result = run(pass, dtype, input, columns);
    for (size_t i = 0; i < input.count; i++) {
        const double scaled = at(input, i) * at(rows, i / columns) * at(scales, i % columns);
        const double offset = at(bias, i % columns);
        require_element(result, i, scaled + offset, fabs(scaled) + fabs(offset));
    }
}

Test(pass, int32_input_is_scaled_by_row_and_column_and_biased) {
    for_each_type_and_width(check_dequantising);
}

static void check_activations(fl_dtype dtype, size_t columns) {
    const array input = random_array(dtype, ROWS * columns, 3);
    set(input, 0, 60000);
    set(input, 1, -60000);
    push(input);
    const array exact = run((fl_pass){.activation = FL_GELU}, dtype, input, columns);
    const array by_tanh = run((fl_pass){.activation = FL_GELU_TANH}, dtype, input, columns);
    for (size_t i = 0; i < input.count; i++) {
        const double v = at(input, i);
        const double inner = sqrt(2 / G_PI) * (v + 0.044715 * v * v * v);
        require_element(exact, i, v / 2 * (1 + erf(v / G_SQRT2)), fabs(v));
        require_element(by_tanh, i, v / 2 * (1 + tanh(inner)), fabs(v));
    }
}

Test(pass, both_forms_of_gelu_follow_their_formulas) {
    for_each_type_and_width(check_activations);
}

static void check_adding(fl_dtype dtype, size_t columns) {
    const array input = random_array(dtype, ROWS * columns, 1);
    const array addend = random_array(dtype, ROWS * columns, 1);
    const array sum = blank_array(dtype, ROWS * columns);
    const array result = run((fl_pass){.addend = addend.data}, dtype, input, columns);
    ops->run_pass(device, &(fl_pass){ROWS, columns, dtype, input.data, .addend = addend.data,
                                     .sum = sum.data});
    pull(sum);
    cr_assert(same_bits(sum, 0, result, 0, sum.count));
    for (size_t i = 0; i < input.count; i++) {
        require_near(at(sum, i), rounded(dtype, (float)(at(input, i) + at(addend, i))), 0,
                     "%s, element %zu of %zu", fl_dtype_name(dtype), i, sum.count);
    }
}

Test(pass, an_addend_is_added_with_one_rounding) {
    for_each_type_and_width(check_adding);
}

/* Row 1 lies so far from zero that the mean of its squares, in fp32, would lose its variance. */
static void check_normalising(fl_dtype dtype, size_t columns) {
    const array input = random_array(dtype, ROWS * columns, 2);
    const array gamma = random_array(FL_FP32, columns, 1);
    const array beta = random_array(FL_FP32, columns, 1);
    for (size_t i = columns; i < 2 * columns; i++) {
        set(input, i, at(input, i) + 1000);
    }
    push(input);
    const fl_pass pass = {.gamma = gamma.data, .beta = beta.data, .epsilon = 0.01F};
    const array result = run(pass, dtype, input, columns);
    for (size_t start = 0; start < input.count; start += columns) {
        double mean = 0;
        double variance = 0;
        for (size_t i = 0; i < columns; i++) {
            mean += at(input, start + i) / (double)columns;
        }
        for (size_t i = 0; i < columns; i++) {
            variance += pow(at(input, start + i) - mean, 2) / (double)columns;
        }
        for (size_t i = 0; i < columns; i++) {
            const double gain = at(gamma, i) / sqrt(variance + pass.epsilon);
            const double value = at(input, start + i);
            require_element(result, start + i, (value - mean) * gain + at(beta, i),
                            2 * (fabs(value) + fabs(mean) + 1) * fabs(gain) + fabs(at(beta, i)));
        }
    }
}

Test(pass, layer_norm_takes_the_variance_about_the_mean) {
    for_each_type_and_width(check_normalising);
}

/* Rows 2, 3 and 4 have only zeros, a NaN and an infinity. */
static void check_quantising(fl_dtype dtype, size_t columns) {
    const array input = random_array(dtype, ROWS * columns, 2);
    const array smoothing = random_array(FL_FP32, columns, 1);
    const array scales = blank_array(FL_FP32, ROWS);
    for (size_t i = 0; i < columns; i++) {
        set(input, 2 * columns + i, 0);
    }
    set(input, 3 * columns + columns / 2, NAN);
    set(input, 5 * columns - 1, -INFINITY);
    push(input);
    const fl_pass pass = {.smoothing = smoothing.data, .result_scales = scales.data};
    const array result = run(pass, dtype, input, columns);
    pull(scales);
    for (size_t row = 0; row < 2; row++) {
        float largest = 0;
        for (size_t i = 0; i < columns; i++) {
            largest =
                fmaxf(largest, fabsf((float)(at(input, row * columns + i) * at(smoothing, i))));
        }
        require_near(at(scales, row), largest / 127, 0, "the scale of row %zu", row);
        for (size_t i = 0; i < columns; i++) {
            const float smoothed = (float)(at(input, row * columns + i) * at(smoothing, i));
            require_near(at(result, row * columns + i), rintf(smoothed * (127 / largest)), 0,
                         "%s, row %zu, column %zu of %zu", fl_dtype_name(dtype), row, i, columns);
        }
    }
    cr_assert(at(scales, 2) == 0 && isnan(at(scales, 3)) && isnan(at(scales, 4)));
    for (size_t i = 2 * columns; i < input.count; i++) {
        require_near(at(result, i), 0, 0, "element %zu of %zu", i, input.count);
    }
}

Test(pass, int8_results_fill_their_range_and_rows_that_cannot_are_zeros) {
    for_each_type_and_width(check_quantising);
}

static void check_nan(fl_dtype dtype, size_t columns) {
    const array input = random_array(dtype, 3 * columns, 1);
    const array gamma = random_array(FL_FP32, columns, 1);
    const size_t place = 2 * columns - 1;
    set(input, place, NAN);
    push(input);
    const array activated = run((fl_pass){.activation = FL_GELU}, dtype, input, columns);
    const array by_tanh = run((fl_pass){.activation = FL_GELU_TANH}, dtype, input, columns);
    const fl_pass norm = {.gamma = gamma.data, .beta = gamma.data, .epsilon = 1e-6F};
    const array normalised = run(norm, dtype, input, columns);
    for (size_t i = 0; i < input.count; i++) {
        require((bool)isnan(at(activated, i)) == (i == place) &&
                    (bool)isnan(at(by_tanh, i)) == (i == place) &&
                    (bool)isnan(at(normalised, i)) == (i / columns == 1),
                "%s, element %zu of %zu", fl_dtype_name(dtype), i, input.count);
    }
}

Test(pass, a_nan_stays_in_its_element_until_layer_norm_gives_it_the_row) {
    for_each_type_and_width(check_nan);
}

/* Every stage but the two checksums and int8 storage. */
static fl_pass whole_pass(fl_dtype dtype, size_t rows, size_t columns) {
    fl_pass pass = {.activation = FL_GELU, .epsilon = 1e-6F};
    pass.input_scales = random_array(FL_FP32, rows, 0.01F).data;
    pass.column_scales = random_array(FL_FP32, columns, 0.1F).data;
    pass.bias = random_array(FL_FP32, columns, 1).data;
    pass.addend = random_array(dtype, rows * columns, 1).data;
    pass.gamma = random_array(FL_FP32, columns, 1).data;
    pass.beta = random_array(FL_FP32, columns, 1).data;
    return pass;
}

static void check_fusion(fl_dtype dtype, size_t columns) {
    const array input = random_array(FL_INT32, ROWS * columns, 1000);
    const array sum = blank_array(dtype, input.count);
    const array smoothing = random_array(FL_FP32, columns, 1);
    const array scales = blank_array(FL_FP32, ROWS);
    fl_pass fused = whole_pass(dtype, ROWS, columns);
    fused.sum = sum.data;
    const fl_pass scale = {.input_scales = fused.input_scales,
                           .column_scales = fused.column_scales,
                           .bias = fused.bias};
    const fl_pass norm = {.gamma = fused.gamma, .beta = fused.beta, .epsilon = fused.epsilon};
    const fl_pass quantise = {.smoothing = smoothing.data, .result_scales = scales.data};
    const array scaled = run(scale, dtype, input, columns);
    const array activated = run((fl_pass){.activation = fused.activation}, dtype, scaled, columns);
    const array added = run((fl_pass){.addend = fused.addend}, dtype, activated, columns);
    const array normalised = run(norm, dtype, added, columns);
    const array quantised = run(quantise, dtype, normalised, columns);
    const array result = run(fused, dtype, input, columns);
    pull(sum);
    fused.smoothing = smoothing.data;
    fused.result_scales = scales.data;
    cr_assert(same_bits(sum, 0, added, 0, input.count) &&
                  same_bits(result, 0, normalised, 0, input.count) &&
                  same_bits(run(fused, dtype, input, columns), 0, quantised, 0, input.count),
              "%s, %zu columns", fl_dtype_name(dtype), columns);
}

Test(pass, fused_stages_give_the_bits_of_separate_passes) {
    for_each_type_and_width(check_fusion);
}

static void check_independence(fl_dtype dtype, size_t columns) {
    const size_t rows = columns < 200 ? 150 : ROWS;
    const array input = random_array(FL_INT32, rows * columns, 1000);
    const fl_pass pass = whole_pass(dtype, rows, columns);
    const array whole = run(pass, dtype, input, columns);
    const fl_dtype precisions[] = {FL_FP32, FL_FP64, FL_FP16};
    for (size_t count = 1; count <= G_N_ELEMENTS(precisions); count++) {
        const size_t first = rows - count - 1;
        const checksum observed = make_checksum(rows, columns, columns, precisions[count - 1]);
        const checksum expected = make_checksum(rows, columns, columns, precisions[count - 1]);
        fl_pass part = pass;
        part.input_scales += first;
        part.addend = (const char *)pass.addend + first * columns * fl_dtype_size(dtype);
        part.observe = &observed.sums;
        part.expect = &expected.sums;
        const array rest = {FL_INT32, count * columns, NULL, from(input, first * columns)};
        cr_assert(same_bits(run(part, dtype, rest, columns), 0, whole, first * columns, rest.count),
                  "%s, %zu columns, from row %zu", fl_dtype_name(dtype), columns, first);
    }
}

Test(pass, a_row_has_the_same_bits_in_any_place_with_or_without_checksums) {
    for_each_type_and_width(check_independence);
}

Test(pass, one_thread_gives_the_bits_of_two) {
    const size_t rows = 101;
    const size_t columns = 770;
    const array input = random_array(FL_INT32, rows * columns, 1000);
    const fl_pass pass = whole_pass(FL_FP32, rows, columns);
    const array by_two = run(pass, FL_FP32, input, columns);
    use_threads(1);
    cr_assert(same_bits(run(pass, FL_FP32, input, columns), 0, by_two, 0, input.count));
}
