/* Patterns over all the memory that the rig allows. A step fills all of it before any is read, so
 * that caches hide nothing and a write to the wrong address shows. Each pattern is followed by its
 * complement, so the first two steps see every bit in both states. */
#include "base/random.h"
#include "qualify/catalog.h"
#include "qualify/host_memory.h"

enum {
    GPU_PIECE_WORDS = (1 << 30) / 8,
    CPU_PIECE_WORDS = (32 << 20) / 8 /* large enough for free() to hand it back to the system */
};

typedef struct {
    fl_drill drill;
    uint64_t seed;
} memory_drill;

static fl_pattern pattern_of(const fl_drill *drill, uint64_t step, size_t region) {
    const uint64_t pair = step / 2;
    fl_random random = fl_random_stream(((const memory_drill *)drill)->seed, "memory", pair);
    fl_pattern pattern = {.kind = pair % FL_PATTERN_COUNT,
                          .first = fl_drill_region(drill, region)->first};
    if (pattern.kind == FL_PATTERN_RANDOM) {
        pattern.first += fl_random_bits(&random);
    } else if (pattern.kind == FL_PATTERN_WALKING) {
        pattern.first += pair / FL_PATTERN_COUNT;
    } else if (pattern.kind == FL_PATTERN_CONSTANT && pair / FL_PATTERN_COUNT % 2) {
        pattern.mask = 0x5555555555555555U;
    }
    pattern.mask ^= step % 2 ? UINT64_MAX : 0;
    return pattern;
}

/* The host's memory is taken only as it is written, and other work may grow meanwhile. */
static bool host_has_room(fl_drill *drill) {
    const size_t reserve = drill->rig->reserve_bytes;
    return reserve == 0 || fl_available_host_memory("/") >= reserve ||
           fl_fail(&drill->trouble, FL_CANNOT_RUN,
                   "it gave its memory back, because the host was running out");
}

static void produce(fl_drill *drill, uint64_t step) {
    fl_device *device = drill->rig->device;
    for (size_t i = 0; i < drill->regions->len && host_has_room(drill); i++) {
        const fl_region *piece = fl_drill_region(drill, i);
        device->probes->fill_pattern(device, piece->memory, piece->elements,
                                     pattern_of(drill, step, i));
        drill->rig->beat(drill->rig);
    }
}

static void check(fl_drill *drill, uint64_t step, size_t region) {
    fl_device *device = drill->rig->device;
    const fl_check piece = fl_drill_check_of(drill, step, region);
    device->probes->check_pattern(device, &piece, pattern_of(drill, step, region));
}

fl_drill *fl_open_memory(fl_rig *rig, G_GNUC_UNUSED const fl_test *test, uint64_t seed) {
    memory_drill *memory = fl_drill_new(rig, sizeof *memory);
    fl_drill *drill = &memory->drill;
    memory->seed = seed;
    const size_t words = rig->memory_bytes / 16 * 2;
    const size_t piece_words = rig->device->asynchronous ? GPU_PIECE_WORDS : CPU_PIECE_WORDS;
    for (size_t first = 0; first < words; first += piece_words) {
        const size_t count = MIN(piece_words, words - first);
        const fl_region piece = {.name = "memory",
                                 .memory = fl_arena_allocate(drill->arena, 8 * count),
                                 .dtype = FL_INT64,
                                 .elements = count,
                                 .first = first};
        g_array_append_val(drill->regions, piece);
    }
    fl_spell_bytes(drill->size, sizeof drill->size, 8 * words);
    drill->work = 2 * 8 * (double)words;
    drill->produce = produce;
    drill->check = check;
    return drill;
}
