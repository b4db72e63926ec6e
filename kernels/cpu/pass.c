/* The row pass. Each row goes through all of its stages while it is in the first-level cache. */
#include "kernels/cpu/cpu.h"

#include <omp.h>

/* One thread's room for a row. */
typedef struct {
    float *values;
    float *addend;
    double *doubles;
} row_buffers;

static double as_stored(const fl_checksum *sums, double sum) {
    return sums->precision == FL_FP16 ? fl_dtype_decode(FL_FP16, fl_dtype_encode(FL_FP16, sum))
                                      : sum;
}

static const fl_algebra_kernels *algebra_for(const fl_cpu *cpu, const fl_checksum *sums) {
    return sums->precision == FL_FP64 ? cpu->fp64 : cpu->fp32;
}

void fl_cpu_expect_row(const fl_cpu *cpu, const fl_checksum *sums, size_t row, const void *values,
                       size_t columns) {
    const fl_algebra_kernels *algebra = algebra_for(cpu, sums);
    double *expected = sums->expected + row * sums->tiles;
    if (sums->tiles == 1) {
        const fl_row_sums found = algebra->dot_and_energy(values, sums->weight_sums, columns);
        expected[0] = found.sum;
        sums->input_energy[row] = found.energy;
    } else {
        algebra->dots(expected, values, sums->weight_sums, sums->tiles, columns);
        sums->input_energy[row] = algebra->sum_and_energy(values, columns).energy;
    }
    for (size_t tile = 0; tile < sums->tiles; tile++) {
        expected[tile] = as_stored(sums, expected[tile] + sums->bias_sums[tile]);
    }
}

void fl_cpu_observe_row(const fl_cpu *cpu, const fl_checksum *sums, size_t row, const void *values,
                        size_t columns) {
    fl_row_sums tiles[FL_MAX_TILES];
    algebra_for(cpu, sums)->sum_tiles(tiles, values, columns, sums->tiles, sums->tile_columns);
    bool alarm = false;
    for (size_t tile = 0; tile < sums->tiles; tile++) {
        const fl_row_sums found = tiles[tile];
        const size_t place = row * sums->tiles + tile;
        const fl_discrepancy discrepancy =
            fl_checksum_discrepancy(&sums->threshold, as_stored(sums, found.sum),
                                    sums->expected[place], found.energy, sums->input_energy[row]);
        alarm |= fl_checksum_alarm(&sums->threshold, discrepancy);
        if (sums->trace) {
            sums->trace[place] = discrepancy;
        }
    }
    sums->alarms[row] = alarm;
    if (alarm) {
#pragma omp atomic write
        *sums->alarmed = 1;
    }
}

static const float *as_floats(const fl_cpu *cpu, fl_dtype dtype, const void *stored, size_t columns,
                              float *room) {
    if (dtype == FL_FP32) {
        return stored;
    }
    cpu->rows->widen(dtype, room, stored, columns);
    return room;
}

/* A row in the type that the checksum adds. `floats` is the same row, or NULL if not at hand. */
static const void *as_summands(const fl_cpu *cpu, const fl_checksum *sums, fl_dtype dtype,
                               const void *stored, const float *floats, size_t columns,
                               const row_buffers *room) {
    if (sums->precision != FL_FP64) {
        return floats ? floats : as_floats(cpu, dtype, stored, columns, room->addend);
    }
    if (dtype == FL_FP64) {
        return stored;
    }
    if (fl_dtype_is_integer(dtype)) {
        cpu->rows->widen_to_doubles(dtype, room->doubles, stored, columns);
    } else {
        const float *exact = floats ? floats : as_floats(cpu, dtype, stored, columns, room->addend);
        cpu->rows->widen_to_doubles(FL_FP32, room->doubles, exact, columns);
    }
    return room->doubles;
}

/* Stages 2 to 5. Returns where the row now is: `work`, or still `values`. */
static const float *transform(const fl_cpu *cpu, const fl_pass *pass, size_t row,
                              const float *values, float *work, const row_buffers *room) {
    const fl_row_kernels *kernels = cpu->rows;
    const size_t n = pass->columns;
    const size_t offset = row * n * fl_dtype_size(pass->dtype);
    if (pass->input_scales) {
        kernels->dequantise(work, (const int32_t *)pass->input + row * n, pass->input_scales[row],
                            pass->column_scales, pass->bias, n);
        values = kernels->round(pass->dtype, work, n);
    }
    if (pass->activation != FL_NO_ACTIVATION) {
        (pass->activation == FL_GELU ? kernels->gelu : kernels->gelu_tanh)(work, values, n);
        values = kernels->round(pass->dtype, work, n);
    }
    if (pass->addend) {
        const char *addend = (const char *)pass->addend + offset;
        kernels->add(work, values, as_floats(cpu, pass->dtype, addend, n, room->addend), n);
        values = kernels->round(pass->dtype, work, n);
    }
    if (pass->sum) {
        kernels->narrow(pass->dtype, (char *)pass->sum + offset, values, n);
    }
    if (pass->gamma) {
        kernels->layer_norm(work, values, pass->gamma, pass->beta, pass->epsilon, n);
        values = kernels->round(pass->dtype, work, n);
    }
    return values;
}

static void run_row(const fl_cpu *cpu, const fl_pass *pass, size_t row, const row_buffers *room) {
    const size_t n = pass->columns;
    fl_dtype dtype = pass->input_scales ? FL_INT32 : pass->dtype;
    const void *stored = (const char *)pass->input + row * n * fl_dtype_size(dtype);
    const bool writes = pass->result || pass->sum;
    const float *values =
        writes && !pass->input_scales ? as_floats(cpu, dtype, stored, n, room->values) : NULL;
    if (pass->observe) {
        fl_cpu_observe_row(cpu, pass->observe, row,
                           as_summands(cpu, pass->observe, dtype, stored, values, n, room), n);
    }
    if (pass->result) {
        dtype = pass->result_scales ? FL_INT8 : pass->dtype;
        void *result = (char *)pass->result + row * n * fl_dtype_size(dtype);
        values = transform(cpu, pass, row, values, dtype == FL_FP32 ? result : room->values, room);
        if (pass->result_scales) {
            pass->result_scales[row] = cpu->rows->quantise(result, values, pass->smoothing, n);
            values = NULL;
        } else if (values != result) {
            cpu->rows->narrow(dtype, result, values, n);
        }
        stored = result;
    } else if (writes) {
        transform(cpu, pass, row, values, room->values, room);
        values = NULL;
    }
    if (pass->expect) {
        fl_cpu_expect_row(cpu, pass->expect, row,
                          as_summands(cpu, pass->expect, dtype, stored, values, n, room), n);
    }
}

void fl_cpu_run_pass(fl_device *device, const fl_pass *pass) {
    fl_cpu *cpu = (fl_cpu *)device;
    const int threads = fl_cpu_threads_for(cpu, pass->rows * pass->columns);
    const size_t padded = fl_round_up(pass->columns, 16);
    const size_t floats_a_thread = 4 * padded;
    float *scratch = fl_cpu_scratch(cpu, (size_t)threads * floats_a_thread * sizeof(float));
    if (!scratch) {
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        float *own = scratch + (size_t)omp_get_thread_num() * floats_a_thread;
        const row_buffers room = {own, own + padded, (void *)(own + 2 * padded)};
#pragma omp for nowait
        for (size_t row = 0; row < pass->rows; row++) {
            run_row(cpu, pass, row, &room);
        }
    }
}
