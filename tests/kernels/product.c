/* Batched products, their checksums, the softmax, and attention as one operation. */
#include "tests/kernels/fixture.h"

CONFORMANCE_SUITE(product);

enum {
    IMAGES = 2,
    HEADS = 2,
    MATRICES = IMAGES * HEADS
};

/* The heads of a token lie side by side, as a transformer's do, with NaN or blanks between. */
typedef struct {
    array values;
    fl_operand operand;
    size_t rows;
    size_t columns;
} batch;

static size_t place(const batch *matrices, size_t matrix, size_t row, size_t column) {
    const fl_operand operand = matrices->operand;
    return matrix / HEADS * operand.image_stride + matrix % HEADS * operand.head_stride +
           row * operand.row_stride + column;
}

static bool is_gap(const batch *matrices, size_t index) {
    return index % matrices->operand.head_stride >= matrices->columns ||
           index % matrices->operand.image_stride >= matrices->rows * matrices->operand.row_stride;
}

/* `aligned` pads each row to a multiple of eight elements. */
static batch make_batch(fl_dtype dtype, size_t rows, size_t columns, bool aligned, bool filled) {
    const size_t width = aligned ? columns / 8 * 8 + 8 : columns + 1;
    batch made = {.rows = rows, .columns = columns};
    made.operand = (fl_operand){NULL, HEADS * width, width, (rows + 1) * HEADS * width};
    const size_t count = IMAGES * made.operand.image_stride;
    made.values = filled ? random_array(dtype, count, 1) : blank_array(dtype, count);
    made.operand.data = made.values.data;
    for (size_t i = 0; filled && i < count; i++) {
        if (is_gap(&made, i)) {
            set(made.values, i, NAN);
        }
    }
    push(made.values);
    return made;
}

static void pull_batch(const batch *matrices) {
    pull(matrices->values);
    for (size_t i = 0; i < matrices->values.count; i++) {
        require(!is_gap(matrices, i) || is_blank(matrices->values, i), "wrote between rows at %zu",
                i);
    }
}

typedef struct {
    size_t m;
    size_t n;
    size_t k;
    bool aligned;
} shape;

static const shape shapes[] = {{1, 1, 1, false},   {17, 17, 8, true},  {5, 9, 13, false},
                               {33, 70, 64, true}, {18, 64, 37, true}, {2, 67, 99, false}};

typedef struct {
    batch a;
    batch b;
    batch c;
    fl_product product;
} problem;

static problem pose(fl_dtype dtype, shape size, bool transposed) {
    problem p;
    p.a = make_batch(dtype, size.m, size.k, size.aligned, true);
    p.b = make_batch(dtype, transposed ? size.n : size.k, transposed ? size.k : size.n,
                     size.aligned, true);
    p.c = make_batch(dtype, size.m, size.n, size.aligned, false);
    p.product = (fl_product){dtype,       IMAGES,      HEADS,       size.m,     size.n, size.k,
                             p.a.operand, p.b.operand, p.c.operand, transposed, 0.3F};
    return p;
}

static double b_at(const problem *p, size_t matrix, size_t k, size_t n) {
    return at(p->b.values,
              p->product.b_transposed ? place(&p->b, matrix, n, k) : place(&p->b, matrix, k, n));
}

/* An element of C, and the sum of its terms' magnitudes. */
static double reference(const problem *p, size_t matrix, size_t row, size_t n, double *magnitude) {
    double sum = 0;
    for (size_t k = 0; k < p->product.k; k++) {
        const double term = p->product.scale * at(p->a.values, place(&p->a, matrix, row, k)) *
                            b_at(p, matrix, k, n);
        sum += term;
        *magnitude += fabs(term);
    }
    return sum;
}

static void for_each_problem(void (*check)(const problem *p)) {
    for (size_t type = 0; type < G_N_ELEMENTS(pass_types); type++) {
        for (size_t i = 0; i < 2 * G_N_ELEMENTS(shapes); i++) {
            const problem p = pose(pass_types[type], shapes[i / 2], i % 2);
            ops->run_product(device, &p.product);
            pull_batch(&p.c);
            check(&p);
        }
    }
}

static void check_values(const problem *p) {
    const fl_product *product = &p->product;
    for (size_t i = 0; i < MATRICES * product->m * product->n; i++) {
        const size_t matrix = i / product->n / product->m;
        const size_t row = i / product->n % product->m;
        double magnitude = 0;
        const double wanted = reference(p, matrix, row, i % product->n, &magnitude);
        require_near(at(p->c.values, place(&p->c, matrix, row, i % product->n)), wanted,
                     storage_error(product->dtype, wanted) + 0x1p-19 * magnitude,
                     "%s %zux%zux%zu, transposed %d, element %zu", fl_dtype_name(product->dtype),
                     product->m, product->k, product->n, product->b_transposed, i);
    }
}

Test(product, it_gives_the_scaled_product_and_leaves_the_gaps_alone) {
    for_each_problem(check_values);
}

static void *advanced(const batch *matrices, size_t matrix, size_t row) {
    return from(matrices->values, place(matrices, matrix, row, 0));
}

/* The last one or two rows of the last image, by themselves. */
static void check_independence(const problem *p) {
    for (size_t rows = 1; rows <= MIN(2, p->product.m); rows++) {
        const size_t first = p->product.m - rows;
        const batch part = make_batch(p->product.dtype, rows, p->product.n, rows == 1, false);
        fl_product product = p->product;
        product.images = 1;
        product.m = rows;
        product.a.data = advanced(&p->a, MATRICES - HEADS, first);
        product.b.data = advanced(&p->b, MATRICES - HEADS, 0);
        product.c = part.operand;
        ops->run_product(device, &product);
        pull_batch(&part);
        for (size_t i = 0; i < HEADS * rows; i++) {
            require(same_bits(part.values, place(&part, i / rows, i % rows, 0), p->c.values,
                              place(&p->c, MATRICES - HEADS + i / rows, first + i % rows, 0),
                              product.n),
                    "%s, %zu rows of %zux%zux%zu", fl_dtype_name(product.dtype), rows, p->product.m,
                    product.k, product.n);
        }
    }
}

Test(product, a_row_has_the_same_bits_for_any_m_and_any_number_of_images) {
    for_each_problem(check_independence);
}

static void require_row_sums(const problem *p, const checksum *check, size_t index) {
    const fl_product *product = &p->product;
    const size_t matrix = index / product->m;
    const size_t row = index % product->m;
    double expected = 0;
    double observed = 0;
    double magnitude = 0;
    double energies[3] = {0}; /* of A's row, of B and of C's row */
    for (size_t n = 0; n < product->n; n++) {
        const double stored = at(p->c.values, place(&p->c, matrix, row, n));
        expected += reference(p, matrix, row, n, &magnitude);
        observed += stored;
        energies[2] += stored * stored;
    }
    for (size_t k = 0; k < product->k; k++) {
        energies[0] += pow(at(p->a.values, place(&p->a, matrix, row, k)), 2);
        for (size_t n = 0; n < product->n; n++) {
            energies[1] += b_at(p, matrix, k, n) * b_at(p, matrix, k, n);
        }
    }
    const double energy = pow(product->scale, 2) * energies[0] * energies[1] / (double)product->k;
    require_near(at(check->expected, index), expected, 0x1p-20 * magnitude, "expected %zu", index);
    require_near(at(check->input_energy, index), energy, 1e-4 * energy, "energy %zu", index);
    require_near(at(check->trace, 2 * index), observed - expected, 0x1p-19 * magnitude,
                 "difference %zu", index);
    require_near(at(check->trace, 2 * index + 1), energies[2] + energy,
                 1e-4 * (energies[2] + energy), "scale %zu", index);
}

static void check_sums(const problem *p) {
    const size_t rows = MATRICES * p->product.m;
    checksum check = make_checksum(rows, p->product.n, p->product.n, FL_FP32);
    check.sums.threshold = (fl_threshold){.relative = 0.05, .input_gain = 1};
    const size_t struck = place(&p->c, MATRICES - 1, p->product.m - 1, p->product.n - 1);
    set(p->c.values, struck, 1000);
    push(p->c.values);
    ops->expect_product(device, &p->product, &check.sums);
    ops->observe_product(device, &p->product, &check.sums);
    pull_checksum(&check);
    for (size_t row = 0; row < rows; row++) {
        require_near(at(check.alarms, row), row == rows - 1, 0, "the alarm of row %zu", row);
    }
    for (size_t row = 0; row < rows - 1; row += 3) {
        require_row_sums(p, &check, row);
    }
    cr_assert_eq(at(check.alarmed, 0), 1);
}

Test(product, its_checksum_follows_the_formula_and_alarms_on_the_struck_row_alone) {
    for_each_problem(check_sums);
}

/* Row 0 has a score that would overflow, row 1 a masked one, row 2 a NaN, and row 3 an infinity. */
static void check_softmax(fl_dtype dtype, size_t columns, size_t stride) {
    const size_t rows = 37;
    const array scores = random_array(dtype, rows * stride, 3);
    const array result = blank_array(dtype, rows * stride);
    const array alone = blank_array(dtype, stride);
    set(scores, 0, 300);
    set(scores, stride + columns - 1, columns > 1 ? -INFINITY : 0);
    set(scores, 2 * stride + columns / 2, NAN);
    set(scores, 3 * stride + columns - 1, INFINITY);
    push(scores);
    ops->softmax(device, dtype, result.data, scores.data, rows, columns, stride);
    ops->softmax(device, dtype, alone.data, from(scores, 9 * stride), 1, columns, stride);
    pull(result);
    pull(alone);
    cr_assert(same_bits(alone, 0, result, 9 * stride, stride));
    for (size_t row = 0; row < rows; row++) {
        double total = 0;
        for (size_t i = 0; i < columns; i++) {
            total += exp(at(scores, row * stride + i));
        }
        for (size_t i = row * stride; i < (row + 1) * stride; i++) {
            const double wanted = exp(at(scores, i)) / total;
            if (i % stride >= columns) {
                require(is_blank(result, i), "wrote between rows at %zu", i);
            } else if (row == 2 || row == 3) {
                require(isnan(at(result, i)), "element %zu is not NaN", i);
            } else {
                require_near(at(result, i), wanted,
                             storage_error(dtype, wanted) + 1e-5 * wanted + 1e-30,
                             "%s, %zu columns, element %zu", fl_dtype_name(dtype), columns, i);
            }
        }
    }
}

Test(product, the_softmax_is_stable_and_a_nan_or_infinity_takes_its_whole_row) {
    const size_t sizes[][2] = {{1, 1}, {17, 24}, {33, 35}, {64, 64}, {197, 200}, {577, 584}};
    for (size_t type = 0; type < G_N_ELEMENTS(pass_types); type++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            check_softmax(pass_types[type], sizes[i][0], sizes[i][1]);
        }
    }
}

/* `size` is that of the scores: queries, keys, and the width of a head. */
static void check_attention(fl_dtype dtype, shape size) {
    problem scores = pose(dtype, size, true);
    problem context = pose(dtype, (shape){size.m, size.k, size.n, size.aligned}, false);
    set(scores.a.values, 0, NAN);
    push(scores.a.values);
    const size_t stride = (size.n + 7) / 8 * 8;
    const size_t count = MATRICES * size.m * stride;
    const fl_operand dense = {NULL, stride, size.m * stride, HEADS * size.m * stride};
    scores.product.c = context.product.a = dense;
    const batch fused = make_batch(dtype, size.m, size.k, size.aligned, false);
    context.product.c = fused.operand;
    ops->attend(device, &scores.product, &context.product);
    scores.product.c.data = blank_array(dtype, count).data;
    context.product.a.data = blank_array(dtype, count).data;
    context.product.c = context.c.operand;
    use_threads(size.m % 2 ? 1 : 2);
    ops->run_product(device, &scores.product);
    ops->softmax(device, dtype, context.product.a.data, scores.product.c.data, MATRICES * size.m,
                 size.n, stride);
    ops->run_product(device, &context.product);
    pull_batch(&fused);
    pull_batch(&context.c);
    cr_assert(isnan(at(fused.values, 0)) && isfinite(at(fused.values, place(&fused, 1, 0, 0))));
    cr_assert(same_bits(fused.values, 0, context.c.values, 0, fused.values.count),
              "%s, %zu queries, %zu keys, width %zu", fl_dtype_name(dtype), size.m, size.n, size.k);
}

Test(product, fused_attention_gives_the_bits_of_its_three_operations) {
    if (!ops->attend) {
        cr_skip_test("this device has no fused attention");
    }
    const shape sizes[] = {{17, 17, 8, true},  {1, 197, 64, true}, {34, 198, 64, true},
                           {3, 224, 80, true}, {2, 257, 16, true}, {5, 10, 12, false}};
    for (size_t type = 0; type < G_N_ELEMENTS(pass_types); type++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            check_attention(pass_types[type], sizes[i]);
        }
    }
}
