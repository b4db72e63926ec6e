/* Checksums for matrix products: their options, and the sums of a layer's weights. */
#pragma once

#include "harness/workload.h"
#include "kernels/arena.h"

/* In the order of --protect's words. */
typedef enum {
    FL_UNPROTECTED,
    FL_CHECKSUM,
    FL_DUPLICATE
} fl_protection;

/* The rows of the option table that every workload made of products has. */
#define FL_MATRIX_OPTIONS                                                                          \
    {.name = "false-alarm-rate",                                                                   \
     .kind = FL_OPTION_REAL,                                                                       \
     .argument = "RATE",                                                                           \
     .fallback = "1e-6",                                                                           \
     .lowest = 1e-30,                                                                              \
     .highest = 1,                                                                                 \
     .commands = FL_WORKLOAD_COMMANDS,                                                             \
     .keyed = true,                                                                                \
     .help = "The chance of a false alarm in a whole run that thresholds are set for"},            \
        {.name = "threshold", /* in the order of fl_threshold_rule */                              \
         .kind = FL_OPTION_CHOICE,                                                                 \
         .argument = "scaled|normal|laplace|student",                                              \
         .fallback = "scaled",                                                                     \
         .commands = FL_WORKLOAD_COMMANDS,                                                         \
         .keyed = true,                                                                            \
         .help = "Scale thresholds by each row's norm, or fit this distribution to each layer"},   \
        {.name = "checksum-precision",                                                             \
         .kind = FL_OPTION_CHOICE,                                                                 \
         .argument = "auto|fp16|fp32|fp64",                                                        \
         .fallback = "auto",                                                                       \
         .commands = FL_WORKLOAD_COMMANDS,                                                         \
         .keyed = true,                                                                            \
         .help = "The type of floating checksums; integer ones are always exact"},                 \
    {                                                                                              \
        .name = "checksum-tiles", .kind = FL_OPTION_COUNT, .argument = "N", .lowest = 1,           \
        .highest = FL_MAX_TILES, .commands = FL_WORKLOAD_COMMANDS, .keyed = true,                  \
        .help = "The most checksums in a row; more catch smaller faults and cost more (default: "  \
                "by data type)"                                                                    \
    }

/* Notes each option that was given and has no effect under this protection. They are not refused,
 * since a suite's defaults reach entries of every kind. */
void fl_note_idle_options(fl_context *context, fl_protection protection);

typedef struct {
    fl_dtype precision;
    size_t tiles; /* at most */
} fl_checksum_shape;

/* What the options ask for, for layers of `dtype`. */
fl_checksum_shape fl_checksum_shape_for(const fl_experiment *experiment, fl_dtype dtype);

/* Sums the weights. The result asks for equality until it is given a threshold, and has no room
 * for rows yet. */
fl_checksum fl_checksum_of_layer(fl_arena *arena, const fl_linear_spec *layer,
                                 fl_checksum_shape shape);

/* The same for a product of two activations, [m][k] by [k][n], which has no weights to sum. */
fl_checksum fl_checksum_of_product(fl_dtype dtype, size_t k, size_t n);

/* Fills the per-row arrays of `room` for up to `rows` rows of `tiles`, all but `trace`. */
void fl_checksum_allocate_rows(fl_checksum *room, fl_arena *arena, size_t rows, size_t tiles);

/* What a checksum adds to a product of [rows][k] by [k][n]. */
double fl_checksum_operations(const fl_checksum *sums, size_t rows, size_t k, size_t n);
double fl_checksum_bytes(const fl_checksum *sums, size_t k);        /* kept with the weights */
double fl_checksum_row_bytes(const fl_checksum *sums, size_t rows); /* needed while it runs */

/* Whether any of these flags, on the host, is a checksum's alarm or a duplicate's difference. */
bool fl_any_alarm(const uint8_t *flags, size_t count);
