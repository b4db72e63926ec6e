/* Linear layers on the CPU, in every type, from the few that oneDNN multiplies. */
#include "kernels/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    NATIVE,  /* fp32, and bf16 where the processor has it */
    WIDENED, /* 16-bit values around an fp32 product */
    /* int8 with VNNI, on our own kernel, since oneDNN's matmul can pass int32 sums through fp32 and
     * its integer GEMM repacks the weights on every call. */
    BYTES,
    /* int8 without VNNI, on that GEMM. It wants X unsigned, so X is raised by 128, and 128 times
     * the sum of the weights is taken off again. It adds pairs of products in 16 bits, which
     * saturate unless weights lie within 64 of zero, so each weight is split into two halves. */
    HALVES,
    PANELS, /* fp64, which oneDNN lacks, on our own kernel */
} method;

struct fl_linear {
    method method;
    fl_dtype dtype;
    fl_dtype stored; /* the type of `packed` */
    size_t inputs;
    size_t outputs;
    void *packed;
    float *bias;
    int32_t *offsets; /* HALVES: what undoes the raising of X, for each output */
    fl_onednn_product *product;
};

enum {
    PANEL_ROWS = 48
};

static size_t weight_offset(const fl_cpu *cpu, const fl_linear *linear, size_t output,
                            size_t input) {
    if (linear->method == HALVES) {
        return output * linear->inputs + input;
    }
    if (linear->method == BYTES) {
        const size_t lane = output % FL_BYTE_PANEL;
        const size_t place = input % FL_BYTE_GROUP;
        return (output - lane) * fl_round_up(linear->inputs, FL_BYTE_GROUP) +
               (input - place) * FL_BYTE_PANEL + lane * FL_BYTE_GROUP + place;
    }
    if (linear->method != PANELS) {
        return fl_onednn_weight_offset(linear->product, output, input);
    }
    const size_t panel = cpu->fp64->panel;
    return (output / panel * linear->inputs + input) * panel + output % panel;
}

static void pack_panels(fl_cpu *cpu, fl_linear *linear, const double *weights) {
    const size_t count = fl_round_up(linear->outputs, cpu->fp64->panel) * linear->inputs;
    linear->packed = fl_cpu_allocate(&cpu->device, count * sizeof(double));
    if (linear->packed) {
        cpu->fp64->pack(linear->packed, weights, linear->inputs, 1, linear->outputs,
                        linear->inputs);
    }
}

static void pack_for_onednn(fl_cpu *cpu, fl_linear *linear, const void *weights, size_t rows) {
    const fl_onednn_shape shape = {
        .type = linear->stored == FL_BF16 ? dnnl_bf16 : dnnl_f32,
        .inputs = linear->inputs,
        .outputs = linear->outputs,
        .typical_rows = rows,
        .bias = linear->bias,
    };
    linear->product = fl_onednn_plan(&cpu->onednn, &shape, &cpu->error);
    if (linear->product) {
        linear->packed = fl_cpu_allocate(&cpu->device, fl_onednn_packed_bytes(linear->product));
    }
    if (linear->packed) {
        fl_onednn_pack(linear->product, linear->packed, weights, &cpu->error);
    }
}

static void pack_bytes(fl_cpu *cpu, fl_linear *linear, const uint8_t *weights) {
    const size_t count =
        fl_round_up(linear->outputs, FL_BYTE_PANEL) * fl_round_up(linear->inputs, FL_BYTE_GROUP);
    uint8_t *panels = fl_cpu_allocate(&cpu->device, count);
    linear->packed = panels;
    if (!panels) {
        return;
    }
    memset(panels, 0, count);
    for (size_t output = 0; output < linear->outputs; output++) {
        for (size_t input = 0; input < linear->inputs; input++) {
            panels[weight_offset(cpu, linear, output, input)] = *weights++ ^ FL_BYTE_SHIFT;
        }
    }
}

static void store_halves(fl_linear *linear, size_t offset, int weight) {
    int8_t *halves = linear->packed;
    halves[offset] = (int8_t)(weight - weight / 2);
    halves[linear->inputs * linear->outputs + offset] = (int8_t)(weight / 2);
}

static void pack_halves(fl_cpu *cpu, fl_linear *linear, const int8_t *weights) {
    linear->packed = fl_cpu_allocate(&cpu->device, 2 * linear->inputs * linear->outputs);
    if (!linear->packed) {
        return;
    }
    linear->offsets = g_new0(int32_t, linear->outputs);
    for (size_t output = 0; output < linear->outputs; output++) {
        for (size_t i = output * linear->inputs; i < (output + 1) * linear->inputs; i++) {
            linear->offsets[output] -= FL_BYTE_SHIFT * weights[i];
            store_halves(linear, i, weights[i]);
        }
    }
}

static void pack_widened(fl_cpu *cpu, fl_linear *linear, const fl_linear_spec *spec) {
    const size_t count = linear->inputs * linear->outputs;
    float *wide = fl_cpu_allocate(&cpu->device, count * sizeof(float));
    if (wide) {
        cpu->rows->widen(linear->dtype, wide, spec->weights, count);
        pack_for_onednn(cpu, linear, wide, spec->typical_rows);
    }
    free(wide);
}

static method method_for(const fl_cpu *cpu, fl_dtype dtype) {
    if (dtype == FL_FP32 || (dtype == FL_BF16 && cpu->onednn.has_bf16)) {
        return NATIVE;
    }
    if (dtype == FL_FP64) {
        return PANELS;
    }
    if (dtype == FL_INT8) {
        return cpu->int8 ? BYTES : HALVES;
    }
    return WIDENED;
}

fl_linear *fl_cpu_create_linear(fl_device *device, const fl_linear_spec *spec) {
    fl_cpu *cpu = (fl_cpu *)device;
    if (!fl_cpu_failed(cpu) && !device->ops->supports(device, spec->dtype)) {
        fl_error_set(&cpu->error, FL_BAD_INPUT, "the CPU has no %s", fl_dtype_name(spec->dtype));
    }
    if (fl_cpu_failed(cpu)) {
        return NULL;
    }
    const method chosen = method_for(cpu, spec->dtype);
    fl_linear *linear = g_new(fl_linear, 1);
    *linear = (fl_linear){
        .method = chosen,
        .dtype = spec->dtype,
        .stored = chosen == WIDENED ? FL_FP32 : spec->dtype,
        .inputs = spec->inputs,
        .outputs = spec->outputs,
        .bias = g_memdup2(spec->bias, spec->outputs * sizeof(float)),
    };
    switch (chosen) {
    case NATIVE:
        pack_for_onednn(cpu, linear, spec->weights, spec->typical_rows);
        break;
    case WIDENED:
        pack_widened(cpu, linear, spec);
        break;
    case BYTES:
        pack_bytes(cpu, linear, spec->weights);
        break;
    case HALVES:
        pack_halves(cpu, linear, spec->weights);
        break;
    case PANELS:
        pack_panels(cpu, linear, spec->weights);
        break;
    }
    if (fl_cpu_failed(cpu)) {
        fl_cpu_destroy_linear(device, linear);
        return NULL;
    }
    return linear;
}

void fl_cpu_destroy_linear(fl_device *device, fl_linear *linear) {
    (void)device;
    if (linear) {
        fl_onednn_free(linear->product);
        free(linear->packed);
        g_free(linear->bias);
        g_free(linear->offsets);
        g_free(linear);
    }
}

static void run_widened(fl_cpu *cpu, fl_linear *linear, uint16_t *y, const uint16_t *x,
                        size_t rows) {
    const size_t k = linear->inputs;
    const size_t n = linear->outputs;
    const size_t x_count = fl_round_up(rows * k, 16);
    float *wide_x = fl_cpu_scratch(cpu, (x_count + rows * n) * sizeof(float));
    if (!wide_x) {
        return;
    }
    float *wide_y = wide_x + x_count;
#pragma omp parallel for num_threads(fl_cpu_threads_for(cpu, rows *k))
    for (size_t row = 0; row < rows; row++) {
        cpu->rows->widen(linear->dtype, wide_x + row * k, x + row * k, k);
    }
    fl_onednn_run(&cpu->onednn, linear->product, wide_y, wide_x, rows, &cpu->error);
#pragma omp parallel for num_threads(fl_cpu_threads_for(cpu, rows *n))
    for (size_t row = 0; row < rows; row++) {
        cpu->rows->narrow(linear->dtype, y + row * n, wide_y + row * n, n);
    }
}

static void run_bytes(fl_cpu *cpu, const fl_linear *linear, int32_t *y, const int8_t *x,
                      size_t rows) {
    const size_t k = linear->inputs;
    const size_t n = linear->outputs;
    int32_t *first_sums = fl_cpu_scratch(cpu, rows * sizeof *first_sums);
    if (!first_sums) {
        return;
    }
#pragma omp parallel num_threads(fl_cpu_threads_for(cpu, rows *n *k / 64))
    {
#pragma omp for
        for (size_t row = 0; row < rows; row++) {
            first_sums[row] = cpu->int8->first_sum(x + row * k, k);
        }
#pragma omp for collapse(2) nowait
        for (size_t row = 0; row < rows; row += PANEL_ROWS) {
            for (size_t column = 0; column < n; column += FL_BYTE_PANEL) {
                const uint8_t *panel =
                    (const uint8_t *)linear->packed + weight_offset(cpu, linear, column, 0);
                cpu->int8->multiply(y + row * n + column, n, x + row * k, first_sums + row, panel,
                                    MIN(PANEL_ROWS, rows - row), n - column, k);
            }
        }
    }
}

static void run_halves(fl_cpu *cpu, const fl_linear *linear, int32_t *y, const uint8_t *x,
                       size_t rows) {
    const size_t k = linear->inputs;
    uint8_t *raised = fl_cpu_scratch(cpu, rows * k);
    if (!raised) {
        return;
    }
#pragma omp parallel for simd num_threads(fl_cpu_threads_for(cpu, rows *k / 4))
    for (size_t i = 0; i < rows * k; i++) {
        raised[i] = x[i] ^ FL_BYTE_SHIFT;
    }
    for (size_t half = 0; half < 2 && !fl_cpu_failed(cpu); half++) {
        const int8_t *weights = (const int8_t *)linear->packed + half * linear->outputs * k;
        fl_onednn_multiply_integers(y, raised, weights, half ? NULL : linear->offsets, rows, k,
                                    linear->outputs, &cpu->error);
    }
}

static void run_panels(const fl_cpu *cpu, const fl_linear *linear, double *y, const double *x,
                       size_t rows) {
    const size_t k = linear->inputs;
    const size_t n = linear->outputs;
    const size_t panel = cpu->fp64->panel;
#pragma omp parallel for collapse(2) num_threads(fl_cpu_threads_for(cpu, rows *n *k / 16))
    for (size_t row = 0; row < rows; row += PANEL_ROWS) {
        for (size_t column = 0; column < n; column += panel) {
            const size_t height = MIN(PANEL_ROWS, rows - row);
            const size_t width = MIN(panel, n - column);
            double *tile = y + row * n + column;
            cpu->fp64->multiply(tile, n, x + row * k, k, (double *)linear->packed + column * k,
                                height, width, k, 1);
            for (size_t i = 0; linear->bias && i < height; i++) {
                for (size_t j = 0; j < width; j++) {
                    tile[i * n + j] += linear->bias[column + j];
                }
            }
        }
    }
}

void fl_cpu_run_linear(fl_device *device, fl_linear *linear, void *y, const void *x, size_t rows) {
    fl_cpu *cpu = (fl_cpu *)device;
    if (fl_cpu_failed(cpu) || rows == 0) {
        return;
    }
    switch (linear->method) {
    case NATIVE:
        fl_onednn_run(&cpu->onednn, linear->product, y, x, rows, &cpu->error);
        break;
    case WIDENED:
        run_widened(cpu, linear, y, x, rows);
        break;
    case BYTES:
        run_bytes(cpu, linear, y, x, rows);
        break;
    case HALVES:
        run_halves(cpu, linear, y, x, rows);
        break;
    case PANELS:
        run_panels(cpu, linear, y, x, rows);
        break;
    }
}

static uint64_t read_weight(const fl_cpu *cpu, const fl_linear *linear, size_t output,
                            size_t input) {
    const size_t offset = weight_offset(cpu, linear, output, input);
    if (linear->method == WIDENED) {
        return fl_dtype_encode(linear->dtype, ((float *)linear->packed)[offset]);
    }
    uint64_t bits = fl_bits_at(linear->stored, linear->packed, offset);
    if (linear->method == BYTES) {
        bits ^= FL_BYTE_SHIFT;
    } else if (linear->method == HALVES) {
        const size_t other = weight_offset(cpu, linear, linear->outputs + output, input);
        bits = (uint8_t)(bits + fl_bits_at(FL_INT8, linear->packed, other));
    }
    return bits;
}

void fl_cpu_read_weights(fl_device *device, const fl_linear *linear, size_t output, void *host) {
    const fl_cpu *cpu = (fl_cpu *)device;
    for (size_t input = 0; linear && input < linear->inputs; input++) {
        const uint64_t bits = fl_cpu_failed(cpu) ? 0 : read_weight(cpu, linear, output, input);
        fl_set_bits_at(linear->dtype, host, input, bits);
    }
}

void fl_cpu_write_weight(fl_device *device, fl_linear *linear, size_t output, size_t input,
                         uint64_t bits) {
    const fl_cpu *cpu = (fl_cpu *)device;
    if (fl_cpu_failed(cpu)) {
        return;
    }
    const size_t offset = weight_offset(cpu, linear, output, input);
    if (linear->method == WIDENED) {
        ((float *)linear->packed)[offset] = (float)fl_dtype_decode(linear->dtype, bits);
    } else if (linear->method == BYTES) {
        ((uint8_t *)linear->packed)[offset] = (uint8_t)(bits ^ FL_BYTE_SHIFT);
    } else if (linear->method == HALVES) {
        const int weight = (int)fl_dtype_decode(FL_INT8, bits);
        const int old = (int)fl_dtype_decode(FL_INT8, read_weight(cpu, linear, output, input));
        linear->offsets[output] -= FL_BYTE_SHIFT * (weight - old);
        store_halves(linear, offset, weight);
    } else {
        fl_set_bits_at(linear->stored, linear->packed, offset, bits);
    }
}
