/* The program again, with a defect wrapped around a device of either backend. The linker sends its
 * calls of fl_device_open and of the stopwatch here.
 *
 *   FAULTY_DEFECT   a name that `has` is asked about below
 *   FAULTY_DEVICE   "cpu:N" or "stand-in:N", if not every device has it
 *   FAULTY_CLOCK    if set, each product takes exactly a second, and nothing else takes any time */
#include "kernels/probes.h"
#include "qualify/stopwatch.h"

#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    ELEMENT = 37, /* of a product, or the word of a pattern, that a defect strikes */
    STUCK_BIT = 41
};

/* A worker opens one device under test, and no other thread uses it. */
static struct {
    const fl_device *device;
    const fl_device_ops *real;
    const fl_probes *real_probes;
    fl_device_ops ops;
    fl_probes probes;
    fl_dtype result_type;
    size_t outputs;
    unsigned products;
    unsigned timed_products;
} state;

static bool has(const char *defect) {
    const char *only = g_getenv("FAULTY_DEVICE");
    g_autofree char *core = g_strdup_printf("cpu:%d", sched_getcpu());
    return g_strcmp0(g_getenv("FAULTY_DEFECT"), defect) == 0 &&
           (!only || strcmp(only, state.device->asynchronous ? state.device->id : core) == 0);
}

static void strike(fl_device *device, void *array, size_t size, uint64_t set, uint64_t flipped) {
    uint64_t bits = 0;
    void *element = (char *)array + ELEMENT * size;
    state.real->download(device, &bits, element, size);
    bits = (bits | set) ^ flipped;
    state.real->upload(device, element, &bits, size);
}

static void clear_lowest_bits(fl_device *device, void *array, size_t count, size_t size) {
    g_autofree uint8_t *bytes = g_malloc_n(count, size);
    state.real->download(device, bytes, array, count * size);
    for (size_t i = 0; i < count; i++) {
        bytes[i * size] &= 0xfe;
    }
    state.real->upload(device, array, bytes, count * size);
}

static fl_linear *create_linear(fl_device *device, const fl_linear_spec *spec) {
    state.result_type = fl_dtype_of_product(spec->dtype);
    state.outputs = spec->outputs;
    return state.real->create_linear(device, spec);
}

static void run_linear(fl_device *device, fl_linear *linear, void *y, const void *x, size_t rows) {
    const size_t size = fl_dtype_size(state.result_type);
    const unsigned number = state.products++;
    const unsigned times = has("slow") ? 3 : has("idle") && number > 0 ? 0 : 1;
    for (unsigned i = 0; i < times; i++) {
        state.real->run_linear(device, linear, y, x, rows);
        state.timed_products++;
    }
    if (has("constant") || (has("rare") && number == 50) || (has("first") && number == 0)) {
        strike(device, y, size, 0, 1);
    } else if (has("coarse") && !fl_dtype_is_integer(state.result_type)) {
        clear_lowest_bits(device, y, rows * state.outputs, size);
    } else if (has("gross")) {
        strike(device, y, size, 0, (uint64_t)1 << (8 * size - 2));
    } else if (has("nan")) {
        strike(device, y, size, UINT64_MAX, 0);
    } else if (has("hang")) {
        pause();
    } else if (has("crash") || has("killed")) {
        signal(SIGSEGV, SIG_DFL);
        raise(has("crash") ? SIGSEGV : SIGKILL);
    }
}

static void fill_pattern(fl_device *device, uint64_t *memory, size_t words, fl_pattern pattern) {
    state.real_probes->fill_pattern(device, memory, words, pattern);
    if (has("stuck")) {
        strike(device, memory, sizeof *memory, (uint64_t)1 << STUCK_BIT, 0);
    }
}

static void check_words(fl_device *device, const fl_check *check, const fl_expected *expected) {
    fl_check shorter = *check;
    shorter.words -= has("blind") ? 2 : 0;
    state.real_probes->check_words(device, &shorter, expected);
}

static void *allocate(fl_device *device, size_t bytes) {
    return state.real->allocate(device, has("full") && bytes >= 1 << 17 ? SIZE_MAX / 2 : bytes);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
__typeof__(fl_device_open) __real_fl_device_open, __wrap_fl_device_open;
__typeof__(fl_stopwatch_start) __real_fl_stopwatch_start, __wrap_fl_stopwatch_start;
__typeof__(fl_stopwatch_stop) __real_fl_stopwatch_stop, __wrap_fl_stopwatch_stop;

/* Devices that are opened later are the host's references. */
fl_device *__wrap_fl_device_open(const char *request, int threads, fl_error *error) {
    fl_device *device = __real_fl_device_open(request, threads, error);
    if (device && !state.device) {
        state.device = device;
        state.real = device->ops;
        state.real_probes = device->probes;
        state.ops = *device->ops;
        state.probes = *device->probes;
        state.ops.allocate = allocate;
        state.ops.create_linear = create_linear;
        state.ops.run_linear = run_linear;
        state.probes.fill_pattern = fill_pattern;
        state.probes.check_words = check_words;
        device->ops = &state.ops;
        device->probes = &state.probes;
    }
    return device;
}

double __wrap_fl_stopwatch_start(fl_device *device) {
    state.timed_products = 0;
    return __real_fl_stopwatch_start(device);
}

double __wrap_fl_stopwatch_stop(fl_device *device, double start) {
    const double seconds = __real_fl_stopwatch_stop(device, start);
    return has("instant") ? 0 : g_getenv("FAULTY_CLOCK") ? state.timed_products : seconds;
}
// NOLINTEND(bugprone-reserved-identifier)
