/* The CPU backend: oneDNN for linear layers, our own vector code for the rest, OpenMP for
 * threads. Only fl_cpu_open is used outside this folder; the other functions are the entries of
 * fl_device_ops and what they share. */
#pragma once

#include "kernels/cpu/onednn.h"
#include "kernels/cpu/vector/kernels.h"
#include "kernels/device.h"

#include <glib.h>

fl_device *fl_cpu_open(int threads, fl_error *error);

typedef struct {
    fl_device device;
    fl_onednn onednn;
    const fl_row_kernels *rows;
    const fl_algebra_kernels *fp32;
    const fl_algebra_kernels *fp64;
    const fl_byte_kernels *int8; /* NULL without VNNI */
    void *scratch;
    size_t scratch_bytes;
    double timer_start;
    fl_error error; /* the first failure */
} fl_cpu;

static inline bool fl_cpu_failed(const fl_cpu *cpu) {
    return cpu->error.status != FL_OK;
}

static inline size_t fl_round_up(size_t value, size_t step) {
    return (value + step - 1) / step * step;
}

/* The threads worth waking for a sweep over this many elements. */
int fl_cpu_threads_for(const fl_cpu *cpu, size_t elements);

void *fl_cpu_allocate(fl_device *device, size_t bytes);

/* Aligned memory that lasts until the next call; NULL if the device has failed. */
void *fl_cpu_scratch(fl_cpu *cpu, size_t bytes);

fl_linear *fl_cpu_create_linear(fl_device *device, const fl_linear_spec *spec);
void fl_cpu_destroy_linear(fl_device *device, fl_linear *linear);
void fl_cpu_run_linear(fl_device *device, fl_linear *linear, void *y, const void *x, size_t rows);
void fl_cpu_read_weights(fl_device *device, const fl_linear *linear, size_t output, void *host);
void fl_cpu_write_weight(fl_device *device, fl_linear *linear, size_t output, size_t input,
                         uint64_t bits);

void fl_cpu_run_pass(fl_device *device, const fl_pass *pass);

/* One row's half of a checksum. `values` are doubles if the checksum's precision is fp64, and
 * otherwise floats. */
void fl_cpu_expect_row(const fl_cpu *cpu, const fl_checksum *sums, size_t row, const void *values,
                       size_t columns);
void fl_cpu_observe_row(const fl_cpu *cpu, const fl_checksum *sums, size_t row, const void *values,
                        size_t columns);

void fl_cpu_run_product(fl_device *device, const fl_product *product);
void fl_cpu_expect_product(fl_device *device, const fl_product *product, const fl_checksum *sums);
void fl_cpu_observe_product(fl_device *device, const fl_product *product, const fl_checksum *sums);
void fl_cpu_softmax(fl_device *device, fl_dtype dtype, void *to, const void *from, size_t rows,
                    size_t columns, size_t stride);
void fl_cpu_attend(fl_device *device, const fl_product *scores, const fl_product *context);
