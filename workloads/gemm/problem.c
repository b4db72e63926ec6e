#include "workloads/gemm/problem.h"

#include "harness/matrix/noise.h"

#include <math.h>
#include <unistd.h>

enum {
    CALIBRATION_ROWS = 512,
    CPU_BATCH_BYTES = 1 << 18, /* rows of trials that stay in the second-level cache */
    GPU_BATCH_BYTES = 1 << 24,
};

/* Each row has a stream of its own, so that threads do not change the values. Integers cover
 * their whole range. fp64 values get a second, finer draw, to fill their mantissas. */
static void *generate(fl_dtype dtype, uint64_t seed, const char *purpose, size_t rows, size_t k,
                      float deviation) {
    char *matrix = g_malloc_n(rows * k, fl_dtype_size(dtype));
#pragma omp parallel
    {
        float *values = g_new(float, k);
#pragma omp for
        for (size_t row = 0; row < rows; row++) {
            fl_random random = fl_random_stream(seed, purpose, row);
            void *stored = matrix + row * k * fl_dtype_size(dtype);
            fl_random_fill(&random, values, k, fl_dtype_is_integer(dtype) ? 48 : deviation);
            fl_from_floats(dtype, stored, values, k);
            for (size_t i = 0; dtype == FL_FP64 && i < k; i++) {
                ((double *)stored)[i] *= 1 + 0x1p-20 * fl_random_unit(&random);
            }
        }
        g_free(values);
    }
    return matrix;
}

static bool check_size(const fl_gemm *gemm, fl_error *error) {
    const double m = (double)(gemm->capacity + CALIBRATION_ROWS);
    const double k = (double)gemm->shape.k;
    const double n = (double)gemm->shape.n;
    const double size = (double)fl_dtype_size(gemm->layer.dtype);
    const double needed =
        3 * fmax(size, 4) * k * n + (3 * size + 8) * m * k + (4 * size + 16) * m * n;
    const double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed > host) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s and its reference need about %.0f GiB of memory, and there are %.0f",
                       gemm->name, needed / 0x1p30, host / 0x1p30);
    }
    if (gemm->layer.dtype == FL_INT8 && gemm->shape.k > FL_MAX_INT8_INPUTS) {
        return fl_fail(error, FL_BAD_INPUT, "int8 sums overflow 32 bits when K is above %d",
                       FL_MAX_INT8_INPUTS);
    }
    return true;
}

void fl_gemm_expect(fl_gemm *gemm, const void *x, size_t rows) {
    if (gemm->protection == FL_CHECKSUM) {
        const fl_pass pass = {.rows = rows,
                              .columns = gemm->shape.k,
                              .dtype = gemm->layer.dtype,
                              .input = x,
                              .expect = &gemm->sums};
        gemm->device->ops->run_pass(gemm->device, &pass);
    }
}

void fl_gemm_observe(fl_gemm *gemm, const void *x, size_t rows) {
    fl_device *device = gemm->device;
    if (gemm->protection == FL_CHECKSUM) {
        const fl_pass pass = {.rows = rows,
                              .columns = gemm->shape.n,
                              .dtype = gemm->y_type,
                              .input = gemm->y,
                              .observe = &gemm->sums};
        device->ops->run_pass(device, &pass);
    } else if (gemm->protection == FL_DUPLICATE) {
        device->ops->run_linear(device, gemm->twin, gemm->twin_y, x, rows);
        device->ops->compare_rows(device, gemm->sums.alarms, (fl_rows){gemm->y, NULL},
                                  (fl_rows){gemm->twin_y, NULL}, rows, gemm->shape.n, gemm->y_type);
    }
}

bool fl_gemm_alarmed(fl_gemm *gemm, size_t rows) {
    g_autofree uint8_t *alarms = g_malloc(rows);
    gemm->device->ops->download(gemm->device, alarms, gemm->sums.alarms, rows);
    return fl_any_alarm(alarms, rows);
}

bool fl_gemm_run(fl_gemm *gemm, fl_variant variant) {
    const size_t m = gemm->shape.m;
    if (variant == FL_PROTECTED) {
        fl_gemm_expect(gemm, gemm->golden_x, m);
    }
    gemm->device->ops->run_linear(gemm->device, gemm->linear, gemm->y, gemm->golden_x, m);
    if (variant == FL_PLAIN) {
        return false;
    }
    fl_gemm_observe(gemm, gemm->golden_x, m);
    return fl_gemm_alarmed(gemm, m);
}

/* On other inputs than the ones measured, in products of the measured shape. */
static bool calibrate(fl_gemm *gemm, const fl_experiment *experiment, size_t checks,
                      fl_error *error) {
    fl_device *device = gemm->device;
    const size_t m = gemm->shape.m;
    const size_t wanted =
        fl_dtype_is_integer(gemm->y_type) ? 0 : CALIBRATION_ROWS / gemm->sums.tiles;
    const size_t products = (wanted + m - 1) / m;
    g_autofree char *inputs = generate(gemm->layer.dtype, fl_option_count(experiment, "seed"),
                                       "calibration", products * m, gemm->shape.k, 1);
    g_autofree fl_noise *noise = g_new0(fl_noise, 1);
    g_autoptr(fl_arena) arena = fl_arena_new(device);
    gemm->sums.trace = fl_arena_allocate(arena, m * gemm->sums.tiles * sizeof(fl_discrepancy));
    for (size_t i = 0; i < products; i++) {
        device->ops->upload(device, gemm->x, inputs + i * m * gemm->x_bytes, m * gemm->x_bytes);
        fl_gemm_expect(gemm, gemm->x, m);
        device->ops->run_linear(device, gemm->linear, gemm->y, gemm->x, m);
        fl_gemm_observe(gemm, gemm->x, m);
        fl_noise_add_trace(noise, device, &gemm->sums, m);
    }
    gemm->sums.trace = NULL;
    const double rate =
        fl_option_real(experiment, "false-alarm-rate") / (double)(checks * m * gemm->sums.tiles);
    return device->ops->finish(device, error) &&
           fl_noise_fit(noise, fl_option_choice(experiment, "threshold"), gemm->y_type, rate,
                        &gemm->sums.threshold, error);
}

static void prepare_protection(fl_gemm *gemm, const fl_experiment *experiment,
                               const fl_linear_spec *layer) {
    if (gemm->protection == FL_CHECKSUM) {
        gemm->sums = fl_checksum_of_layer(gemm->arena, layer,
                                          fl_checksum_shape_for(experiment, layer->dtype));
    } else if (gemm->protection == FL_DUPLICATE) {
        gemm->twin = fl_arena_linear(gemm->arena, layer);
        gemm->twin_y = fl_arena_allocate(gemm->arena, gemm->capacity * gemm->y_bytes);
    }
    fl_checksum_allocate_rows(&gemm->sums, gemm->arena, gemm->capacity, MAX(gemm->sums.tiles, 1));
}

static bool load_operands(fl_gemm *gemm, const fl_experiment *experiment, fl_error *error) {
    const fl_gemm_shape shape = gemm->shape;
    const uint64_t seed = fl_option_count(experiment, "seed");
    fl_linear_spec layer = gemm->layer;
    /* Results are near 1, except in fp8, whose smallest values would not hold such weights. */
    const float deviation = layer.dtype == FL_FP8 ? 1 : 1 / sqrtf((float)shape.k);
    g_autofree void *weights = generate(layer.dtype, seed, "weights", shape.n, shape.k, deviation);
    g_autofree void *x = generate(layer.dtype, seed, "inputs", shape.m, shape.k, 1);
    layer.weights = weights;
    gemm->linear = fl_arena_linear(gemm->arena, &layer);
    gemm->golden_x = fl_arena_upload(gemm->arena, x, shape.m * gemm->x_bytes);
    gemm->golden_y = fl_arena_allocate(gemm->arena, shape.m * gemm->y_bytes);
    gemm->x = fl_arena_allocate(gemm->arena, gemm->capacity * gemm->x_bytes);
    gemm->y = fl_arena_allocate(gemm->arena, gemm->capacity * gemm->y_bytes);
    prepare_protection(gemm, experiment, &layer);
    if (!gemm->device->ops->finish(gemm->device, error)) {
        return false;
    }
    if (experiment->command == FL_COMMAND_BENCH) {
        return true;
    }
    gemm->reference =
        fl_reference_new(&layer, x, shape.m, fl_option_real(experiment, "tolerance"), error);
    return gemm->reference;
}

bool fl_gemm_open(fl_gemm *gemm, fl_context *context, fl_gemm_shape shape, size_t checks,
                  fl_error *error) {
    const fl_experiment *experiment = context->experiment;
    fl_device *device = context->device;
    const fl_dtype dtype = fl_option_choice(experiment, "dtype");
    *gemm = (fl_gemm){
        .shape = shape,
        .device = device,
        .arena = fl_arena_new(device),
        .layer = {.dtype = dtype, .inputs = shape.k, .outputs = shape.n, .typical_rows = shape.m},
        .y_type = fl_dtype_of_product(dtype),
        .x_bytes = shape.k * fl_dtype_size(dtype),
        .y_bytes = shape.n * fl_dtype_size(fl_dtype_of_product(dtype)),
        .protection = fl_option_choice(experiment, "protect"),
        .replays = fl_option_is(experiment, "correct", "replay"),
    };
    const size_t batch_bytes = device->asynchronous ? GPU_BATCH_BYTES : CPU_BATCH_BYTES;
    gemm->capacity = MAX(shape.m, CLAMP(batch_bytes / (gemm->x_bytes + gemm->y_bytes), 64, 4096));
    g_snprintf(gemm->name, sizeof gemm->name, "%s%s%zux%zux%zu", shape.layer ? shape.layer : "",
               shape.layer ? ":" : "", shape.m, shape.k, shape.n);
    if (!check_size(gemm, error) || !load_operands(gemm, experiment, error) ||
        (gemm->protection == FL_CHECKSUM && !calibrate(gemm, experiment, checks, error))) {
        return false;
    }
    gemm->host_y = g_malloc_n(shape.m, gemm->y_bytes);
    device->ops->run_linear(device, gemm->linear, gemm->golden_y, gemm->golden_x, shape.m);
    device->ops->download(device, gemm->host_y, gemm->golden_y, shape.m * gemm->y_bytes);
    gemm->false_alarm = gemm->protection != FL_UNPROTECTED && fl_gemm_run(gemm, FL_PROTECTED);
    return device->ops->finish(device, error);
}

void fl_gemm_close(fl_gemm *gemm) {
    fl_arena_free(gemm->arena);
    fl_reference_free(gemm->reference);
    g_free(gemm->host_y);
}

double fl_gemm_worst_excess(const fl_gemm *gemm) {
    const size_t n = gemm->shape.n;
    double worst = 0;
#pragma omp parallel for reduction(max : worst)
    for (size_t i = 0; i < gemm->shape.m * n; i++) {
        const double value = fl_value_at(gemm->y_type, gemm->host_y, i);
        worst = fmax(worst, fl_reference_excess(gemm->reference, i / n, i % n, value));
    }
    return worst;
}
