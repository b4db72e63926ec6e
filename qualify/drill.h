/* A drill is one test, prepared on one device: something that it produces step by step, and a
 * check of all of it. The runner adds what every test has: timing, planted faults and replays.
 *
 * Steps that differ in their lowest bit give different results everywhere, or a step starts by
 * erasing the last, so work that was left undone cannot pass. */
#pragma once

#include "kernels/arena.h"
#include "kernels/probes.h"

#include <jansson.h>

/* What a worker lends to its drills. */
typedef struct fl_rig {
    fl_device *device;
    size_t memory_bytes;  /* that one drill may take */
    size_t reserve_bytes; /* of the host's memory, that a drill must leave free; or 0 */
    fl_findings *log;     /* on the device */
    fl_findings host_log; /* for checks that the host makes */

    /* A sign of life, for long work to give at least every few seconds. */
    void (*beat)(struct fl_rig *rig);

    /* Takes over an array of errors. With `revised`, they replace the last array. */
    void (*report)(struct fl_rig *rig, json_t *errors, bool revised);
} fl_rig;

/* A part of a step's result. Its memory is padded to an even number of words. */
typedef struct {
    const char *name;
    void *memory; /* on the device */
    fl_dtype dtype;
    size_t elements;
    size_t columns; /* 0 unless it is a matrix */
    size_t first;   /* the number that its first element has in reports */
} fl_region;

typedef struct fl_drill {
    fl_rig *rig;
    fl_arena *arena;
    GArray *regions;  /* of fl_region */
    char size[64];    /* for people, and to tell which speeds can be compared */
    bool reduced;     /* to fit the rig's memory */
    double work;      /* of a step: operations, or bytes */
    bool waits;       /* each step's findings must be read before the next step */
    fl_error trouble; /* set if it cannot go on, for a reason other than the device's failure */

    void (*produce)(struct fl_drill *drill, uint64_t step);
    void (*check)(struct fl_drill *drill, uint64_t step, size_t region);

    /* If not 0, the first so many steps are judged on the host by `verify`, and kept by `adopt`.
     * A later step must then repeat the bits of step `step % references`. */
    unsigned references;
    void (*verify)(struct fl_drill *drill, uint64_t step);
    void (*adopt)(struct fl_drill *drill, uint64_t step);

    /* These may be NULL. The first adds members to an error, the second may set `trouble` after the
     * last step, and the third frees what the arena does not hold. */
    void (*explain)(struct fl_drill *drill, const fl_finding *finding, json_t *error);
    void (*conclude)(struct fl_drill *drill);
    void (*clear)(struct fl_drill *drill);
} fl_drill;

/* A zeroed struct of `bytes` that begins with an fl_drill, which has its arena and no regions. */
void *fl_drill_new(fl_rig *rig, size_t bytes);
void fl_drill_free(fl_drill *drill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_drill, fl_drill_free)

fl_region *fl_drill_region(const fl_drill *drill, size_t index);
size_t fl_region_words(const fl_region *region);

/* The check of a whole region, reporting to the device's log. */
fl_check fl_drill_check_of(const fl_drill *drill, uint64_t step, size_t region);

/* Adds a finding to the host's log. */
void fl_rig_found(fl_rig *rig, fl_finding finding);

/* Queues `count` steps from `first`, each with its check. */
void fl_drill_queue(fl_drill *drill, uint64_t first, uint64_t count);

/* Waits, and moves both logs into `found`. False if the device has failed or the drill is in
 * trouble: what was found then means nothing, and `found` is empty. */
bool fl_drill_collect(fl_drill *drill, fl_findings *found);
