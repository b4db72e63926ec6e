#include "workloads/gemm/reference.h"

#include "kernels/arena.h"

#include <math.h>
#include <omp.h>

/* Outputs that are widened at once, which bounds the memory that the reference needs. */
enum {
    STRIP_OUTPUTS = 512
};

struct fl_reference {
    size_t outputs;
    double *values;       /* [rows][outputs] */
    double *row_norms;    /* |x| */
    double *output_norms; /* |w| */
    double of_norms;      /* an element's tolerance is of_norms |x| |w| + of_value |reference| */
    double of_value;
    double underflow; /* and the gap between the type's smallest values */
};

/* A sum of k products can err by k roundoffs of |x| |w|; errors of either sign leave about the
 * root of that, also where tensor cores truncate. An element's typical size is |x| |w| / sqrt(k).
 * tf32 cuts the operands to 11 bits, and fp8's accumulator is nearly as coarse on some cards. */
static void set_tolerance(fl_reference *reference, fl_dtype dtype, size_t k, double extra) {
    const double root = sqrt((double)k);
    reference->of_norms = extra / root;
    if (!fl_dtype_is_integer(dtype)) {
        reference->of_norms +=
            (16 + root) * fl_dtype_roundoff(dtype == FL_FP64 ? FL_FP64 : FL_FP32);
        reference->of_value = 2 * fl_dtype_roundoff(fl_dtype_of_product(dtype));
        reference->underflow = fl_dtype_decode(fl_dtype_of_product(dtype), 1);
    }
    if (dtype == FL_TF32 || dtype == FL_FP8) {
        reference->of_norms += 0x1p-9 * fmin(1, 8 / root);
    }
}

static double *widen(fl_dtype dtype, const void *matrix, size_t first, size_t rows, size_t k,
                     double *norms) {
    double *wide = g_malloc_n(rows * k, sizeof *wide);
#pragma omp parallel for
    for (size_t row = 0; row < rows; row++) {
        double energy = 0;
        for (size_t i = row * k; i < (row + 1) * k; i++) {
            wide[i] = fl_value_at(dtype, matrix, first * k + i);
            energy += wide[i] * wide[i];
        }
        norms[first + row] = sqrt(energy);
    }
    return wide;
}

static void multiply_extended(double *y, const double *x, const double *w, size_t rows, size_t k,
                              size_t outputs) {
#pragma omp parallel for collapse(2)
    for (size_t row = 0; row < rows; row++) {
        for (size_t output = 0; output < outputs; output++) {
            long double sum = 0;
            for (size_t i = 0; i < k; i++) {
                sum += (long double)x[row * k + i] * w[output * k + i];
            }
            y[row * outputs + output] = (double)sum;
        }
    }
}

/* The CPU's fp64 product shares no kernel with any narrower type's, and is exact for int8. */
static void multiply_fp64(fl_device *cpu, double *y, const double *x, const double *w, size_t rows,
                          size_t k, size_t outputs) {
    const fl_linear_spec strip = {
        .dtype = FL_FP64, .inputs = k, .outputs = outputs, .typical_rows = rows, .weights = w};
    g_autoptr(fl_arena) arena = fl_arena_new(cpu);
    cpu->ops->run_linear(cpu, fl_arena_linear(arena, &strip), y, x, rows);
}

static void compute(fl_reference *reference, fl_device *cpu, const fl_linear_spec *layer,
                    const void *x, size_t rows) {
    const size_t k = layer->inputs;
    g_autofree double *wide_x = widen(layer->dtype, x, 0, rows, k, reference->row_norms);
    g_autofree double *y = g_malloc0_n(rows * MIN(STRIP_OUTPUTS, layer->outputs), sizeof *y);
    for (size_t first = 0; first < layer->outputs; first += STRIP_OUTPUTS) {
        const size_t count = MIN(STRIP_OUTPUTS, layer->outputs - first);
        g_autofree double *w =
            widen(layer->dtype, layer->weights, first, count, k, reference->output_norms);
        if (layer->dtype == FL_FP64) {
            multiply_extended(y, wide_x, w, rows, k, count);
        } else {
            multiply_fp64(cpu, y, wide_x, w, rows, k, count);
        }
        for (size_t i = 0; i < rows * count; i++) {
            reference->values[i / count * layer->outputs + first + i % count] = y[i];
        }
    }
}

fl_reference *fl_reference_new(const fl_linear_spec *layer, const void *x, size_t rows,
                               double tolerance, fl_error *error) {
    fl_device *cpu = fl_device_open("cpu", omp_get_max_threads(), error);
    if (!cpu) {
        return NULL;
    }
    fl_reference *reference = g_new(fl_reference, 1);
    *reference = (fl_reference){
        .outputs = layer->outputs,
        .values = g_malloc_n(rows * layer->outputs, sizeof(double)),
        .row_norms = g_new(double, rows),
        .output_norms = g_new(double, layer->outputs),
    };
    set_tolerance(reference, layer->dtype, layer->inputs, tolerance);
    compute(reference, cpu, layer, x, rows);
    if (!cpu->ops->finish(cpu, error)) {
        g_clear_pointer(&reference, fl_reference_free);
    }
    cpu->ops->close(cpu);
    return reference;
}

void fl_reference_free(fl_reference *reference) {
    if (reference) {
        g_free(reference->values);
        g_free(reference->row_norms);
        g_free(reference->output_norms);
        g_free(reference);
    }
}

double fl_reference_value(const fl_reference *reference, size_t row, size_t column) {
    return reference->values[row * reference->outputs + column];
}

double fl_reference_excess(const fl_reference *reference, size_t row, size_t column, double value) {
    const double expected = fl_reference_value(reference, row, column);
    if (!isfinite(value)) {
        return INFINITY;
    }
    const double tolerance =
        reference->of_norms * reference->row_norms[row] * reference->output_norms[column] +
        reference->of_value * fabs(expected);
    return value == expected ? 0 : fabs(value - expected) / (tolerance + reference->underflow);
}
