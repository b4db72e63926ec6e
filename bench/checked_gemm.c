/* A qualification's load, with every result checked, against a direct and unchecked call of the
 * library under it, on the same values. The two take turns in ABBA order, in slices long enough for
 * a GPU's power limit to act on both. It prints one JSON object. */
#include "base/clock.h"
#include "base/statistics.h"
#include "bench/direct.h"
#include "qualify/drills/product.h"
#include "qualify/runner.h"

#include <stdio.h>
#include <string.h>

enum {
    PAIRS = 16,
    CALIBRATION_CALLS = 4
};

static const double confidence = 0.99;

static void beat(G_GNUC_UNUSED fl_rig *rig) {
}

static void report(G_GNUC_UNUSED fl_rig *rig, json_t *errors, G_GNUC_UNUSED bool revised) {
    json_decref(errors);
}

static fl_direct *open_direct(const fl_product_drill *product, fl_error *error) {
    const size_t row_bytes = product->k * fl_dtype_size(product->dtype);
    g_autofree void *x = g_malloc_n(product->m, row_bytes);
    g_autofree void *weights = g_malloc_n(product->n, row_bytes);
    fl_repeat(x, product->m, product->x_rows, product->x_period, row_bytes);
    fl_repeat(weights, product->n, product->w_rows, product->w_period, row_bytes);
    const fl_linear_spec spec = {product->dtype, product->k, product->n, product->m, weights, NULL};
    return fl_direct_open(&spec, x, error);
}

static bool found_nothing(fl_drill *drill, uint64_t wrong_words, fl_error *error) {
    *error = drill->trouble;
    return drill->rig->device->ops->finish(drill->rig->device, error) && error->status == FL_OK &&
           (wrong_words == 0 || fl_fail(error, FL_VERDICT_FAILED, "a product was wrong"));
}

/* With no `direct`, it times the checked side. */
static bool time_side(fl_drill *drill, fl_direct *direct, size_t calls, double *seconds,
                      fl_error *error) {
    const double start = fl_seconds();
    fl_findings found = {0};
    if (!direct) {
        fl_drill_queue(drill, 0, calls);
        fl_drill_collect(drill, &found);
    }
    const bool ran = direct ? fl_direct_run(direct, calls, error)
                            : found_nothing(drill, found.wrong_words, error);
    *seconds = (fl_seconds() - start) / (double)calls;
    return ran;
}

static json_t *measure(fl_drill *drill, fl_direct *direct, double slice_seconds, fl_error *error) {
    double checked[PAIRS];
    double unchecked[PAIRS];
    double shares[PAIRS];
    if (!time_side(drill, direct, CALIBRATION_CALLS, unchecked, error) ||
        !time_side(drill, NULL, CALIBRATION_CALLS, checked, error)) {
        return NULL;
    }
    const size_t calls = (size_t)ceil(slice_seconds / checked[0]);
    for (size_t i = 0; i < (size_t)2 * PAIRS; i++) {
        const size_t pair = i / 2;
        const bool ours = i % 2 == pair % 2;
        if (!time_side(drill, ours ? NULL : direct, calls, ours ? &checked[pair] : &unchecked[pair],
                       error)) {
            return NULL;
        }
    }
    for (size_t pair = 0; pair < PAIRS; pair++) {
        shares[pair] = unchecked[pair] / checked[pair];
    }
    const fl_estimate share = fl_median(shares, PAIRS, confidence);
    return json_pack("{ss ss ss sf sf s{sf sf sf}}", "device_name", drill->rig->device->name,
                     "peer", fl_direct_library, "shape", drill->size, "checked_rate",
                     drill->work / fl_median(checked, PAIRS, confidence).value, "unchecked_rate",
                     drill->work / fl_median(unchecked, PAIRS, confidence).value, "share", "value",
                     share.value, "low", share.low, "high", share.high);
}

static json_t *run(fl_device *device, const fl_test *test, bool small, fl_error *error) {
    g_autoptr(fl_arena) arena = fl_arena_new(device);
    fl_rig rig = {.device = device,
                  .memory_bytes = small ? 1 << 20 : SIZE_MAX,
                  .log = fl_arena_zeros(arena, sizeof(fl_findings)),
                  .beat = beat,
                  .report = report};
    g_autoptr(fl_drill) drill = test->open(&rig, test, 1);
    if (!found_nothing(drill, 0, error)) {
        return NULL;
    }
    const fl_drill_outcome start = fl_drill_run(drill, fl_random_stream(1, "proof", 0), 0, 0);
    fl_direct *direct = found_nothing(drill, start.wrong_words, error)
                            ? open_direct((fl_product_drill *)drill, error)
                            : NULL;
    json_t *result = direct ? measure(drill, direct, small ? 0.001 : 0.25, error) : NULL;
    g_clear_pointer(&direct, fl_direct_close);
    return result;
}

int main(int argc, char **argv) {
    const bool small = argc == 2 && strcmp(argv[1], "--small") == 0;
    if (argc > 1 && !small) {
        fprintf(stderr, "Usage: %s [--small]\n--small only shows that it works, in fp32.\n",
                argv[0]);
        return FL_BAD_INPUT;
    }
    const fl_test test = {.name = "load",
                          .dtype = small ? FL_FP32 : FL_BF16,
                          .member = "square",
                          .open = fl_open_load};
    fl_error error;
    fl_device *device = fl_device_open(fl_direct_device, 1, &error);
    json_auto_t *result = device ? run(device, &test, small, &error) : NULL;
    if (device) {
        device->ops->close(device);
    }
    if (!result) {
        fprintf(stderr, "%s: %s\n", argv[0], error.message);
        return (int)error.status;
    }
    json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    return FL_OK;
}
