/* Delivers faults to matrices and weights on a device. */
#pragma once

#include "harness/matrix/view.h"
#include "harness/workload.h"
#include "kernels/arena.h"

/* In the order of --fault-in's words. */
typedef enum {
    FL_IN_OUTPUT,
    FL_IN_INPUT,
    FL_IN_WEIGHT,
    FL_TARGET_COUNT
} fl_target;

typedef struct {
    fl_device *device;
    const fl_batch *batch;
    void *staging; /* on the device, with room for the rows of one call */

    /* If set, a fault must leave its element inside this range. One that does not is drawn again
     * within its row, and its trial's record changes with it. */
    const fl_range *range;
    uint64_t seed;
} fl_striker;

/* Applies the fault of trials[i] to row rows[i], at the column that its position gives modulo the
 * row's length, and fills in the bits before and after. The rows are distinct. Fails if a row has
 * no fault that stays in range. */
bool fl_strike_rows(const fl_striker *striker, fl_view view, fl_trial *trials, const uint32_t *rows,
                    size_t count, fl_error *error);

/* Runs `rows` rows of the layer with the trial's fault in its weights, and restores them. The
 * fault's position is taken modulo the number of weights. Only the type and sizes of `layer` are
 * read. */
bool fl_strike_weight(const fl_striker *striker, fl_linear *linear, const fl_linear_spec *layer,
                      fl_trial *trial, void *y, const void *x, size_t rows, fl_error *error);

/* Fills `error` for a fault whose row has none that stays in range, and returns false. */
bool fl_fail_out_of_range(const fl_fault *fault, const fl_range *range, fl_error *error);
