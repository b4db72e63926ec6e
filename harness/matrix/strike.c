#include "harness/matrix/strike.h"

#include <inttypes.h>

/* Draws for each element of a row before giving up. If one fault in all of a row of fp32 stays in
 * range, they miss it once in 10^14. */
enum {
    DRAWS_AN_ELEMENT = 1024
};

static bool stays_in_range(const fl_striker *striker, fl_dtype dtype, uint64_t bits) {
    return !striker->range || fl_range_holds(*striker->range, fl_dtype_decode(dtype, bits));
}

bool fl_fail_out_of_range(const fl_fault *fault, const fl_range *range, fl_error *error) {
    return fl_fail(error, FL_BAD_INPUT,
                   "trial %" PRIu64 " has no fault that stays within the profiled range, %g to %g; "
                   "allow more --bits, or use --range any",
                   fault->trial, range->low, range->high);
}

static bool strike_host_row(const fl_striker *striker, fl_dtype dtype, void *row, size_t columns,
                            fl_trial *trial, fl_error *error) {
    fl_fault *fault = &trial->fault;
    const uint64_t row_start = fault->position - fault->position % columns;
    fl_random random = {0};
    for (size_t draw = 0; draw < DRAWS_AN_ELEMENT * columns; draw++) {
        trial->before = fl_bits_at(dtype, row, fault->position - row_start);
        trial->after = fl_fault_apply(fault, trial->before);
        if (stays_in_range(striker, dtype, trial->after)) {
            fl_set_bits_at(dtype, row, fault->position - row_start, trial->after);
            return true;
        }
        if (draw == 0) {
            random = fl_random_stream(striker->seed, "in range", fault->trial);
        }
        fault->position = row_start + fl_random_below(&random, columns);
        fl_sampler_draw_bits(striker->batch->sampler, &random, fault);
    }
    return fl_fail_out_of_range(fault, striker->range, error);
}

bool fl_strike_rows(const fl_striker *striker, fl_view view, fl_trial *trials, const uint32_t *rows,
                    size_t count, fl_error *error) {
    fl_device *device = striker->device;
    const size_t row_bytes = view.stride * fl_dtype_size(view.dtype);
    const fl_rows struck = {view.data, rows};
    const fl_rows staged = {striker->staging, NULL};
    g_autofree char *host = g_malloc_n(count, row_bytes);
    device->ops->copy_rows(device, staged, struck, count, row_bytes);
    device->ops->download(device, host, staged.data, count * row_bytes);
    for (size_t i = 0; i < count; i++) {
        if (!strike_host_row(striker, view.dtype, host + i * row_bytes, view.columns, &trials[i],
                             error)) {
            return false;
        }
    }
    device->ops->upload(device, staged.data, host, count * row_bytes);
    device->ops->copy_rows(device, struck, staged, count, row_bytes);
    return true;
}

bool fl_strike_weight(const fl_striker *striker, fl_linear *linear, const fl_linear_spec *layer,
                      fl_trial *trial, void *y, const void *x, size_t rows, fl_error *error) {
    fl_device *device = striker->device;
    const size_t output = trial->fault.position / layer->inputs % layer->outputs;
    g_autofree void *row = g_malloc_n(layer->inputs, fl_dtype_size(layer->dtype));
    device->ops->read_weights(device, linear, output, row);
    if (!strike_host_row(striker, layer->dtype, row, layer->inputs, trial, error)) {
        return false;
    }
    const size_t input = trial->fault.position % layer->inputs;
    device->ops->write_weight(device, linear, output, input, trial->after);
    device->ops->run_linear(device, linear, y, x, rows);
    device->ops->write_weight(device, linear, output, input, trial->before);
    return true;
}
