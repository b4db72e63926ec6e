#include "predictor/features/memory.h"

#include "predictor/features/library.h"

#include <math.h>

#define PRIVATE_VARIABLES (UINT64_C(1) << 60)

enum {
    PRIVATE_SIZE = 1 << 12,

    /* A call that returns a pointer this seldom makes arrays; one that does so more often makes the
     * nodes of one structure, which count as one variable. */
    FEW_BLOCKS = 48,

    /* What a library function is taken to read where no argument says: a line of text. */
    USUAL_READ = 64,
    LONG_TEXT = 1 << 16, /* and in all, of the strings that it is seldom given */

    /* The readers kept for a writer: the busiest, which set its fate in a loop, and the last to
     * start, through which its values leave that loop. */
    BUSY_READERS = 12,
    LATE_READERS = 4,
};

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b != 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static int by_value(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void add_results(const fl_trace *trace, uint32_t operand, GArray *starts) {
    const fl_stretch *segment = &trace->segments[trace->operand_segments[operand]];
    for (uint32_t i = 0; segment->count <= FEW_BLOCKS && i < segment->visit_count; i++) {
        const fl_visit *visit = &trace->visits[segment->visits[i]];
        g_array_append_val(starts, visit->values[operand - segment->first_operand]);
    }
}

static GArray *find_variables(const fl_trace *trace) {
    GArray *starts = g_array_copy(trace->variables);
    const GArray *spans = g_array_index(trace->maps, fl_memory_map, trace->maps->len - 1).writable;
    for (guint i = 0; i < spans->len; i++) {
        g_array_append_val(starts, g_array_index(spans, fl_span, i).start);
        g_array_append_val(starts, g_array_index(spans, fl_span, i).end);
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_node *node = &trace->nodes[i];
        if (node->operation == FL_OP_CALL && node->type == FL_TYPE_POINTER &&
            node->result != FL_NONE) {
            add_results(trace, node->result, starts);
        } else if (node->operation == FL_OP_ALLOCATE) {
            const uint64_t start = PRIVATE_VARIABLES + (uint64_t)i * PRIVATE_SIZE;
            g_array_append_val(starts, start);
        }
    }
    g_array_sort(starts, by_value);
    return starts;
}

uint32_t fl_variable_at(const fl_memory *memory, uint64_t address) {
    uint32_t low = 0;
    for (uint32_t high = memory->starts->len; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (g_array_index(memory->starts, uint64_t, middle) <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool fl_address_at(const fl_trace *trace, const fl_input *input, const fl_visit *visit,
                   uint64_t *address) {
    if (input->kind == FL_INPUT_SLOT && input->operand == FL_NONE) {
        *address = PRIVATE_VARIABLES + (uint64_t)input->source * PRIVATE_SIZE;
        return true;
    }
    return input->kind != FL_INPUT_CONSTANT && fl_input_at(trace, input, visit, address);
}

/* One way in which an instruction touches memory. */
typedef struct {
    uint32_t node;
    unsigned address; /* among its inputs */
    int size;         /* likewise, or -1 */
    bool has_count;
    bool writes;
    bool is_text;
} touch;

static uint64_t size_at(const fl_trace *trace, touch way, const fl_visit *visit) {
    const fl_node *node = &trace->nodes[way.node];
    if (node->operation == FL_OP_LOAD || node->operation == FL_OP_STORE) {
        return MAX((uint64_t)node->lanes * node->width / 8, 1);
    }
    uint64_t size =
        way.is_text ? MAX(USUAL_READ, LONG_TEXT / (uint64_t)fl_segment_of(trace, way.node)->count)
                    : USUAL_READ;
    uint64_t count = 1;
    if (way.size >= 0 && way.size + way.has_count < node->input_count) {
        fl_input_at(trace, fl_input_of(trace, way.node, (unsigned)way.size), visit, &size);
        if (way.has_count) {
            fl_input_at(trace, fl_input_of(trace, way.node, (unsigned)way.size + 1), visit, &count);
        }
    }
    return CLAMP(size * count, 1, UINT64_C(1) << 40);
}

static void widen(fl_footprint *footprint, uint64_t address) {
    const uint64_t apart = MAX(address, footprint->low) - MIN(address, footprint->low);
    footprint->stride = common_divisor(apart, footprint->stride);
    footprint->low = MIN(footprint->low, address);
    footprint->high = MAX(footprint->high, address);
}

static void add_footprints(const fl_trace *trace, fl_memory *memory, touch way) {
    const fl_stretch *segment = fl_segment_of(trace, way.node);
    const fl_input *input = fl_input_of(trace, way.node, way.address);
    const guint first = memory->footprints->len;
    fl_footprint *found = NULL;
    for (uint32_t i = 0; i < segment->visit_count; i++) {
        const fl_visit *visit = &trace->visits[segment->visits[i]];
        uint64_t address = 0;
        if (!fl_address_at(trace, input, visit, &address)) {
            return;
        }
        if (!found || address < found->low || address > found->high) {
            const uint32_t variable = fl_variable_at(memory, address);
            guint at = first;
            while (at < memory->footprints->len &&
                   g_array_index(memory->footprints, fl_footprint, at).variable != variable) {
                at++;
            }
            if (at == memory->footprints->len) {
                const fl_footprint fresh = {way.node,
                                            variable,
                                            address,
                                            address,
                                            .first = segment->visits[i],
                                            .writes = way.writes,
                                            .is_exact = segment->count == segment->visit_count};
                g_array_append_val(memory->footprints, fresh);
            }
            found = &g_array_index(memory->footprints, fl_footprint, at);
        }
        widen(found, address);
        found->size = MAX(found->size, size_at(trace, way, visit));
        found->count += visit->executions;
        found->last = segment->visits[i];
    }
}

static bool may_point(const fl_trace *trace, const fl_input *input) {
    return input->kind == FL_INPUT_GLOBAL ||
           (input->operand != FL_NONE && trace->operands[input->operand].type == FL_TYPE_POINTER);
}

static void add_library_reads(const fl_trace *trace, fl_memory *memory, uint32_t node) {
    const fl_call call = fl_describe_call(trace, node);
    for (unsigned i = 0; call.kind != FL_CALL_FREE && i < trace->nodes[node].input_count; i++) {
        if ((int)i != call.stream && may_point(trace, fl_input_of(trace, node, i))) {
            const bool writes = call.kind == FL_CALL_COPY && i == 0;
            add_footprints(trace, memory,
                           (touch){node, i, call.size, call.has_count, writes,
                                   call.kind != FL_CALL_UNKNOWN && !writes});
        }
    }
}

static void add_node(const fl_trace *trace, const fl_flow *flow, fl_memory *memory, uint32_t node) {
    const fl_operation operation = trace->nodes[node].operation;
    if (operation == FL_OP_LOAD) {
        add_footprints(trace, memory, (touch){node, 0, -1, false, false, false});
    } else if (operation == FL_OP_STORE) {
        add_footprints(trace, memory, (touch){node, 1, -1, false, true, false});
    } else if (operation == FL_OP_FILL || operation == FL_OP_COPY) {
        add_footprints(trace, memory, (touch){node, 0, 2, false, true, false});
    } else if (operation == FL_OP_CALL &&
               flow->callees.starts[node] == flow->callees.starts[node + 1]) {
        add_library_reads(trace, memory, node);
    }
    if (operation == FL_OP_COPY) {
        add_footprints(trace, memory, (touch){node, 1, 2, false, false, false});
    }
}

bool fl_footprint_holds(const fl_footprint *footprint, uint64_t address) {
    return address >= footprint->low && address < footprint->high + footprint->size &&
           (footprint->stride == 0 ||
            (address - footprint->low) % footprint->stride < footprint->size);
}

static double length_of(const fl_footprint *footprint) {
    return (double)(footprint->high - footprint->low + footprint->size);
}

static float passes_of(const fl_footprint *footprint) {
    const uint64_t places =
        (footprint->high - footprint->low) / MAX(footprint->stride, footprint->size) + 1;
    return (float)fmax(footprint->count / (double)places, 1);
}

/* The share of the writer's bytes that the reader touches. With `guesses`, the reader is taken to
 * go a little further than its samples. */
static double share_read(const fl_footprint *writer, const fl_footprint *reader, bool guesses) {
    const uint64_t slack =
        guesses && !reader->is_exact ? (reader->high - reader->low) / 2 + USUAL_READ : 0;
    const uint64_t low = MAX(writer->low, reader->low - MIN(slack, reader->low));
    const uint64_t end = MIN(writer->high + writer->size, reader->high + reader->size + slack);
    if (low >= end || reader->last < writer->first) {
        return 0;
    }
    const uint64_t period = common_divisor(writer->stride, reader->stride);
    if (period > 0) {
        const uint64_t ahead = (reader->low % period + period - writer->low % period) % period;
        if (ahead >= writer->size && period - ahead >= reader->size) {
            return 0; /* two members of an array of structures */
        }
    }
    const double along = (double)(end - low) / length_of(writer);
    const double across =
        reader->stride == 0 ? 1
                            : (double)MAX(period, reader->size) / (double)reader->stride *
                                  MIN((double)reader->size / (double)MIN(writer->size, period), 1);
    /* The samples of a reader seldom reach both ends of what it reads. */
    return MIN(along * (reader->is_exact ? 1 : 1.4), 1) * MIN(across, 1);
}

/* A frame's memory is reused, so there a value of another type is another variable. */
static bool may_be_same(const fl_trace *trace, const fl_footprint *writer,
                        const fl_footprint *reader) {
    const fl_node *a = &trace->nodes[writer->node];
    const fl_node *b = &trace->nodes[reader->node];
    return a->operation != FL_OP_STORE || b->operation != FL_OP_LOAD || a->type == b->type ||
           (a->type == FL_TYPE_INTEGER && a->width >= b->width) ||
           (b->type == FL_TYPE_INTEGER && (b->width >= a->width || b->width == 8));
}

typedef struct {
    guint writer; /* footprints */
    guint reader;
    double share;
} overlap;

static void keep_if_late(const fl_footprint *all, overlap *late, overlap found) {
    for (size_t i = 0; i < LATE_READERS && found.share > 0; i++) {
        if (late[i].share == 0 || all[found.reader].first > all[late[i].reader].first) {
            const overlap earlier = late[i];
            late[i] = found;
            found = earlier;
        }
    }
}

static void link_writer(const fl_trace *trace, const fl_footprint *all, guint writer,
                        const GArray *readers, bool guesses, GArray *links) {
    overlap late[LATE_READERS] = {0};
    unsigned busy = 0;
    for (guint i = 0; i < readers->len; i++) {
        const guint reader = g_array_index(readers, guint, i);
        const overlap *least = &late[LATE_READERS - 1];
        if (least->share > 0 && all[reader].first <= all[least->reader].first) {
            continue;
        }
        const overlap found = {writer, reader, share_read(&all[writer], &all[reader], guesses)};
        if (found.share == 0 || !may_be_same(trace, &all[writer], &all[reader])) {
            continue;
        }
        if (busy++ < BUSY_READERS) {
            g_array_append_val(links, found);
        } else {
            keep_if_late(all, late, found);
        }
    }
    for (size_t i = 0; i < LATE_READERS && late[i].share > 0; i++) {
        g_array_append_val(links, late[i]);
    }
}

static GArray *find_links(const fl_trace *trace, const GArray *footprints) {
    GArray *links = g_array_new(false, false, sizeof(overlap));
    g_autoptr(GArray) readers = g_array_new(false, false, sizeof(guint));
    const fl_footprint *all = (const fl_footprint *)(void *)footprints->data;
    for (guint first = 0, end = 0; first < footprints->len; first = end) {
        g_array_set_size(readers, 0);
        for (; end < footprints->len && all[end].variable == all[first].variable; end++) {
            if (!all[end].writes) {
                g_array_append_val(readers, end);
            }
        }
        for (guint i = first; i < end; i++) {
            const guint before = links->len;
            for (int tries = 0; all[i].writes && tries < 2 && links->len == before; tries++) {
                link_writer(trace, all, i, readers, tries == 1, links);
            }
        }
    }
    return links;
}

/* A value is read if the reader passes as often as the writer. How many times it is read depends on
 * the other writers too, whose values take their part of the reads. */
static void weigh_links(const fl_trace *trace, fl_memory *memory, const GArray *links) {
    const fl_footprint *all = (const fl_footprint *)(void *)memory->footprints->data;
    g_autofree double *writes = g_new0(double, memory->footprints->len + 1);
    for (guint i = 0; i < links->len; i++) {
        const overlap *each = &g_array_index(links, overlap, i);
        const fl_footprint *writer = &all[each->writer];
        writes[each->reader] += writer->count * (double)writer->size * each->share;
    }
    for (guint i = 0; i < links->len; i++) {
        const overlap *each = &g_array_index(links, overlap, i);
        const fl_footprint *writer = &all[each->writer];
        const fl_footprint *reader = &all[each->reader];
        const double part = writer->count / fl_segment_of(trace, writer->node)->count;
        const double bytes = reader->count * (double)reader->size;
        const double often = bytes / (writer->count * (double)writer->size * each->share);
        const double noise = reader->is_exact && writer->is_exact ? 1 : 1.5;
        const fl_dependence found = {
            writer->node,
            reader->node,
            (float)(part * each->share * fmin(often * noise, 1)),
            (float)fmax(bytes / writes[each->reader], 1),
            (float)(part * each->share),
            passes_of(writer),
            passes_of(reader),
            (float)(length_of(writer) * 8 / MAX(trace->nodes[writer->node].width, 8)),
            (float)(passes_of(reader) / often),
            reader->first < writer->first};
        g_array_append_val(memory->dependences, found);
    }
}

static int by_variable(const void *left, const void *right) {
    const fl_footprint *a = left;
    const fl_footprint *b = right;
    return a->variable != b->variable ? (a->variable > b->variable) - (a->variable < b->variable)
                                      : (a->count < b->count) - (a->count > b->count);
}

fl_memory fl_find_dependences(const fl_trace *trace, const fl_flow *flow) {
    fl_memory memory = {find_variables(trace), g_array_new(false, false, sizeof(fl_footprint)),
                        g_array_new(false, false, sizeof(fl_dependence))};
    for (uint32_t i = 0; i < trace->node_count; i++) {
        if (fl_segment_of(trace, i)->count > 0) {
            add_node(trace, flow, &memory, i);
        }
    }
    g_array_sort(memory.footprints, by_variable);
    g_autoptr(GArray) links = find_links(trace, memory.footprints);
    weigh_links(trace, &memory, links);
    return memory;
}

void fl_memory_clear(fl_memory *memory) {
    g_clear_pointer(&memory->starts, g_array_unref);
    g_clear_pointer(&memory->footprints, g_array_unref);
    g_clear_pointer(&memory->dependences, g_array_unref);
}
