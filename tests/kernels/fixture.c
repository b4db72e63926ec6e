#include "tests/kernels/fixture.h"

#include <stdlib.h>
#include <string.h>

fl_device *device;
const fl_device_ops *ops;
const fl_dtype pass_types[3] = {FL_FP32, FL_FP16, FL_BF16};

static fl_device *owner; /* of the arrays */
static GArray *arrays;

static const char *request(void) {
    const char *name = getenv("FAULTLINE_TEST_DEVICE");
    return name ? name : "cpu";
}

fl_device *open_again(int threads) {
    fl_error error;
    fl_device *opened = fl_device_open(request(), threads, &error);
    require(opened, "%s", error.message);
    return opened;
}

void open_device(void) {
    fl_error error;
    if (strcmp(request(), "auto") == 0 && fl_device_count_gpus(&error) == 0) {
        cr_log_warn("Skipped, with no GPU: %s", error.message);
        cr_skip_test();
    }
    owner = open_again(2);
    device = owner;
    ops = device->ops;
    arrays = g_array_new(false, false, sizeof(array));
}

static void finish(fl_device *handle) {
    fl_error error;
    require(ops->finish(handle, &error), "%s", error.message);
}

static void return_to_owner(void) {
    finish(device);
    if (device != owner) {
        ops->close(device);
        device = owner;
    }
}

void use_threads(int threads) {
    return_to_owner();
    device = open_again(threads);
}

void close_device(void) {
    if (!owner) {
        return;
    }
    if (device != owner) {
        ops->close(device);
    }
    for (unsigned i = 0; i < arrays->len; i++) {
        ops->release(owner, g_array_index(arrays, array, i).data);
        g_free(g_array_index(arrays, array, i).host);
    }
    g_array_unref(arrays);
    ops->close(owner);
}

bool on_gpu(void) {
    return g_str_has_prefix(device->id, "cuda");
}

static size_t bytes_of(array values) {
    return values.count * fl_dtype_size(values.dtype);
}

static array new_array(fl_dtype dtype, size_t count) {
    array values = {.dtype = dtype, .count = count};
    values.host = g_malloc(bytes_of(values));
    values.data = ops->allocate(owner, bytes_of(values));
    g_array_append_val(arrays, values);
    finish(owner);
    return values;
}

array blank_array(fl_dtype dtype, size_t count) {
    const array values = new_array(dtype, count);
    memset(values.host, BLANK_BYTE, bytes_of(values));
    push(values);
    return values;
}

array random_array(fl_dtype dtype, size_t count, float deviation) {
    const array values = new_array(dtype, count);
    fl_random random = fl_random_stream(1, "conformance", arrays->len);
    if (dtype == FL_INT8) {
        for (size_t i = 0; i < count; i++) {
            fl_set_bits_at(dtype, values.host, i, fl_random_bits(&random));
        }
    } else {
        g_autofree float *floats = g_new(float, count);
        fl_random_fill(&random, floats, count, deviation);
        fl_from_floats(dtype, values.host, floats, count);
    }
    /* A third needs every bit of a double, so that arithmetic in floats shows. */
    for (size_t i = 0; dtype == FL_FP64 && i < count; i++) {
        set(values, i, at(values, i) * (4.0 / 3));
    }
    push(values);
    return values;
}

void push(array values) {
    ops->upload(device, values.data, values.host, bytes_of(values));
}

void pull(array values) {
    ops->download(device, values.host, values.data, bytes_of(values));
    finish(device);
}

double at(array values, size_t index) {
    return fl_value_at(values.dtype, values.host, index);
}

void set(array values, size_t index, double value) {
    fl_set_bits_at(values.dtype, values.host, index, fl_dtype_encode(values.dtype, value));
}

void *from(array values, size_t index) {
    return (char *)values.data + index * fl_dtype_size(values.dtype);
}

bool is_blank(array values, size_t index) {
    uint64_t blank = 0;
    memset(&blank, BLANK_BYTE, fl_dtype_size(values.dtype));
    return fl_bits_at(values.dtype, values.host, index) == blank;
}

bool same_bits(array left, size_t left_start, array right, size_t right_start, size_t count) {
    const size_t size = fl_dtype_size(left.dtype);
    return memcmp((char *)left.host + left_start * size, (char *)right.host + right_start * size,
                  count * size) == 0;
}

double rounded(fl_dtype dtype, double value) {
    return fl_dtype_decode(dtype, fl_dtype_encode(dtype, value));
}

double storage_error(fl_dtype dtype, double value) {
    return fl_dtype_is_integer(dtype)
               ? 0
               : fl_dtype_roundoff(dtype) * fabs(value) + fl_dtype_decode(dtype, 1);
}

checksum make_checksum(size_t rows, size_t columns, size_t tile_columns, fl_dtype precision) {
    const size_t tiles = (columns + tile_columns - 1) / tile_columns;
    checksum check;
    check.weight_sums = random_array(precision == FL_FP64 ? FL_FP64 : FL_FP32, tiles * columns, 1);
    check.bias_sums = random_array(FL_FP64, tiles, 1);
    check.expected = random_array(FL_FP64, rows * tiles, 1);
    check.input_energy = blank_array(FL_FP64, rows);
    check.alarms = blank_array(FL_INT8, rows);
    check.alarmed = blank_array(FL_INT32, 1);
    check.trace = blank_array(FL_FP64, 2 * rows * tiles);
    for (size_t row = 0; row < rows; row++) {
        set(check.input_energy, row, 3);
    }
    push(check.input_energy);
    set(check.alarmed, 0, 0);
    push(check.alarmed);
    check.sums = (fl_checksum){
        .tiles = tiles,
        .tile_columns = tile_columns,
        .precision = precision,
        .weight_sums = check.weight_sums.data,
        .bias_sums = check.bias_sums.data,
        .expected = check.expected.data,
        .input_energy = check.input_energy.data,
        .alarms = check.alarms.data,
        .alarmed = check.alarmed.data,
        .trace = check.trace.data,
    };
    return check;
}

void pull_checksum(const checksum *check) {
    pull(check->expected);
    pull(check->input_energy);
    pull(check->alarms);
    pull(check->alarmed);
    pull(check->trace);
}
