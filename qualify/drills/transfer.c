/* Transfers between the host and the device. One side makes a pattern and the other checks it, so
 * an error names its direction, and one on the way back cannot undo it. */
#include "base/random.h"
#include "qualify/catalog.h"
#include "qualify/host_memory.h"

#include <string.h>

enum {
    FULL_BYTES = 16 << 20
};

typedef struct {
    fl_drill drill;
    uint64_t seed;
    uint64_t *host;
} transfer_drill;

static fl_pattern pattern_of(const fl_drill *drill, uint64_t step) {
    fl_random random = fl_random_stream(((const transfer_drill *)drill)->seed, "transfer", step);
    return (fl_pattern){.kind = FL_PATTERN_RANDOM, .first = fl_random_bits(&random)};
}

static void upload(fl_drill *drill, uint64_t step) {
    fl_device *device = drill->rig->device;
    const fl_region *buffer = fl_drill_region(drill, 0);
    uint64_t *host = ((transfer_drill *)drill)->host;
    fl_cpu_probes.fill_pattern(NULL, host, buffer->elements, pattern_of(drill, step));
    device->ops->upload(device, buffer->memory, host, 8 * buffer->elements);
}

static void check_on_device(fl_drill *drill, uint64_t step, size_t region) {
    fl_device *device = drill->rig->device;
    const fl_check all = fl_drill_check_of(drill, step, region);
    device->probes->check_pattern(device, &all, pattern_of(drill, step));
}

static void fill_on_device(fl_drill *drill, uint64_t step) {
    fl_device *device = drill->rig->device;
    const fl_region *buffer = fl_drill_region(drill, 0);
    device->probes->fill_pattern(device, buffer->memory, buffer->elements, pattern_of(drill, step));
}

static void download(fl_drill *drill, uint64_t step, size_t region) {
    fl_device *device = drill->rig->device;
    uint64_t *host = ((transfer_drill *)drill)->host;
    fl_check all = fl_drill_check_of(drill, step, region);
    device->ops->download(device, host, all.actual, 8 * all.words);
    all.actual = host;
    all.log = &drill->rig->host_log;
    fl_cpu_probes.check_pattern(NULL, &all, pattern_of(drill, step));
}

static void clear(fl_drill *drill) {
    g_free(((transfer_drill *)drill)->host);
}

fl_drill *fl_open_transfer(fl_rig *rig, const fl_test *test, uint64_t seed) {
    transfer_drill *transfer = fl_drill_new(rig, sizeof *transfer);
    fl_drill *drill = &transfer->drill;
    const size_t bytes = MIN(FULL_BYTES, rig->memory_bytes / 32 * 16);
    const fl_region buffer = {.name = "buffer",
                              .memory = fl_arena_allocate(drill->arena, bytes),
                              .dtype = FL_INT64,
                              .elements = bytes / 8};
    g_array_append_val(drill->regions, buffer);
    transfer->seed = seed;
    transfer->host = g_malloc(bytes);
    const bool uploads = strcmp(test->member, "upload") == 0;
    fl_spell_bytes(drill->size, sizeof drill->size, bytes);
    drill->reduced = bytes < FULL_BYTES;
    drill->work = (double)bytes;
    drill->produce = uploads ? upload : fill_on_device;
    drill->check = uploads ? check_on_device : download;
    drill->clear = clear;
    return drill;
}
