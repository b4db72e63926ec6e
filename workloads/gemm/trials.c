#include "workloads/gemm/trials.h"

#include "workloads/gemm/damage.h"

enum {
    ROW,
    COLUMN,
    CHANGED,
    EXCESS
};

const fl_column fl_gemm_columns[FL_GEMM_COLUMNS] = {
    [ROW] = {"row", FL_COLUMN_INTEGER},
    [COLUMN] = {"column", FL_COLUMN_INTEGER},
    [CHANGED] = {"changed_outputs", FL_COLUMN_INTEGER},
    [EXCESS] = {"error_over_tolerance", FL_COLUMN_REAL},
};

/* Arrays have room for the product's capacity. */
typedef struct {
    fl_gemm *gemm;
    fl_target target;
    fl_striker striker;
    fl_trial *trials;
    uint32_t *rows;     /* the row that each trial's fault is in */
    uint32_t *in_order; /* 0, 1, 2, ... */
    uint8_t *alarms;
    char *host_y;
} campaign;

static size_t struck_columns(const campaign *run) {
    const size_t columns = run->target == FL_IN_OUTPUT ? run->gemm->shape.n : run->gemm->shape.k;
    g_assert(columns > 0);
    return columns;
}

static void record(const campaign *run, fl_trial *trial, fl_damage found) {
    trial->cause = fl_damage_cause(found);
    trial->protected_cause = trial->cause;
    trial->cells[ROW].integer = (int64_t)(trial->fault.position / struck_columns(run));
    trial->cells[COLUMN].integer = (int64_t)(trial->fault.position % struck_columns(run));
    trial->cells[CHANGED].integer = found.changed;
    trial->cells[EXCESS].real = found.excess;
}

static void report(const campaign *run, const fl_trial *trial) {
    static const char *const matrices[FL_TARGET_COUNT] = {"Y", "X", "W"};
    const fl_batch *batch = run->striker.batch;
    if (batch->explanation) {
        const fl_dtype dtype = run->target ? run->gemm->layer.dtype : run->gemm->y_type;
        fl_explain(batch, "%s[%lld][%lld] went from %.9g to %.9g.", matrices[run->target],
                   (long long)trial->cells[ROW].integer, (long long)trial->cells[COLUMN].integer,
                   fl_dtype_decode(dtype, trial->before), fl_dtype_decode(dtype, trial->after));
        fl_explain(batch, "Outputs changed: %lld. The worst error is %.3g times its tolerance.",
                   (long long)trial->cells[CHANGED].integer, trial->cells[EXCESS].real);
    }
    batch->emit(batch, trial);
}

static bool strike(campaign *run, const uint32_t *rows, size_t count, fl_error *error) {
    const fl_gemm *gemm = run->gemm;
    const bool output = run->target == FL_IN_OUTPUT;
    const fl_view view = {.data = output ? gemm->y : gemm->x,
                          .dtype = output ? gemm->y_type : gemm->layer.dtype,
                          .columns = struck_columns(run),
                          .stride = struck_columns(run)};
    return fl_strike_rows(&run->striker, view, run->trials, rows, count, error);
}

/* The whole product, with the first trial's fault. */
static bool run_whole(campaign *run, fl_variant variant, fl_error *error) {
    fl_gemm *gemm = run->gemm;
    fl_device *device = gemm->device;
    const size_t m = gemm->shape.m;
    device->ops->copy_rows(device, (fl_rows){gemm->x, NULL}, (fl_rows){gemm->golden_x, NULL}, m,
                           gemm->x_bytes);
    if (variant == FL_PROTECTED) {
        fl_gemm_expect(gemm, gemm->x, m);
    }
    if (run->target == FL_IN_WEIGHT) {
        return fl_strike_weight(&run->striker, gemm->linear, &gemm->layer, run->trials, gemm->y,
                                gemm->x, m, error);
    }
    if (run->target == FL_IN_INPUT && !strike(run, run->rows, 1, error)) {
        return false;
    }
    device->ops->run_linear(device, gemm->linear, gemm->y, gemm->x, m);
    return run->target == FL_IN_INPUT || strike(run, run->rows, 1, error);
}

static fl_damage assess_whole(const campaign *run) {
    const fl_gemm *gemm = run->gemm;
    gemm->device->ops->download(gemm->device, run->host_y, gemm->y, gemm->shape.m * gemm->y_bytes);
    fl_damage found = {0};
    for (size_t row = 0; row < gemm->shape.m; row++) {
        fl_assess_row(gemm, row, run->host_y + row * gemm->y_bytes, &found);
    }
    return found;
}

static bool run_naive(campaign *run, fl_error *error) {
    fl_gemm *gemm = run->gemm;
    fl_device *device = gemm->device;
    fl_trial *trial = run->trials;
    const size_t m = gemm->shape.m;
    if (!run_whole(run, FL_PLAIN, error)) {
        return false;
    }
    record(run, trial, assess_whole(run));
    if (gemm->protection == FL_UNPROTECTED) {
        return true;
    }
    if (!run_whole(run, FL_PROTECTED, error)) {
        return false;
    }
    fl_gemm_observe(gemm, gemm->x, m);
    device->ops->download(device, run->alarms, gemm->sums.alarms, m);
    const bool alarmed = fl_any_alarm(run->alarms, m);
    trial->detected =
        run->target == FL_IN_WEIGHT ? alarmed : fl_any_alarm(run->alarms + run->rows[0], 1);
    if (alarmed && gemm->replays) {
        fl_gemm_run(gemm, FL_PROTECTED);
    }
    trial->protected_cause = fl_damage_cause(assess_whole(run));
    return true;
}

/* Replay gives the golden bits, as the naive run shows. */
static void record_alarm(const fl_gemm *gemm, fl_trial *trial, bool detected) {
    trial->detected = detected;
    if (detected && gemm->replays) {
        trial->protected_cause = FL_CAUSE_IDENTICAL;
    }
}

/* Trial i has row i of the product. */
static bool run_rows(campaign *run, size_t count, fl_error *error) {
    fl_gemm *gemm = run->gemm;
    fl_device *device = gemm->device;
    const bool protect = gemm->protection != FL_UNPROTECTED;
    if (protect || run->target == FL_IN_INPUT) {
        device->ops->copy_rows(device, (fl_rows){gemm->x, NULL},
                               (fl_rows){gemm->golden_x, run->rows}, count, gemm->x_bytes);
    }
    fl_gemm_expect(gemm, gemm->x, count);
    if (run->target == FL_IN_OUTPUT) {
        device->ops->copy_rows(device, (fl_rows){gemm->y, NULL},
                               (fl_rows){gemm->golden_y, run->rows}, count, gemm->y_bytes);
    }
    if (!strike(run, run->in_order, count, error)) {
        return false;
    }
    if (run->target == FL_IN_INPUT) {
        device->ops->run_linear(device, gemm->linear, gemm->y, gemm->x, count);
    }
    fl_gemm_observe(gemm, gemm->x, count);
    device->ops->download(device, run->alarms, gemm->sums.alarms, protect ? count : 0);
    device->ops->download(device, run->host_y, gemm->y, count * gemm->y_bytes);
#pragma omp parallel for if (run->target == FL_IN_INPUT)
    for (size_t i = 0; i < count; i++) {
        fl_trial *trial = &run->trials[i];
        fl_damage found = {0};
        fl_assess_row(gemm, run->rows[i], run->host_y + i * gemm->y_bytes, &found);
        record(run, trial, found);
        record_alarm(gemm, trial, protect && fl_any_alarm(run->alarms + i, 1));
    }
    return true;
}

/* Into `shared`, with the faults of all the trials in the weights at once. */
static void multiply_with_struck_weights(campaign *run, size_t count, void *shared) {
    const fl_gemm *gemm = run->gemm;
    fl_device *device = gemm->device;
    const size_t k = gemm->shape.k;
    g_autofree void *weights = g_malloc(gemm->x_bytes);
    for (size_t i = 0; i < count; i++) {
        fl_trial *trial = &run->trials[i];
        device->ops->read_weights(device, gemm->linear, run->rows[i], weights);
        trial->before = fl_bits_at(gemm->layer.dtype, weights, trial->fault.position % k);
        trial->after = fl_fault_apply(&trial->fault, trial->before);
        device->ops->write_weight(device, gemm->linear, run->rows[i], trial->fault.position % k,
                                  trial->after);
    }
    device->ops->run_linear(device, gemm->linear, shared, gemm->golden_x, gemm->shape.m);
    for (size_t i = 0; i < count; i++) {
        device->ops->write_weight(device, gemm->linear, run->rows[i],
                                  run->trials[i].fault.position % k, run->trials[i].before);
    }
}

/* Whether the checksum raises the alarm on the golden result, which is in gemm->y, with one column
 * taken from `shared`. */
static bool column_raises_alarm(fl_gemm *gemm, void *shared, size_t column) {
    fl_device *device = gemm->device;
    const size_t m = gemm->shape.m;
    const size_t size = fl_dtype_size(gemm->y_type);
    g_autofree uint32_t *places = g_new(uint32_t, m);
    for (size_t row = 0; row < m; row++) {
        places[row] = (uint32_t)(row * gemm->shape.n + column);
    }
    const fl_rows to = {gemm->y, places};
    device->ops->copy_rows(device, to, (fl_rows){shared, places}, m, size);
    fl_gemm_observe(gemm, gemm->golden_x, m);
    device->ops->copy_rows(device, to, (fl_rows){gemm->golden_y, places}, m, size);
    return fl_gemm_alarmed(gemm, m);
}

/* A row of W reaches one column of Y alone, so trials in different rows share a product. */
static void run_columns(campaign *run, size_t count) {
    fl_gemm *gemm = run->gemm;
    fl_device *device = gemm->device;
    const size_t m = gemm->shape.m;
    void *shared = run->striker.staging;
    multiply_with_struck_weights(run, count, shared);
    device->ops->download(device, run->host_y, shared, m * gemm->y_bytes);
    if (gemm->protection == FL_CHECKSUM) {
        fl_gemm_expect(gemm, gemm->golden_x, m);
        device->ops->copy_rows(device, (fl_rows){gemm->y, NULL}, (fl_rows){gemm->golden_y, NULL}, m,
                               gemm->y_bytes);
    }
    for (size_t i = 0; i < count; i++) {
        fl_trial *trial = &run->trials[i];
        fl_damage found = {0};
        for (size_t row = 0; row < m; row++) {
            fl_assess_element(gemm, row, run->rows[i], run->host_y + row * gemm->y_bytes, &found);
        }
        record(run, trial, found);
        record_alarm(gemm, trial,
                     found.changed && (gemm->protection == FL_CHECKSUM
                                           ? column_raises_alarm(gemm, shared, run->rows[i])
                                           : gemm->protection == FL_DUPLICATE));
    }
}

static bool is_taken(const campaign *run, size_t count, uint32_t row) {
    for (size_t i = 0; run->target == FL_IN_WEIGHT && i < count; i++) {
        if (run->rows[i] == row) {
            return true;
        }
    }
    return false;
}

static bool run_shared(campaign *run, size_t count, fl_error *error) {
    if (run->target != FL_IN_WEIGHT) {
        return run_rows(run, count, error);
    }
    run_columns(run, count);
    return true;
}

static bool flush(campaign *run, size_t count, bool naive, fl_error *error) {
    if (count == 0) {
        return true;
    }
    if (!(naive ? run_naive(run, error) : run_shared(run, count, error)) ||
        !run->gemm->device->ops->finish(run->gemm->device, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        report(run, &run->trials[i]);
    }
    return true;
}

bool fl_gemm_run_trials(fl_gemm *gemm, uint32_t site, fl_target target, bool naive,
                        const fl_batch *batch, fl_error *error) {
    const size_t capacity = gemm->capacity;
    g_autoptr(fl_arena) arena = fl_arena_new(gemm->device);
    g_autofree fl_trial *trials = g_new(fl_trial, capacity);
    g_autofree uint32_t *rows = g_new(uint32_t, 2 * capacity);
    g_autofree uint8_t *alarms = g_malloc(capacity);
    g_autofree char *host_y = g_malloc_n(capacity, gemm->y_bytes);
    void *staging = fl_arena_allocate(arena, capacity * MAX(gemm->x_bytes, gemm->y_bytes));
    campaign run = {.gemm = gemm,
                    .target = target,
                    .striker = {.device = gemm->device, .batch = batch, .staging = staging},
                    .trials = trials,
                    .rows = rows,
                    .in_order = rows + capacity,
                    .alarms = alarms,
                    .host_y = host_y};
    for (size_t i = 0; i < capacity; i++) {
        run.in_order[i] = (uint32_t)i;
    }
    /* Another row's false alarm replays this one too; and a column's places are 32 bits. */
    const bool whole = naive || gemm->false_alarm ||
                       (target == FL_IN_WEIGHT && gemm->shape.m * gemm->shape.n > UINT32_MAX);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->faults[i].site != site) {
            continue;
        }
        const uint32_t row = (uint32_t)(batch->faults[i].position / struck_columns(&run));
        if (whole || count == capacity || is_taken(&run, count, row)) {
            if (!flush(&run, count, whole, error)) {
                return false;
            }
            count = 0;
        }
        trials[count] = (fl_trial){.fault = batch->faults[i]};
        rows[count++] = row;
    }
    return flush(&run, count, whole, error);
}
