/* Our plain GEMM, through the device interface, against a direct call of the library under it.
 * The two take turns in ABBA order, on the same values, and must agree on the result. A line for
 * each shape goes to standard error, and one JSON object to standard output. */
#include "base/clock.h"
#include "base/number.h"
#include "base/random.h"
#include "base/statistics.h"
#include "bench/direct.h"

#include <glib.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

static const double confidence = 0.99;
static const double slice_seconds = 0.004;

/* DeiT-tiny's and ViT-base's blocks for one image, then Llama-3-8B's at prefill and at decode. */
static const char *const usual_shapes[] = {"197x192x576",   "197x768x192",  "197x768x2304",
                                           "197x768x768",   "197x768x3072", "197x3072x768",
                                           "512x4096x4096", "1x4096x4096",  NULL};

typedef struct {
    fl_device *device;
    fl_linear_spec spec;
    fl_linear *linear;
    void *x;
    void *y;
    fl_direct *direct;
} contest;

static bool parse_shape(fl_linear_spec *spec, const char *text, fl_error *error) {
    g_auto(GStrv) parts = g_strsplit(text, "x", -1);
    size_t *sizes[] = {&spec->typical_rows, &spec->inputs, &spec->outputs};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        uint64_t size = 0;
        if (g_strv_length(parts) != G_N_ELEMENTS(sizes) || !fl_parse_count(parts[i], &size) ||
            size < 1 || size > FL_MAX_INT8_INPUTS) {
            return fl_fail(error, FL_BAD_INPUT, "'%s' is not MxKxN with sizes from 1 to %d", text,
                           FL_MAX_INT8_INPUTS);
        }
        *sizes[i] = size;
    }
    return true;
}

static void *random_matrix(fl_dtype dtype, size_t rows, size_t columns, const char *purpose) {
    char *matrix = g_malloc_n(rows * columns, fl_dtype_size(dtype));
    g_autofree float *row = g_new(float, columns);
    fl_random random = fl_random_stream(1, purpose, 0);
    for (size_t i = 0; i < rows; i++) {
        fl_random_fill(&random, row, columns, dtype == FL_INT8 ? 16 : 1);
        fl_from_floats(dtype, matrix + i * columns * fl_dtype_size(dtype), row, columns);
    }
    return matrix;
}

static size_t y_bytes(const fl_linear_spec *spec) {
    return spec->typical_rows * spec->outputs * fl_dtype_size(fl_dtype_of_product(spec->dtype));
}

static bool prepare(contest *sides, fl_error *error) {
    fl_device *device = sides->device;
    fl_linear_spec spec = sides->spec;
    const size_t x_bytes = spec.typical_rows * spec.inputs * fl_dtype_size(spec.dtype);
    g_autofree void *x = random_matrix(spec.dtype, spec.typical_rows, spec.inputs, "x");
    g_autofree void *weights = random_matrix(spec.dtype, spec.outputs, spec.inputs, "weights");
    spec.weights = weights;
    sides->linear = device->ops->create_linear(device, &spec);
    sides->x = device->ops->allocate(device, x_bytes);
    sides->y = device->ops->allocate(device, y_bytes(&spec));
    device->ops->upload(device, sides->x, x, x_bytes);
    if (!device->ops->finish(device, error)) {
        return false;
    }
    sides->direct = fl_direct_open(&spec, x, error);
    return sides->direct != NULL;
}

static void clear(contest *sides) {
    fl_device *device = sides->device;
    g_clear_pointer(&sides->direct, fl_direct_close);
    device->ops->destroy_linear(device, sides->linear);
    device->ops->release(device, sides->x);
    device->ops->release(device, sides->y);
}

/* Adds the seconds of one call, averaged over `calls`, to `seconds`. */
static bool time_side(const contest *sides, bool ours, size_t calls, double *seconds,
                      fl_error *error) {
    fl_device *device = sides->device;
    const double start = fl_seconds();
    for (size_t call = 0; ours && call < calls; call++) {
        device->ops->run_linear(device, sides->linear, sides->y, sides->x,
                                sides->spec.typical_rows);
    }
    const bool ran =
        ours ? device->ops->finish(device, error) : fl_direct_run(sides->direct, calls, error);
    *seconds += (fl_seconds() - start) / (double)calls;
    return ran;
}

/* The bound allows for the coarsest type's rounding; a wrong product misses it by far. */
static bool check_agreement(const contest *sides, fl_error *error) {
    const fl_linear_spec *spec = &sides->spec;
    const fl_dtype dtype = fl_dtype_of_product(spec->dtype);
    g_autofree void *ours = g_malloc(y_bytes(spec));
    g_autofree void *theirs = g_malloc(y_bytes(spec));
    sides->device->ops->download(sides->device, ours, sides->y, y_bytes(spec));
    if (!fl_direct_read(sides->direct, theirs, error)) {
        return false;
    }
    const size_t count = spec->typical_rows * spec->outputs;
    double difference = 0;
    double energy = 0;
    for (size_t i = 0; i < count; i += 1 + count / 100003) {
        difference += pow(fl_value_at(dtype, ours, i) - fl_value_at(dtype, theirs, i), 2);
        energy += pow(fl_value_at(dtype, theirs, i), 2);
    }
    return difference <= 1e-3 * energy ||
           fl_fail(error, FL_VERDICT_FAILED, "the two sides' results differ");
}

static json_t *measure(const contest *sides, const char *shape, size_t pairs, fl_error *error) {
    double warm_up = 0;
    double estimate = 0;
    if (!time_side(sides, true, 2, &warm_up, error) ||
        !time_side(sides, false, 2, &warm_up, error) || !check_agreement(sides, error) ||
        !time_side(sides, false, 4, &estimate, error)) {
        return NULL;
    }
    const size_t calls = (size_t)ceil(slice_seconds / estimate);
    g_autofree double *ours = g_new0(double, pairs);
    g_autofree double *theirs = g_new0(double, pairs);
    g_autofree double *ratios = g_new(double, pairs);
    for (size_t pair = 0; pair < pairs; pair++) {
        for (size_t turn = 0; turn < 2; turn++) {
            const bool our_turn = turn == pair % 2;
            if (!time_side(sides, our_turn, calls, our_turn ? &ours[pair] : &theirs[pair], error)) {
                return NULL;
            }
        }
        ratios[pair] = ours[pair] / theirs[pair];
    }
    const fl_estimate ratio = fl_median(ratios, pairs, confidence);
    const double our_seconds = fl_median(ours, pairs, confidence).value;
    const double their_seconds = fl_median(theirs, pairs, confidence).value;
    const char *dtype = fl_dtype_name(sides->spec.dtype);
    fprintf(stderr, "%-5s %-18s ours %10.1f us, direct %10.1f us, ratio %.3f [%.3f, %.3f]\n", dtype,
            shape, 1e6 * our_seconds, 1e6 * their_seconds, ratio.value, ratio.low, ratio.high);
    return json_pack("{ss ss sf sf s{sf sf sf}}", "dtype", dtype, "shape", shape, "seconds",
                     our_seconds, "direct_seconds", their_seconds, "ratio", "value", ratio.value,
                     "low", ratio.low, "high", ratio.high);
}

static bool run_shapes(json_t *results, fl_device *device, const char *dtype_name,
                       const char *const *shapes, size_t pairs, fl_error *error) {
    fl_dtype dtype = 0;
    while (dtype < FL_DTYPE_COUNT && strcmp(fl_dtype_name(dtype), dtype_name) != 0) {
        dtype++;
    }
    if (dtype == FL_DTYPE_COUNT) {
        return fl_fail(error, FL_BAD_INPUT, "unknown data type '%s'", dtype_name);
    }
    if (!device->ops->supports(device, dtype)) {
        fprintf(stderr, "%-5s is left out: %s has no such products\n", dtype_name, device->id);
        return true;
    }
    for (const char *const *shape = shapes; *shape; shape++) {
        contest sides = {.device = device, .spec.dtype = dtype};
        const bool ready = parse_shape(&sides.spec, *shape, error) && prepare(&sides, error);
        json_t *result = ready ? measure(&sides, *shape, pairs, error) : NULL;
        clear(&sides);
        if (!result) {
            return fl_fail(error, error->status, "%s %s: %s", dtype_name, *shape, error->message);
        }
        json_array_append_new(results, result);
    }
    return true;
}

static bool run(const char *dtypes, const char *const *shapes, int pairs, int jobs,
                fl_error *error) {
    if (pairs < 8 || jobs < 1) {
        return fl_fail(error, FL_BAD_INPUT, "it takes at least 8 pairs and 1 job");
    }
    fl_device *device = fl_device_open(fl_direct_device, jobs, error);
    if (!device) {
        return false;
    }
    json_t *results = json_array();
    json_auto_t *report = json_pack(
        "{ss ss ss ss sf so}", "device", device->id, "device_name", device->name, "libraries",
        device->libraries, "peer", fl_direct_library, "confidence", confidence, "results", results);
    g_auto(GStrv) names = g_strsplit(dtypes, ",", -1);
    bool ran = true;
    for (char **name = names; ran && *name; name++) {
        ran = run_shapes(results, device, *name, shapes, (size_t)pairs, error);
    }
    device->ops->close(device);
    if (ran) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }
    return ran;
}

int main(int argc, char **argv) {
    g_autofree char *dtypes = NULL;
    g_auto(GStrv) shapes = NULL;
    int pairs = 100;
    int jobs = (int)g_get_num_processors();
    const GOptionEntry entries[] = {
        {"dtype", 0, 0, G_OPTION_ARG_STRING, &dtypes, "Comma-separated (default: fp32)", "TYPES"},
        {"pairs", 0, 0, G_OPTION_ARG_INT, &pairs, "Samples of each side (default: 100)", "N"},
        {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "CPU threads (default: all)", "N"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, &shapes, NULL, "[MxKxN...]"},
        {0},
    };
    g_autoptr(GOptionContext) options = g_option_context_new(NULL);
    g_option_context_set_summary(options, "Times our GEMM against a direct call. The ratio is our "
                                          "time over the direct call's.");
    g_option_context_add_main_entries(options, entries, NULL);
    g_autoptr(GError) mistake = NULL;
    fl_error error = {0};
    if (!g_option_context_parse(options, &argc, &argv, &mistake)) {
        fl_error_set(&error, FL_BAD_INPUT, "%s", mistake->message);
    } else if (run(dtypes ? dtypes : "fp32", shapes ? (const char *const *)shapes : usual_shapes,
                   pairs, jobs, &error)) {
        return FL_OK;
    }
    fprintf(stderr, "%s: %s\n", g_get_prgname(), error.message);
    return (int)error.status;
}
