/* One seeded product on the device, plain or protected. */
#pragma once

#include "harness/matrix/checksum.h"
#include "harness/workload.h"
#include "workloads/gemm/reference.h"
#include "workloads/gemm/shapes.h"

typedef struct {
    char name[64]; /* "qkv:197x768x2304", or the sides alone */
    fl_gemm_shape shape;
    fl_device *device;
    fl_arena *arena;
    fl_linear_spec layer; /* without its weights */
    fl_dtype y_type;
    size_t x_bytes; /* of a row */
    size_t y_bytes;
    fl_linear *linear;
    void *golden_x;
    void *golden_y;
    void *host_y;            /* the golden result again, on the host */
    fl_reference *reference; /* NULL for `bench` */

    size_t capacity; /* rows in each of the arrays below, and at least m */
    void *x;
    void *y;

    fl_protection protection;
    bool replays;
    fl_checksum sums; /* its `alarms` serve duplication too, as FL_ROW_DIFFERS */
    fl_linear *twin;  /* duplication's own copy of the weights */
    void *twin_y;
    bool false_alarm; /* the fault-free run raises one */
} fl_gemm;

/* Generates the operands, runs the golden product and calibrates the protection. `checks` is the
 * number of shapes that share the false-alarm rate. On failure, still call fl_gemm_close. */
bool fl_gemm_open(fl_gemm *gemm, fl_context *context, fl_gemm_shape shape, size_t checks,
                  fl_error *error);
void fl_gemm_close(fl_gemm *gemm);

/* The two halves of the protection, around a product of `rows` rows from `x` into gemm->y. */
void fl_gemm_expect(fl_gemm *gemm, const void *x, size_t rows);
void fl_gemm_observe(fl_gemm *gemm, const void *x, size_t rows);

/* Whether any of the rows last observed raised the alarm. */
bool fl_gemm_alarmed(fl_gemm *gemm, size_t rows);

/* The whole fault-free product into gemm->y. Returns whether protection raised the alarm. */
bool fl_gemm_run(fl_gemm *gemm, fl_variant variant);

/* The golden result's largest error over its tolerance. */
double fl_gemm_worst_excess(const fl_gemm *gemm);
