/* Linear layers. */
#include "tests/kernels/fixture.h"

CONFORMANCE_SUITE(linear);

typedef struct {
    size_t rows;
    size_t inputs;
    size_t outputs;
} shape;

typedef struct {
    shape size;
    array x;
    array weights;
    array bias; /* floats that Y's type holds; of no elements if there is none */
    fl_linear *linear;
} layer;

static const fl_dtype types[] = {FL_FP64, FL_FP32, FL_TF32, FL_FP16, FL_BF16, FL_INT8, FL_FP8};

static void create(layer *made, size_t typical_rows) {
    const fl_linear_spec spec = {made->x.dtype, made->size.inputs,  made->size.outputs,
                                 typical_rows,  made->weights.host, made->bias.host};
    ops->destroy_linear(device, made->linear);
    made->linear = ops->create_linear(device, &spec);
}

static layer random_layer(fl_dtype dtype, shape size, bool biased) {
    layer made = {.size = size};
    made.x = random_array(dtype, size.rows * size.inputs, 1);
    made.weights = random_array(dtype, size.outputs * size.inputs, 0.5F);
    if (biased && dtype != FL_INT8 && dtype != FL_FP8) {
        made.bias = random_array(FL_FP32, size.outputs, 2);
        for (size_t i = 0; i < size.outputs; i++) {
            set(made.bias, i, rounded(dtype, at(made.bias, i)));
        }
    }
    create(&made, size.rows);
    return made;
}

/* The result has a row to spare on each side, which must stay blank. */
static array run(const layer *tested, size_t first, size_t rows) {
    const size_t outputs = tested->size.outputs;
    const array y = blank_array(fl_dtype_of_product(tested->x.dtype), (rows + 2) * outputs);
    ops->run_linear(device, tested->linear, from(y, outputs),
                    from(tested->x, first * tested->size.inputs), rows);
    pull(y);
    require(is_blank(y, outputs - 1) && is_blank(y, (rows + 1) * outputs), "wrote outside Y");
    return y;
}

/* The error allowed before the result is stored, as a share of the sum of |x w|. Errors of K
 * additions grow as its root. Hopper's fp8 sums are said to keep about 14 bits. */
static double summing_error(fl_dtype dtype, size_t inputs) {
    const double additions = 4 + sqrt((double)inputs);
    switch (dtype) {
    case FL_INT8:
        return 0;
    case FL_FP64:
        return additions * 0x1p-52;
    case FL_TF32:
        return 0x1p-9 + additions * 0x1p-23;
    case FL_FP8:
        return 0x1p-9;
    default:
        return additions * 0x1p-23;
    }
}

static void check_row(const layer *tested, array y, size_t row) {
    const shape size = tested->size;
    for (size_t output = 0; output < size.outputs; output++) {
        double sum = tested->bias.count ? at(tested->bias, output) : 0;
        double magnitude = fabs(sum);
        for (size_t k = 0; k < size.inputs; k++) {
            const double term = at(tested->x, row * size.inputs + k) *
                                at(tested->weights, output * size.inputs + k);
            sum += term;
            magnitude += fabs(term);
        }
        require_near(at(y, (row + 1) * size.outputs + output), sum,
                     summing_error(tested->x.dtype, size.inputs) * magnitude +
                         storage_error(y.dtype, sum),
                     "%s %zux%zux%zu, row %zu, output %zu", fl_dtype_name(tested->x.dtype),
                     size.rows, size.inputs, size.outputs, row, output);
    }
}

static void check_layer(const layer *tested) {
    const array y = run(tested, 0, tested->size.rows);
    for (size_t row = 0; row < tested->size.rows; row++) {
        check_row(tested, y, row);
    }
}

Test(linear, every_device_has_the_five_common_types) {
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        cr_expect(types[i] == FL_TF32 || types[i] == FL_FP8 || ops->supports(device, types[i]));
    }
}

Test(linear, it_gives_the_product_and_bias_at_any_size) {
    const shape sizes[] = {{1, 1, 1},    {3, 7, 5},    {17, 32, 96}, {2, 48, 10},
                           {19, 33, 16}, {70, 65, 49}, {5, 1030, 35}};
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        for (size_t i = 0; ops->supports(device, types[type]) && i < 2 * G_N_ELEMENTS(sizes); i++) {
            const layer tested = random_layer(types[type], sizes[i / 2], i % 2);
            check_layer(&tested);
            ops->destroy_linear(device, tested.linear);
        }
    }
}

Test(linear, int8_is_exact_at_the_ends_of_its_range_with_sums_far_above_2_to_the_24) {
    const size_t depths[] = {4099, FL_MAX_INT8_INPUTS};
    for (size_t i = 0; i < G_N_ELEMENTS(depths); i++) {
        const size_t inputs = depths[i];
        layer tested = random_layer(FL_INT8, (shape){4, inputs, 4}, false);
        for (size_t k = 0; k < inputs; k++) {
            const double extremes[] = {-128, 127, 127 - (double)(k % 3)};
            for (size_t row = 0; row < G_N_ELEMENTS(extremes); row++) {
                set(tested.x, row * inputs + k, extremes[row]);
                set(tested.weights, row * inputs + k, extremes[row]);
            }
        }
        push(tested.x);
        create(&tested, 4);
        check_layer(&tested);
        ops->destroy_linear(device, tested.linear);
    }
}

/* More ones than a 16-bit sum can count, then one fewer of minus one. */
Test(linear, sixteen_bit_types_are_summed_in_fp32) {
    const size_t inputs = 2 * 4099 + 1;
    for (size_t type = 1; type < G_N_ELEMENTS(pass_types); type++) {
        layer tested = random_layer(pass_types[type], (shape){1, inputs, 1}, false);
        for (size_t k = 0; k < inputs; k++) {
            set(tested.x, k, k <= inputs / 2 ? 1 : -1);
            set(tested.weights, k, 1);
        }
        push(tested.x);
        create(&tested, 1);
        cr_expect_eq(at(run(&tested, 0, 1), 1), 1);
        ops->destroy_linear(device, tested.linear);
    }
}

static void require_same_rows(const layer *tested, array whole, size_t first, size_t rows) {
    const shape size = tested->size;
    require(same_bits(run(tested, first, rows), size.outputs, whole, (first + 1) * size.outputs,
                      rows * size.outputs),
            "%s %zux%zux%zu: %zu rows from row %zu differ", fl_dtype_name(tested->x.dtype),
            size.rows, size.inputs, size.outputs, rows, first);
}

static void check_independence(fl_dtype dtype, shape size, size_t typical_rows) {
    layer tested = random_layer(dtype, size, true);
    create(&tested, typical_rows);
    const array whole = run(&tested, 0, size.rows);
    check_row(&tested, whole, size.rows - 1);
    const size_t counts[] = {1, 2, 3, 7, 16, 33, 64, 197, 1000, 3941};
    for (size_t i = 0; i < G_N_ELEMENTS(counts) && counts[i] < size.rows; i++) {
        require_same_rows(&tested, whole, (size.rows - counts[i]) * (i % 3) / 2, counts[i]);
    }
    ops->destroy_linear(device, tested.linear);
}

Test(linear, a_row_has_the_same_bits_in_any_place_and_any_number_of_rows) {
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        if (ops->supports(device, types[type])) {
            check_independence(types[type], (shape){70, 160, 48}, 70);
            check_independence(types[type], (shape){41, 131, 37}, 17);
            check_independence(types[type], (shape){9, 96, 32}, 2);
            check_independence(types[type], (shape){9, 96, 32}, 1);
        }
    }
}

/* Libraries keep their cleverest kernels for large shapes. */
Test(linear, rows_are_independent_at_a_transformers_shapes) {
    if (!on_gpu()) {
        check_independence(FL_FP32, (shape){200, 768, 192}, 197);
        return;
    }
    const struct {
        shape size;
        size_t typical_rows;
    } cases[] = {{{4000, 768, 2304}, 50432},
                 {{4000, 3072, 768}, 50432},
                 {{600, 3072, 768}, 197},
                 {{300, 768, 1000}, 256},
                 {{40, 4096, 1024}, 1}};
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        for (size_t i = 0; ops->supports(device, types[type]) && i < G_N_ELEMENTS(cases); i++) {
            check_independence(types[type], cases[i].size, cases[i].typical_rows);
        }
    }
}

Test(linear, one_thread_gives_the_bits_of_two) {
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        if (ops->supports(device, types[type])) {
            use_threads(2);
            layer tested = random_layer(types[type], (shape){37, 1100, 70}, true);
            const array whole = run(&tested, 0, 37);
            ops->destroy_linear(device, g_steal_pointer(&tested.linear));
            use_threads(1);
            create(&tested, 37);
            require_same_rows(&tested, whole, 0, 37);
            require_same_rows(&tested, whole, 5, 1);
            ops->destroy_linear(device, tested.linear);
        }
    }
}

Test(linear, a_nan_input_reaches_its_own_row_and_no_other) {
    const shape size = {5, 21, 11};
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        if (types[type] != FL_INT8 && ops->supports(device, types[type])) {
            const layer tested = random_layer(types[type], size, true);
            set(tested.x, 2 * size.inputs, NAN);
            push(tested.x);
            const array y = run(&tested, 0, size.rows);
            for (size_t i = 0; i < size.rows * size.outputs; i++) {
                require((bool)isnan(at(y, size.outputs + i)) == (i / size.outputs == 2),
                        "%s, element %zu", fl_dtype_name(types[type]), i);
            }
            ops->destroy_linear(device, tested.linear);
        }
    }
}

static void check_weight_access(fl_dtype dtype, shape size) {
    const layer tested = random_layer(dtype, size, true);
    const size_t places[][2] = {{0, 0}, {size.outputs - 1, size.inputs - 1}, {size.outputs / 2, 5}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const size_t index = places[i][0] * size.inputs + places[i][1];
        set(tested.weights, index, -96);
        ops->write_weight(device, tested.linear, places[i][0], places[i][1],
                          fl_bits_at(dtype, tested.weights.host, index));
    }
    check_layer(&tested);
    const array row = blank_array(dtype, size.inputs);
    for (size_t output = 0; output < size.outputs; output++) {
        ops->read_weights(device, tested.linear, output, row.host);
        require(same_bits(row, 0, tested.weights, output * size.inputs, size.inputs),
                "%s, output %zu", fl_dtype_name(dtype), output);
    }
    ops->destroy_linear(device, tested.linear);
}

Test(linear, a_written_weight_is_used_and_read_back_and_changes_no_other) {
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        if (ops->supports(device, types[type])) {
            check_weight_access(types[type], (shape){3, 37, 70});
            check_weight_access(types[type], (shape){3, 64, 32});
        }
    }
}

Test(linear, a_split_handle_runs_the_devices_layer_with_the_same_bits) {
    if (!ops->split) {
        cr_skip_test("this device cannot be split");
    }
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        if (!ops->supports(device, types[type])) {
            continue;
        }
        const layer tested = random_layer(types[type], (shape){37, 1100, 70}, true);
        const array whole = run(&tested, 0, 37);
        fl_device *owner = device;
        device = ops->split(owner);
        cr_assert_not_null(device);
        require_same_rows(&tested, whole, 0, 37);
        require_same_rows(&tested, whole, 5, 1);
        ops->close(device);
        device = owner;
        ops->destroy_linear(device, tested.linear);
    }
}
