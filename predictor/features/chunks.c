#include "predictor/features/chunks.h"

enum {
    MOST_LOCATIONS = 256 /* looked at in one chunk */
};

/* Anything deeper in the stack was called from the loop. */
static bool leaves_loop(const fl_trace *trace, const fl_flow *flow, const fl_visit *entry,
                        const fl_visit *visit) {
    const int32_t risen = (int32_t)(visit->stack - entry->stack);
    if (trace->segments[visit->segment].function != trace->segments[entry->segment].function) {
        return risen > 0;
    }
    return risen >= 0 && flow->loop[visit->segment] != flow->loop[entry->segment];
}

GArray *fl_find_chunks(const fl_trace *trace, const fl_flow *flow) {
    GArray *chunks = g_array_new(false, false, sizeof(uint32_t));
    const fl_visit *entry = NULL;
    for (uint32_t i = 0; i < trace->exposed_visits; i++) {
        const fl_visit *visit = &trace->visits[i];
        bool starts = i == 0;
        if (entry && leaves_loop(trace, flow, entry, visit)) {
            entry = NULL;
            starts = true;
        }
        if (!entry && flow->loop[visit->segment] != FL_NONE) {
            entry = visit;
            starts = true;
        }
        if (starts) {
            g_array_append_val(chunks, i);
        }
    }
    g_array_append_val(chunks, trace->exposed_visits);
    return chunks;
}

static void add_locations(const fl_trace *trace, const fl_visit *visit, GHashTable *locations) {
    const fl_stretch *segment = &trace->segments[visit->segment];
    for (uint32_t i = segment->first_node; i < segment->end_node; i++) {
        const fl_operation operation = trace->nodes[i].operation;
        uint64_t address = 0;
        if ((operation == FL_OP_LOAD || operation == FL_OP_STORE) &&
            g_hash_table_size(locations) < MOST_LOCATIONS &&
            fl_address_at(trace, fl_input_of(trace, i, operation == FL_OP_STORE), visit,
                          &address)) {
            g_hash_table_add(locations, GSIZE_TO_POINTER(address));
        }
    }
}

static bool is_touched_after(const fl_memory *memory, fl_lists footprints, uint64_t address,
                             uint32_t visit) {
    const uint32_t variable = fl_variable_at(memory, address);
    FL_FOR_EACH(each, footprints, variable) {
        const fl_footprint *footprint = &g_array_index(memory->footprints, fl_footprint, *each);
        if (footprint->last >= visit && fl_footprint_holds(footprint, address)) {
            return true;
        }
    }
    return false;
}

double *fl_dead_location_rates(const fl_trace *trace, const fl_memory *memory,
                               const GArray *chunks) {
    g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(fl_pairing));
    for (guint i = 0; i < memory->footprints->len; i++) {
        const fl_pairing each = {g_array_index(memory->footprints, fl_footprint, i).variable, i};
        g_array_append_val(pairings, each);
    }
    const fl_lists footprints = fl_make_lists(trace, pairings, memory->starts->len + 1);
    double *rates = g_new0(double, chunks->len);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    for (guint chunk = 0; chunk + 1 < chunks->len; chunk++) {
        const uint32_t first = g_array_index(chunks, uint32_t, chunk);
        const uint32_t end = g_array_index(chunks, uint32_t, chunk + 1);
        for (uint32_t i = first; i < end; i += (end - first) / MOST_LOCATIONS + 1) {
            add_locations(trace, &trace->visits[i], locations);
        }
        GHashTableIter each;
        g_hash_table_iter_init(&each, locations);
        unsigned dead = 0;
        for (gpointer address = NULL; g_hash_table_iter_next(&each, &address, NULL);) {
            dead += !is_touched_after(memory, footprints, GPOINTER_TO_SIZE(address), end);
        }
        rates[chunk] = (double)dead / MAX(g_hash_table_size(locations), 1);
        g_hash_table_remove_all(locations);
    }
    return rates;
}
