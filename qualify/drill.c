#include "qualify/drill.h"

void *fl_drill_new(fl_rig *rig, size_t bytes) {
    fl_drill *drill = g_malloc0(bytes);
    drill->rig = rig;
    drill->arena = fl_arena_new(rig->device);
    drill->regions = g_array_new(false, false, sizeof(fl_region));
    return drill;
}

void fl_drill_free(fl_drill *drill) {
    if (!drill) {
        return;
    }
    if (drill->clear) {
        drill->clear(drill);
    }
    fl_arena_free(drill->arena);
    g_array_unref(drill->regions);
    g_free(drill);
}

fl_region *fl_drill_region(const fl_drill *drill, size_t index) {
    return &g_array_index(drill->regions, fl_region, index);
}

size_t fl_region_words(const fl_region *region) {
    return (region->elements * fl_dtype_size(region->dtype) + 15) / 16 * 2;
}

fl_check fl_drill_check_of(const fl_drill *drill, uint64_t step, size_t region) {
    const fl_region *checked = fl_drill_region(drill, region);
    return (fl_check){checked->memory, fl_region_words(checked), drill->rig->log, step, region};
}

static void keep(fl_findings *log, fl_finding finding) {
    if (log->offered < FL_MAX_FINDINGS) {
        log->findings[log->offered] = finding;
    }
    log->offered++;
}

void fl_rig_found(fl_rig *rig, fl_finding finding) {
    keep(&rig->host_log, finding);
    rig->host_log.wrong_words++;
}

void fl_drill_queue(fl_drill *drill, uint64_t first, uint64_t count) {
    for (uint64_t step = first; step < first + count; step++) {
        drill->produce(drill, step);
        for (size_t i = 0; i < drill->regions->len && drill->trouble.status == FL_OK; i++) {
            drill->check(drill, step, i);
            drill->rig->beat(drill->rig);
        }
    }
}

bool fl_drill_collect(fl_drill *drill, fl_findings *found) {
    fl_rig *rig = drill->rig;
    fl_device *device = rig->device;
    const fl_findings empty = {0};
    device->ops->download(device, found, rig->log, sizeof *found);
    if (found->wrong_words > 0 || found->offered > 0) {
        device->ops->upload(device, rig->log, &empty, sizeof empty);
        found->wrong_words = MAX(found->wrong_words, 1); /* a faulty device keeps this log */
    }
    for (size_t i = 0; i < MIN(rig->host_log.offered, FL_MAX_FINDINGS); i++) {
        keep(found, rig->host_log.findings[i]);
    }
    found->wrong_words += rig->host_log.wrong_words;
    rig->host_log = empty;
    rig->beat(rig);
    fl_error failure;
    if (!device->ops->finish(device, &failure) || drill->trouble.status != FL_OK) {
        *found = empty;
        return false;
    }
    return true;
}
