#include "workloads/vit/input/resample.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* Weights are fixed-point numbers, and each of the two passes rounds to bytes. */
enum {
    FRACTION_BITS = 22,
    ONE = 1 << FRACTION_BITS,
};

typedef int32_t wide_pixel __attribute__((vector_size(FL_PIXEL_BYTES * 4), may_alias, aligned(4)));

/* Output i is a weighted sum of `counts[i]` inputs from `starts[i]` on. */
typedef struct {
    size_t outputs;
    size_t first; /* the first input that any output reads; `starts` count from it */
    size_t inputs;
    size_t stride;
    size_t *starts;
    size_t *counts;
    int32_t *weights; /* [outputs][stride] */
} kernel;

static double filter_weight(fl_filter filter, double offset) {
    double x = fabs(offset);
    if (filter == FL_BILINEAR) {
        return x < 1 ? 1 - x : 0;
    }
    /* Keys' cubic, with a = -1/2. */
    if (x < 1) {
        return (1.5 * x - 2.5) * x * x + 1;
    }
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static kernel make_kernel(const fl_axis *axis, fl_filter filter) {
    double scale = (double)axis->size / (double)axis->resized;
    double stretch = fmax(scale, 1);
    double reach = (filter == FL_BILINEAR ? 1 : 2) * stretch;
    kernel made = {.outputs = axis->kept, .stride = 2 * (size_t)ceil(reach) + 1};
    made.starts = g_new(size_t, made.outputs);
    made.counts = g_new(size_t, made.outputs);
    made.weights = g_new(int32_t, made.outputs * made.stride);
    g_autofree double *exact = g_new(double, made.stride);
    for (size_t i = 0; i < made.outputs; i++) {
        double centre = ((double)(axis->first_kept + i) + 0.5) * scale;
        size_t start = (size_t)fmax(centre - reach + 0.5, 0);
        size_t count = (size_t)fmin(centre + reach + 0.5, (double)axis->size) - start;
        double sum = 0;
        for (size_t tap = 0; tap < count; tap++) {
            double offset = ((double)(start + tap) - centre + 0.5) * (1 / stretch);
            exact[tap] = filter_weight(filter, offset);
            sum += exact[tap];
        }
        for (size_t tap = 0; tap < count; tap++) {
            double weight = exact[tap] / sum * ONE;
            made.weights[i * made.stride + tap] = (int32_t)(weight + copysign(0.5, weight));
        }
        if (i == 0) {
            made.first = axis->first + start;
        }
        made.starts[i] = axis->first + start - made.first;
        made.counts[i] = count;
        made.inputs = made.starts[i] + count;
    }
    return made;
}

static void free_kernel(kernel *made) {
    g_free(made->starts);
    g_free(made->counts);
    g_free(made->weights);
}

static inline void round_to_bytes(const int32_t *restrict sums, uint8_t *restrict bytes,
                                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        int32_t value = (sums[i] + ONE / 2) >> FRACTION_BITS;
        value = MAX(value, 0);
        bytes[i] = (uint8_t)MIN(value, 255);
    }
}

/* Both passes read rows that are `stride` bytes apart, and return packed rows. */
VECTORISED static uint8_t *pass_across(const kernel *across, const uint8_t *bytes, size_t stride,
                                       size_t rows) {
    size_t read = across->inputs * FL_PIXEL_BYTES;
    size_t written = across->outputs * FL_PIXEL_BYTES;
    uint8_t *result = g_malloc(rows * written);
    g_autofree int32_t *widened = g_new(int32_t, read);
    g_autofree int32_t *sums = g_new(int32_t, written);
    for (size_t y = 0; y < rows; y++) {
        for (size_t i = 0; i < read; i++) {
            widened[i] = bytes[y * stride + i];
        }
        for (size_t x = 0; x < across->outputs; x++) {
            const wide_pixel *pixels = (const wide_pixel *)widened + across->starts[x];
            const int32_t *weights = across->weights + x * across->stride;
            wide_pixel sum = {0};
            for (size_t tap = 0; tap < across->counts[x]; tap++) {
                sum += pixels[tap] * weights[tap];
            }
            ((wide_pixel *)sums)[x] = sum;
        }
        round_to_bytes(sums, result + y * written, written);
    }
    return result;
}

VECTORISED static uint8_t *pass_down(const kernel *down, const uint8_t *bytes, size_t stride,
                                     size_t columns) {
    size_t written = columns * FL_PIXEL_BYTES;
    uint8_t *result = g_malloc(down->outputs * written);
    g_autofree int32_t *sums = g_new(int32_t, written);
    for (size_t y = 0; y < down->outputs; y++) {
        memset(sums, 0, written * sizeof *sums);
        for (size_t tap = 0; tap < down->counts[y]; tap++) {
            const uint8_t *row = bytes + (down->starts[y] + tap) * stride;
            int32_t weight = down->weights[y * down->stride + tap];
            for (size_t i = 0; i < written; i++) {
                sums[i] += row[i] * weight;
            }
        }
        round_to_bytes(sums, result + y * written, written);
    }
    return result;
}

uint8_t *fl_resample(const fl_pixels *image, const fl_axis *rows, const fl_axis *columns,
                     fl_filter filter) {
    kernel down = make_kernel(rows, filter);
    kernel across = make_kernel(columns, filter);
    size_t stride = image->width * FL_PIXEL_BYTES;
    const uint8_t *corner = image->bytes + down.first * stride + across.first * FL_PIXEL_BYTES;
    /* The order changes the rounding. This is Pillow's choice from version 13 on. */
    bool down_first = rows->size > rows->resized &&
                      rows->size + 2 * columns->resized > rows->resized + 2 * columns->size;
    uint8_t *result = NULL;
    if (down_first) {
        g_autofree uint8_t *half = pass_down(&down, corner, stride, across.inputs);
        result = pass_across(&across, half, across.inputs * FL_PIXEL_BYTES, down.outputs);
    } else {
        g_autofree uint8_t *half = pass_across(&across, corner, stride, down.inputs);
        result = pass_down(&down, half, across.outputs * FL_PIXEL_BYTES, across.outputs);
    }
    free_kernel(&down);
    free_kernel(&across);
    return result;
}
