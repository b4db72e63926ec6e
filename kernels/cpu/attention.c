/* Attention's products and softmax, apart and fused. Both forms run the same kernels on the same
 * rounded values, and so give the same bits. */
#include "kernels/cpu/cpu.h"

#include <omp.h>

/* Rows of scores held at once by a thread; a multiple of the product kernel's height. */
enum {
    STRIP_ROWS = 24
};

/* One thread's room for one product. */
typedef struct {
    float *panels; /* B, packed */
    float *wide_b; /* B, widened from 16 bits */
    float *a;      /* a strip of A, widened */
    float *c;      /* a strip of C, before it is narrowed */
} product_room;

typedef struct {
    const float *data;
    size_t stride;
} matrix;

static size_t b_floats(const fl_cpu *cpu, const fl_product *product) {
    return fl_round_up(fl_round_up(product->n, cpu->fp32->panel) * product->k, 16);
}

static size_t room_floats(const fl_cpu *cpu, const fl_product *product) {
    return 2 * b_floats(cpu, product) +
           STRIP_ROWS * (fl_round_up(product->k, 16) + fl_round_up(product->n, cpu->fp32->panel));
}

static product_room room_at(const fl_cpu *cpu, const fl_product *product, float *start) {
    float *a = start + 2 * b_floats(cpu, product);
    return (product_room){start, start + b_floats(cpu, product), a,
                          a + STRIP_ROWS * fl_round_up(product->k, 16)};
}

/* `pair` counts the heads of all images. */
static void *row_at(const fl_product *product, const fl_operand *operand, size_t pair, size_t row) {
    const size_t offset = pair / product->heads * operand->image_stride +
                          pair % product->heads * operand->head_stride + row * operand->row_stride;
    return (char *)operand->data + offset * fl_dtype_size(product->dtype);
}

static matrix as_floats(const fl_cpu *cpu, const fl_product *product, const fl_operand *operand,
                        size_t pair, size_t first, size_t rows, size_t columns, float *room) {
    if (product->dtype == FL_FP32) {
        return (matrix){row_at(product, operand, pair, first), operand->row_stride};
    }
    const uint16_t *start = row_at(product, operand, pair, first);
    for (size_t i = 0; i < rows; i++) {
        cpu->rows->widen(product->dtype, room + i * columns, start + i * operand->row_stride,
                         columns);
    }
    return (matrix){room, columns};
}

static matrix b_as_floats(const fl_cpu *cpu, const fl_product *product, size_t pair, float *room) {
    return as_floats(cpu, product, &product->b, pair, 0,
                     product->b_transposed ? product->n : product->k,
                     product->b_transposed ? product->k : product->n, room);
}

static void pack_b(const fl_cpu *cpu, const fl_product *product, size_t pair,
                   const product_room *room) {
    const matrix b = b_as_floats(cpu, product, pair, room->wide_b);
    cpu->fp32->pack(room->panels, b.data, product->b_transposed ? b.stride : 1,
                    product->b_transposed ? 1 : b.stride, product->n, product->k);
}

static void multiply_into_c(const fl_cpu *cpu, const fl_product *product, size_t pair, size_t first,
                            size_t rows, matrix a, const product_room *room) {
    const bool direct = product->dtype == FL_FP32;
    void *c = row_at(product, &product->c, pair, first);
    cpu->fp32->multiply(direct ? c : room->c, direct ? product->c.row_stride : product->n, a.data,
                        a.stride, room->panels, rows, product->n, product->k, product->scale);
    for (size_t i = 0; !direct && i < rows; i++) {
        cpu->rows->narrow(product->dtype, (uint16_t *)c + i * product->c.row_stride,
                          room->c + i * product->n, product->n);
    }
}

/* A thread's part of a product: strips of rows, numbered through all pairs. */
typedef void strip_task(const fl_cpu *cpu, const void *arguments, size_t pair, bool new_pair,
                        size_t first, size_t rows, float *room);

static void for_each_strip(fl_cpu *cpu, const fl_product *product, size_t floats, strip_task *task,
                           const void *arguments) {
    const size_t pairs = product->images * product->heads;
    const size_t strips = (product->m + STRIP_ROWS - 1) / STRIP_ROWS;
    const int threads = fl_cpu_threads_for(cpu, pairs * (product->m + product->k) * product->n);
    float *scratch = fl_cpu_scratch(cpu, (size_t)threads * floats * sizeof(float));
    if (!scratch) {
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        size_t last_pair = SIZE_MAX;
#pragma omp for schedule(static) nowait
        for (size_t strip = 0; strip < pairs * strips; strip++) {
            const size_t pair = strip / strips;
            const size_t first = strip % strips * STRIP_ROWS;
            task(cpu, arguments, pair, pair != last_pair, first,
                 MIN(STRIP_ROWS, product->m - first),
                 scratch + (size_t)omp_get_thread_num() * floats);
            last_pair = pair;
        }
    }
}

static void multiply_strip(const fl_cpu *cpu, const void *arguments, size_t pair, bool new_pair,
                           size_t first, size_t rows, float *scratch) {
    const fl_product *product = arguments;
    const product_room room = room_at(cpu, product, scratch);
    if (new_pair) {
        pack_b(cpu, product, pair, &room);
    }
    const matrix a = as_floats(cpu, product, &product->a, pair, first, rows, product->k, room.a);
    multiply_into_c(cpu, product, pair, first, rows, a, &room);
}

void fl_cpu_run_product(fl_device *device, const fl_product *product) {
    fl_cpu *cpu = (fl_cpu *)device;
    for_each_strip(cpu, product, room_floats(cpu, product), multiply_strip, product);
}

static void attend_strip(const fl_cpu *cpu, const void *arguments, size_t pair, bool new_pair,
                         size_t first, size_t rows, float *scratch) {
    const fl_product *scores = arguments;
    const fl_product *context = scores + 1;
    const product_room keys = room_at(cpu, scores, scratch);
    const product_room values = room_at(cpu, context, scratch + room_floats(cpu, scores));
    if (new_pair) {
        pack_b(cpu, scores, pair, &keys);
        pack_b(cpu, context, pair, &values);
    }
    const size_t stride = fl_round_up(scores->n, cpu->fp32->panel);
    const matrix q = as_floats(cpu, scores, &scores->a, pair, first, rows, scores->k, keys.a);
    cpu->fp32->multiply(keys.c, stride, q.data, q.stride, keys.panels, rows, stride, scores->k,
                        scores->scale);
    for (float *row = keys.c; row < keys.c + rows * stride; row += stride) {
        cpu->rows->softmax(row, cpu->rows->round(scores->dtype, row, scores->n), scores->n);
        cpu->rows->round(scores->dtype, row, scores->n);
    }
    multiply_into_c(cpu, context, pair, first, rows, (matrix){keys.c, stride}, &values);
}

void fl_cpu_attend(fl_device *device, const fl_product *scores, const fl_product *context) {
    fl_cpu *cpu = (fl_cpu *)device;
    const fl_product both[] = {*scores, *context};
    for_each_strip(cpu, scores, room_floats(cpu, scores) + room_floats(cpu, context), attend_strip,
                   both);
}

void fl_cpu_softmax(fl_device *device, fl_dtype dtype, void *to, const void *from, size_t rows,
                    size_t columns, size_t stride) {
    fl_cpu *cpu = (fl_cpu *)device;
    const int threads = fl_cpu_threads_for(cpu, rows * columns);
    const size_t padded = fl_round_up(columns, 16);
    const size_t row_bytes = stride * fl_dtype_size(dtype);
    float *scratch = fl_cpu_scratch(cpu, (size_t)threads * padded * sizeof(float));
    if (!scratch) {
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (size_t row = 0; row < rows; row++) {
        float *values = scratch + (size_t)omp_get_thread_num() * padded;
        cpu->rows->widen(dtype, values, (const char *)from + row * row_bytes, columns);
        cpu->rows->softmax(values, values, columns);
        cpu->rows->narrow(dtype, (char *)to + row * row_bytes, values, columns);
    }
}

typedef struct {
    const fl_product *product;
    const fl_checksum *sums;
} checked_product;

/* Writes the k values of B 1, and after them |B|^2. */
static void sum_b(const fl_cpu *cpu, const fl_product *product, matrix b, float *b_sums) {
    const size_t k = product->k;
    double energy = 0;
    for (size_t i = 0; i < (product->b_transposed ? product->n : k); i++) {
        const float *row = b.data + i * b.stride;
        const fl_row_sums found =
            cpu->fp32->sum_and_energy(row, product->b_transposed ? k : product->n);
        energy += found.energy;
        if (!product->b_transposed) {
            b_sums[i] = (float)found.sum;
        } else if (i == 0) {
            cpu->rows->widen(FL_FP32, b_sums, row, k);
        } else {
            cpu->rows->add(b_sums, b_sums, row, k);
        }
    }
    b_sums[k] = (float)energy;
}

static void expect_strip(const fl_cpu *cpu, const void *arguments, size_t pair, bool new_pair,
                         size_t first, size_t rows, float *scratch) {
    const checked_product *checked = arguments;
    const fl_product *product = checked->product;
    const product_room room = room_at(cpu, product, scratch);
    float *b_sums = room.panels;
    if (new_pair) {
        sum_b(cpu, product, b_as_floats(cpu, product, pair, room.wide_b), b_sums);
    }
    const double scale = product->scale;
    const matrix a = as_floats(cpu, product, &product->a, pair, first, rows, product->k, room.a);
    for (size_t i = 0; i < rows; i++) {
        const fl_row_sums found =
            cpu->fp32->dot_and_energy(a.data + i * a.stride, b_sums, product->k);
        const size_t row = pair * product->m + first + i;
        checked->sums->expected[row] = scale * found.sum;
        checked->sums->input_energy[row] =
            scale * scale * found.energy * b_sums[product->k] / (double)product->k;
    }
}

void fl_cpu_expect_product(fl_device *device, const fl_product *product, const fl_checksum *sums) {
    fl_cpu *cpu = (fl_cpu *)device;
    const checked_product checked = {product, sums};
    for_each_strip(cpu, product, room_floats(cpu, product), expect_strip, &checked);
}

static void observe_strip(const fl_cpu *cpu, const void *arguments, size_t pair, bool new_pair,
                          size_t first, size_t rows, float *scratch) {
    (void)new_pair;
    const checked_product *checked = arguments;
    const fl_product *product = checked->product;
    const matrix c = as_floats(cpu, product, &product->c, pair, first, rows, product->n,
                               room_at(cpu, product, scratch).c);
    for (size_t i = 0; i < rows; i++) {
        fl_cpu_observe_row(cpu, checked->sums, pair * product->m + first + i, c.data + i * c.stride,
                           product->n);
    }
}

void fl_cpu_observe_product(fl_device *device, const fl_product *product, const fl_checksum *sums) {
    fl_cpu *cpu = (fl_cpu *)device;
    fl_checksum whole_rows = *sums;
    whole_rows.tiles = 1;
    whole_rows.tile_columns = product->n;
    whole_rows.precision = FL_FP32;
    const checked_product checked = {product, &whole_rows};
    for_each_strip(cpu, product, room_floats(cpu, product), observe_strip, &checked);
}
