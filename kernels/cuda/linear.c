/* Linear layers. K and N are padded with zeros to the sizes that tensor cores need; X and Y pass
 * through scratch memory only when they are not of those sizes already. */
#include "kernels/cuda/algorithm.h"

#include <glib.h>

enum {
    FP8_CAPABILITY = 89,
    SCRATCH_ALIGNMENT = 256
};

/* The bytes in a row, as the caller has it and as cuBLASLt sees it. */
typedef struct {
    size_t dense;
    size_t padded;
} row_size;

struct fl_linear {
    fl_algorithm algorithm;
    row_size x_row; /* and W's */
    row_size y_row;
    char *weights;
    void *bias;
};

bool fl_cuda_supports(fl_device *device, fl_dtype dtype) {
    if (dtype == FL_FP8) {
        return ((fl_cuda *)device)->capability >= FP8_CAPABILITY;
    }
    return dtype != FL_INT32 && dtype != FL_INT64;
}

static bool clear(fl_cuda *cuda, void *memory, size_t bytes) {
    return fl_cuda_check(cuda, cudaMemsetAsync(memory, 0, bytes, cuda->stream), "clear memory");
}

/* Fills `padded_rows` rows of `to` with `rows` dense rows of `from`, and zeros around them. */
static bool pad(fl_cuda *cuda, void *to, size_t padded_rows, const void *from, size_t rows,
                row_size row) {
    return clear(cuda, to, padded_rows * row.padded) &&
           fl_cuda_check(cuda,
                         cudaMemcpy2DAsync(to, row.padded, from, row.dense, row.dense, rows,
                                           cudaMemcpyDeviceToDevice, cuda->stream),
                         "pad a matrix");
}

static bool unpad(fl_cuda *cuda, void *to, const void *from, size_t rows, row_size row) {
    return fl_cuda_check(cuda,
                         cudaMemcpy2DAsync(to, row.dense, from, row.padded, row.dense, rows,
                                           cudaMemcpyDeviceToDevice, cuda->stream),
                         "copy a padded matrix");
}

static bool load_weights(fl_cuda *cuda, fl_linear *linear, const fl_linear_spec *spec) {
    const row_size row = linear->x_row;
    const size_t padded_rows = linear->algorithm.outputs;
    linear->weights = fl_cuda_allocate(&cuda->device, padded_rows * row.padded);
    if (!linear->weights) {
        return false;
    }
    if (row.dense == row.padded && spec->outputs == padded_rows) {
        fl_cuda_upload(&cuda->device, linear->weights, spec->weights, spec->outputs * row.dense);
        return true;
    }
    void *dense = fl_cuda_allocate(&cuda->device, spec->outputs * row.dense);
    fl_cuda_upload(&cuda->device, dense, spec->weights, spec->outputs * row.dense);
    const bool loaded = dense && pad(cuda, linear->weights, padded_rows, dense, spec->outputs, row);
    fl_cuda_release(&cuda->device, dense);
    return loaded;
}

static bool load_bias(fl_cuda *cuda, fl_linear *linear, const fl_linear_spec *spec) {
    g_autofree void *host = g_malloc0(linear->y_row.padded);
    fl_from_floats(fl_dtype_of_product(spec->dtype), host, spec->bias, spec->outputs);
    linear->bias = fl_cuda_allocate(&cuda->device, linear->y_row.padded);
    fl_cuda_upload(&cuda->device, linear->bias, host, linear->y_row.padded);
    return linear->bias != NULL;
}

static bool check_spec(fl_cuda *cuda, const fl_linear_spec *spec) {
    if (!fl_cuda_supports(&cuda->device, spec->dtype)) {
        return fl_fail(&cuda->failure, FL_BAD_INPUT, "%s (%s) has no products in %s",
                       cuda->device.id, cuda->device.name, fl_dtype_name(spec->dtype));
    }
    if (spec->dtype == FL_INT8 && spec->inputs > FL_MAX_INT8_INPUTS) {
        return fl_fail(&cuda->failure, FL_BAD_INPUT,
                       "int8 sums over %zu inputs could overflow; the limit is %d", spec->inputs,
                       FL_MAX_INT8_INPUTS);
    }
    return true;
}

fl_linear *fl_cuda_create_linear(fl_device *device, const fl_linear_spec *spec) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (!cuda || !check_spec(cuda, spec)) {
        return NULL;
    }
    const size_t x_size = fl_dtype_size(spec->dtype);
    const size_t y_size = fl_dtype_size(fl_dtype_of_product(spec->dtype));
    const size_t step = FL_BLAS_ALIGNMENT / x_size;
    fl_linear *linear = g_new0(fl_linear, 1);
    linear->algorithm.dtype = spec->dtype;
    linear->algorithm.inputs = fl_runs(spec->inputs, step) * step;
    linear->algorithm.outputs = fl_runs(spec->outputs, step) * step;
    linear->x_row = (row_size){spec->inputs * x_size, linear->algorithm.inputs * x_size};
    linear->y_row = (row_size){spec->outputs * y_size, linear->algorithm.outputs * y_size};
    if (!load_weights(cuda, linear, spec) || (spec->bias && !load_bias(cuda, linear, spec)) ||
        !fl_algorithm_choose(cuda, &linear->algorithm, spec->typical_rows, linear->bias)) {
        fl_cuda_destroy_linear(device, linear);
        return NULL;
    }
    return linear;
}

void fl_cuda_destroy_linear(fl_device *device, fl_linear *linear) {
    if (linear) {
        fl_cuda_release(device, linear->weights);
        fl_cuda_release(device, linear->bias);
        fl_algorithm_clear(&linear->algorithm);
        g_free(linear);
    }
}

static bool usable_in_place(const void *matrix, row_size row) {
    return row.dense == row.padded && (uintptr_t)matrix % FL_BLAS_ALIGNMENT == 0;
}

/* Computes `rows` rows as the first of a product of `slab` rows. */
static bool run_slab(fl_cuda *cuda, fl_linear *linear, void *y, const void *x, size_t rows,
                     size_t slab) {
    const bool pad_x = rows < slab || !usable_in_place(x, linear->x_row);
    const bool pad_y = rows < slab || !usable_in_place(y, linear->y_row);
    if (!pad_x && !pad_y) {
        return fl_algorithm_run(cuda, &linear->algorithm, y, x, linear->weights, slab);
    }
    const size_t x_bytes =
        pad_x ? fl_runs(slab * linear->x_row.padded, SCRATCH_ALIGNMENT) * SCRATCH_ALIGNMENT : 0;
    char *scratch = fl_cuda_scratch(cuda, x_bytes + (pad_y ? slab * linear->y_row.padded : 0));
    return scratch && (!pad_x || pad(cuda, scratch, slab, x, rows, linear->x_row)) &&
           fl_algorithm_run(cuda, &linear->algorithm, pad_y ? scratch + x_bytes : y,
                            pad_x ? scratch : x, linear->weights, slab) &&
           (!pad_y || unpad(cuda, y, scratch + x_bytes, rows, linear->y_row));
}

void fl_cuda_run_linear(fl_device *device, fl_linear *linear, void *y, const void *x, size_t rows) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (!cuda || rows == 0) {
        return;
    }
    /* Another algorithm would give other bits, so a refused shape is cut to the accepted one. */
    const size_t slab =
        fl_algorithm_takes(cuda, &linear->algorithm, rows) ? rows : linear->algorithm.tuned_rows;
    for (size_t row = 0; row < rows; row += slab) {
        if (!run_slab(cuda, linear, (char *)y + row * linear->y_row.dense,
                      (const char *)x + row * linear->x_row.dense, fl_least(rows - row, slab),
                      slab)) {
            return;
        }
    }
}

void fl_cuda_read_weights(fl_device *device, const fl_linear *linear, size_t output, void *host) {
    if (linear) {
        fl_cuda_download(device, host, linear->weights + output * linear->x_row.padded,
                         linear->x_row.dense);
    }
}

void fl_cuda_write_weight(fl_device *device, fl_linear *linear, size_t output, size_t input,
                          uint64_t bits) {
    if (linear) {
        /* Every CUDA host is little-endian, so the weight is the first bytes of `bits`. */
        const size_t size = fl_dtype_size(linear->algorithm.dtype);
        fl_cuda_upload(device, linear->weights + output * linear->x_row.padded + input * size,
                       &bits, size);
    }
}
