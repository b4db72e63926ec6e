/* A device's ceilings, as a stepped kernel, so that they are timed as the HPC kernels are.
 * --set kind=0 is STREAM's triad, 1 a sweep that only reads, and 2 and 3 are multiply-adds on
 * registers, in fp64 and fp32. */
#include "workloads/hpc/common.h"

enum {
    TRIAD,
    READ,
    FP64,
    FP32
};

enum {
    STEPS = 4,
    CHAIN_BYTES = 384, /* twelve AVX2 registers hide the latency of a multiply-add */
    CHAIN_LENGTH = 2048
};

typedef struct {
    size_t kind;
    size_t n;
    double *out;
    double *left;
    double *right;
} streams;

FL_BODY void triad(size_t i, const streams *a) {
    a->out[i] = a->left[i] + 3 * a->right[i];
}
FL_MAP(triad, streams)

FL_BODY double products(size_t i, const streams *a) {
    return a->left[i] * a->right[i];
}
FL_SUM(products, streams)

/* Each chain converges on 4. */
#define CHAINS(name, real)                                                                         \
    FL_BODY void name(size_t i, const streams *a) {                                                \
        real chains[CHAIN_BYTES / sizeof(real)];                                                   \
        const real one = (real)a->left[i];                                                         \
        for (int c = 0; c < (int)(CHAIN_BYTES / sizeof(real)); c++) {                              \
            chains[c] = one * (real)c;                                                             \
        }                                                                                          \
        for (size_t k = 0; k < CHAIN_LENGTH; k++) {                                                \
            IN_VECTORS for (size_t c = 0; c < CHAIN_BYTES / sizeof(real); c++) {                   \
                chains[c] = chains[c] * (real)0.75 + one;                                          \
            }                                                                                      \
        }                                                                                          \
        real sum = 0;                                                                              \
        for (size_t c = 0; c < CHAIN_BYTES / sizeof(real); c++) {                                  \
            sum += chains[c];                                                                      \
        }                                                                                          \
        a->out[i] = sum * sizeof(real) / CHAIN_BYTES;                                              \
    }                                                                                              \
    FL_MAP(name, streams)

CHAINS(wide_chains, double)
CHAINS(narrow_chains, float)

static void set_up(fl_setup *setup, void *state) {
    streams *a = (streams *)state;
    a->kind = fl_size(setup, "kind", TRIAD, TRIAD, FP32);
    a->n = fl_size(setup, "n", a->kind < FP64 ? 1 << 23 : 1 << 10, 1, 1 << 30);
    fl_buffer(setup, &a->out, "out", FL_F64, a->n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->left, "left", FL_F64, a->n, FL_ROLE_INPUT);
    fl_buffer(setup, &a->right, "right", FL_F64, a->n, FL_ROLE_INPUT);
    for (size_t i = 0; i < a->n; i++) {
        a->left[i] = a->right[i] = 1;
        a->out[i] = a->kind == READ ? 4 : 0;
    }
    const double chains = a->kind == FP64 ? CHAIN_BYTES / 8.0 : CHAIN_BYTES / 4.0;
    setup->step_operations = 2 * (double)a->n * (a->kind < FP64 ? 1 : chains * CHAIN_LENGTH);
    setup->step_bytes = (double)a->n * (a->kind == TRIAD ? 24 : 16);
}

static bool step(fl_stepper *run, void *state) {
    const streams *a = (const streams *)state;
    if (a->kind == TRIAD) {
        map_triad(run, a->n, a);
    } else if (a->kind == FP64) {
        map_wide_chains(run, a->n, a);
    } else if (a->kind == FP32) {
        map_narrow_chains(run, a->n, a);
    } else if (sum_products(run, a->n, a) != (double)a->n) {
        return fl_stop(run, "the sum is wrong");
    }
    return run->step + 1 < STEPS;
}

static double verify(const void *state) {
    const streams *a = (const streams *)state;
    double largest = 0;
    for (size_t i = 0; i < a->n; i++) {
        largest = worse(largest, fabs(a->out[i] - 4));
    }
    return largest / 1e-4;
}

FL_KERNEL = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(streams),
    .criterion = "every output is 4",
    .setup = set_up,
    .step = step,
    .verify = verify,
};
