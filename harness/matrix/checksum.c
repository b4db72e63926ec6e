#include "harness/matrix/checksum.h"

#include <math.h>

/* Narrower tiles cost more than they catch. A multiple of it also keeps every tile aligned. */
enum {
    NARROWEST_TILE = 16
};

void fl_note_idle_options(fl_context *context, fl_protection protection) {
    static const struct {
        const char *name;
        bool needs_checksums;
    } options[] = {{"correct", false},       {"fault-duration", false},
                   {"threshold", true},      {"false-alarm-rate", true},
                   {"checksum-tiles", true}, {"checksum-precision", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const bool idle =
            options[i].needs_checksums ? protection != FL_CHECKSUM : protection == FL_UNPROTECTED;
        if (idle && json_object_get(context->experiment->given, options[i].name)) {
            fl_note(context, "--%s has no effect without --protect%s.", options[i].name,
                    options[i].needs_checksums ? " checksum" : "");
        }
    }
}

/* Rounding noise grows with the root of a tile's width, so coarser types need more tiles. */
static size_t default_tiles(fl_dtype dtype) {
    switch (fl_dtype_of_product(dtype)) {
    case FL_FP16:
        return 4;
    case FL_BF16:
        return 16;
    default:
        return 1;
    }
}

/* fp32 sums add less noise than an fp32 accumulator has already made, at half the cost of fp64. */
static fl_dtype precision_for(const fl_experiment *experiment, fl_dtype dtype) {
    if (fl_dtype_is_integer(dtype)) {
        return FL_FP64;
    }
    const fl_dtype automatic = dtype == FL_FP64 ? FL_FP64 : FL_FP32;
    const fl_dtype choices[] = {automatic, FL_FP16, FL_FP32, FL_FP64};
    return choices[fl_option_choice(experiment, "checksum-precision")];
}

fl_checksum_shape fl_checksum_shape_for(const fl_experiment *experiment, fl_dtype dtype) {
    const size_t tiles = fl_option_count(experiment, "checksum-tiles");
    return (fl_checksum_shape){precision_for(experiment, dtype),
                               tiles ? tiles : default_tiles(dtype)};
}

/* The noise of accumulating k terms follows the inputs, and that of storing the result follows
 * the outputs. This is the first's variance in units of the second's, where it is the smaller. */
static double accumulation_share(fl_dtype dtype, size_t k) {
    if (fl_dtype_is_integer(dtype)) {
        return 0;
    }
    const double ratio = fl_dtype_roundoff(FL_FP32) / fl_dtype_roundoff(fl_dtype_of_product(dtype));
    return fmin(1, ratio * ratio * (double)k);
}

/* Adds one output's weights to `sums`, and returns the sum of their squares. */
static double add_weights(const fl_linear_spec *layer, size_t output, double *sums, float *room) {
    const size_t k = layer->inputs;
    const void *row = (const char *)layer->weights + output * k * fl_dtype_size(layer->dtype);
    double energy = 0;
    if (layer->dtype != FL_FP64) {
        fl_to_floats(layer->dtype, room, row, k);
    }
    for (size_t i = 0; i < k; i++) {
        const double weight = layer->dtype == FL_FP64 ? ((const double *)row)[i] : room[i];
        sums[i] += weight;
        energy += weight * weight;
    }
    return energy;
}

static const void *upload_sums(fl_arena *arena, const double *sums, size_t count,
                               fl_dtype precision) {
    if (precision == FL_FP64) {
        return fl_arena_upload(arena, sums, count * sizeof *sums);
    }
    g_autofree float *rounded = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        rounded[i] = (float)fl_dtype_decode(precision, fl_dtype_encode(precision, sums[i]));
    }
    return fl_arena_upload(arena, rounded, count * sizeof *rounded);
}

fl_checksum fl_checksum_of_layer(fl_arena *arena, const fl_linear_spec *layer,
                                 fl_checksum_shape shape) {
    const size_t k = layer->inputs;
    const size_t n = layer->outputs;
    const size_t step = shape.tiles * NARROWEST_TILE;
    const size_t tile_columns = (n + step - 1) / step * NARROWEST_TILE;
    const size_t tiles = (n + tile_columns - 1) / tile_columns;
    g_autofree double *weight_sums = g_malloc0_n(tiles * k, sizeof(double));
    g_autofree float *room = g_new(float, k);
    double bias_sums[FL_MAX_TILES] = {0};
    double energy = 0;
    for (size_t output = 0; output < n; output++) {
        const size_t tile = output / tile_columns;
        energy += add_weights(layer, output, weight_sums + tile * k, room);
        bias_sums[tile] += layer->bias ? layer->bias[output] : 0;
    }
    return (fl_checksum){
        .tiles = tiles,
        .tile_columns = MIN(tile_columns, n),
        .precision = shape.precision,
        .weight_sums = upload_sums(arena, weight_sums, tiles * k, shape.precision),
        .bias_sums = fl_arena_upload(arena, bias_sums, tiles * sizeof *bias_sums),
        /* An input row of energy e that is unrelated to the weights gives a tile of energy
         * e |W|^2 / (k tiles). */
        .threshold.input_gain = accumulation_share(layer->dtype, k) * energy / (double)(k * tiles),
    };
}

fl_checksum fl_checksum_of_product(fl_dtype dtype, size_t k, size_t n) {
    return (fl_checksum){.tiles = 1,
                         .tile_columns = n,
                         .precision = FL_FP32,
                         .threshold.input_gain = accumulation_share(dtype, k)};
}

void fl_checksum_allocate_rows(fl_checksum *room, fl_arena *arena, size_t rows, size_t tiles) {
    room->expected = fl_arena_allocate(arena, rows * tiles * sizeof *room->expected);
    room->input_energy = fl_arena_allocate(arena, rows * sizeof *room->input_energy);
    room->alarms = fl_arena_allocate(arena, rows * sizeof *room->alarms);
    room->alarmed = fl_arena_zeros(arena, sizeof *room->alarmed);
}

/* For each row: a dot product a tile and the input's energy; the output's sum and energy. */
double fl_checksum_operations(const fl_checksum *sums, size_t rows, size_t k, size_t n) {
    return (double)rows * (double)(2 * k * (sums->tiles + 1) + 3 * n);
}

double fl_checksum_bytes(const fl_checksum *sums, size_t k) {
    const size_t size = sums->precision == FL_FP64 ? sizeof(double) : sizeof(float);
    return sums->weight_sums ? (double)(sums->tiles * (k * size + sizeof(double))) : 0;
}

double fl_checksum_row_bytes(const fl_checksum *sums, size_t rows) {
    return (double)(rows * ((sums->tiles + 1) * sizeof(double) + 1));
}

bool fl_any_alarm(const uint8_t *flags, size_t count) {
    _Static_assert(FL_ROW_DIFFERS == 1, "a checksum's alarm is written as 1");
    unsigned all = 0;
    for (size_t i = 0; i < count; i++) {
        all |= flags[i];
    }
    return all & FL_ROW_DIFFERS;
}
