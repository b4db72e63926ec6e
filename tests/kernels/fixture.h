/* The conformance suite's device, and arrays that have a copy on it and a copy on the host.
 *
 * FAULTLINE_TEST_DEVICE names the device: "cpu" if it is not set, and "auto" for a GPU if there is
 * one, with every test skipped if there is none. Arrays last until the test ends. */
#pragma once

#include "base/random.h"
#include "kernels/device.h"

#include <criterion/criterion.h>
#include <glib.h>

/* Criterion runs each test in a process of its own. */
extern fl_device *device;
extern const fl_device_ops *ops;

void open_device(void);
void close_device(void);

#define CONFORMANCE_SUITE(name) TestSuite(name, .init = open_device, .fini = close_device)

/* Another handle to the same device, which the caller closes. */
fl_device *open_again(int threads);

/* Goes on with a handle of `threads` threads. Arrays stay valid; linear layers do not carry over.
 */
void use_threads(int threads);

/* A real card, where full-size shapes are quick. */
bool on_gpu(void);

/* The types of passes and products. */
extern const fl_dtype pass_types[3];

typedef struct {
    fl_dtype dtype;
    size_t count;
    void *host;
    void *data; /* on the device */
} array;

enum {
    BLANK_BYTE = 0x5a
};

array blank_array(fl_dtype dtype, size_t count);

/* Seeded and bell-shaped; int8 is uniform over its whole range. */
array random_array(fl_dtype dtype, size_t count, float deviation);

void push(array values);

/* Fails the test if the device has failed. */
void pull(array values);

double at(array values, size_t index);
void set(array values, size_t index, double value);

/* The device's address of an element. */
void *from(array values, size_t index);

bool is_blank(array values, size_t index);
bool same_bits(array left, size_t left_start, array right, size_t right_start, size_t count);

double rounded(fl_dtype dtype, double value);

/* What storing `value` as `dtype` may lose, among subnormal numbers too. */
double storage_error(fl_dtype dtype, double value);

/* A checksum's arrays. `sums` points into them; its threshold is all zeros. */
typedef struct {
    fl_checksum sums;
    array weight_sums;
    array bias_sums;
    array expected;
    array input_energy;
    array alarms;
    array alarmed;
    array trace; /* a difference, then a squared scale, for each tile */
} checksum;

/* With random weight sums and bias sums, for rows of `columns` values on either side. */
checksum make_checksum(size_t rows, size_t columns, size_t tile_columns, fl_dtype precision);
void pull_checksum(const checksum *check);

/* Criterion reports every passing assertion to its parent, which is too slow for each element. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail(__VA_ARGS__);                                                           \
        }                                                                                          \
    } while (0)

/* NaN is near nothing. `format` must be a literal. */
#define require_near(actual, wanted, tolerance, format, ...)                                       \
    require(fabs((actual) - (wanted)) <= (tolerance), format ": %.17g, not %.17g within %g",       \
            __VA_ARGS__, (double)(actual), (double)(wanted), (double)(tolerance))
