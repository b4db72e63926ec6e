#include "predictor/features/flow.h"

#include <string.h>

fl_lists fl_make_lists(const fl_trace *trace, const GArray *pairings, uint32_t count) {
    const fl_lists lists = {FL_TRACE_NEW(trace, uint32_t, count + 2),
                            FL_TRACE_NEW(trace, uint32_t, pairings->len)};
    for (guint i = 0; i < pairings->len; i++) {
        lists.starts[g_array_index(pairings, fl_pairing, i).list + 2]++;
    }
    for (uint32_t i = 2; i < count + 2; i++) {
        lists.starts[i] += lists.starts[i - 1];
    }
    for (guint i = 0; i < pairings->len; i++) {
        const fl_pairing *each = &g_array_index(pairings, fl_pairing, i);
        lists.members[lists.starts[each->list + 1]++] = each->member;
    }
    return lists;
}

static void reverse(GArray *pairings) {
    for (guint i = 0; i < pairings->len; i++) {
        fl_pairing *each = &g_array_index(pairings, fl_pairing, i);
        *each = (fl_pairing){each->member, each->list};
    }
}

fl_lists fl_make_reversed_lists(const fl_trace *trace, GArray *pairings, uint32_t count) {
    reverse(pairings);
    const fl_lists lists = fl_make_lists(trace, pairings, count);
    reverse(pairings);
    return lists;
}

static bool function_ran(const fl_trace *trace, uint32_t segment) {
    return trace->segments[trace->segments[segment].function].count > 0;
}

static GArray *list_edges(const fl_trace *trace) {
    GArray *edges = g_array_new(false, false, sizeof(fl_pairing));
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        const fl_stretch *segment = &trace->segments[i];
        for (uint32_t k = 0; function_ran(trace, i) && k < segment->successor_count; k++) {
            g_array_append_val(edges, ((fl_pairing){i, segment->successors[k]}));
        }
    }
    return edges;
}

/* A search in depth, which may go on from more roots. */
typedef struct {
    bool *seen;
    uint32_t *order; /* each vertex after all that it reaches */
    uint32_t count;
    fl_pairing *path; /* vertices, and the next edge of each */
} search;

static search begin_search(const fl_trace *trace, uint32_t vertices) {
    return (search){FL_TRACE_NEW(trace, bool, vertices), FL_TRACE_NEW(trace, uint32_t, vertices), 0,
                    FL_TRACE_NEW(trace, fl_pairing, vertices)};
}

static void walk(search *self, fl_lists edges, uint32_t root) {
    size_t depth = !self->seen[root];
    self->seen[root] = true;
    self->path[0] = (fl_pairing){root, edges.starts[root]};
    while (depth > 0) {
        fl_pairing *top = &self->path[depth - 1];
        if (top->member == edges.starts[top->list + 1]) {
            self->order[self->count++] = top->list;
            depth--;
            continue;
        }
        const uint32_t next = edges.members[top->member++];
        if (!self->seen[next]) {
            self->seen[next] = true;
            self->path[depth++] = (fl_pairing){next, edges.starts[next]};
        }
    }
}

/* A function that ends the program has no return, so there the end that ran stands for one. */
static bool is_way_out(const fl_trace *trace, const fl_stretch *segment) {
    return segment->successor_count == 0 && segment->end_node > segment->first_node &&
           (trace->nodes[segment->end_node - 1].operation == FL_OP_RETURN ||
            (segment->symbol == NULL && segment[-1].count > 0 && segment[-1].successor_count == 1 &&
             &trace->segments[segment[-1].successors[0]] == segment));
}

static uint32_t meet(const fl_flow *flow, const uint32_t *ranks, uint32_t left, uint32_t right) {
    while (left != right && left != FL_NONE && right != FL_NONE) {
        if (ranks[left] < ranks[right]) {
            left = flow->join[left];
        } else {
            right = flow->join[right];
        }
    }
    return left == right ? left : FL_NONE;
}

/* Post-dominators, by the iteration of Cooper, Harvey and Kennedy. */
static void find_joins(const fl_trace *trace, fl_flow *flow) {
    search back = begin_search(trace, trace->segment_count);
    flow->returns = back.seen;
    g_autofree uint32_t *ranks = g_new0(uint32_t, trace->segment_count + 1);
    g_autofree bool *is_placed = g_new0(bool, trace->segment_count + 1);
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        flow->join[i] = FL_NONE;
        if (function_ran(trace, i) && is_way_out(trace, &trace->segments[i])) {
            walk(&back, flow->predecessors, i);
        }
    }
    for (guint i = 0; i < back.count; i++) {
        ranks[back.order[i]] = i;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (guint i = back.count; i-- > 0;) {
            const uint32_t index = back.order[i];
            const fl_stretch *segment = &trace->segments[index];
            uint32_t join = FL_NONE;
            for (uint32_t k = 0, met = 0; k < segment->successor_count; k++) {
                const uint32_t next = segment->successors[k];
                if (is_placed[next]) {
                    join = met++ == 0 ? next : meet(flow, ranks, join, next);
                }
            }
            has_changed |= !is_placed[index] || flow->join[index] != join;
            is_placed[index] = true;
            flow->join[index] = join;
        }
    }
}

fl_components fl_find_components(const fl_trace *trace, fl_lists successors, fl_lists predecessors,
                                 uint32_t count) {
    search forward = begin_search(trace, count);
    search back = begin_search(trace, count);
    const fl_components found = {FL_TRACE_NEW(trace, uint32_t, count), back.order};
    for (uint32_t i = 0; i < count; i++) {
        walk(&forward, successors, i);
    }
    for (uint32_t i = count; i-- > 0;) {
        const uint32_t root = forward.order[i];
        const uint32_t first = back.count;
        walk(&back, predecessors, root);
        bool is_cycle = back.count > first + 1;
        FL_FOR_EACH(next, successors, root) {
            is_cycle |= *next == root;
        }
        for (uint32_t k = first; k < back.count; k++) {
            found.cycle[back.order[k]] = is_cycle ? root : FL_NONE;
        }
    }
    return found;
}

static unsigned count_arguments(const fl_trace *trace, uint32_t function) {
    const fl_stretch *segment = &trace->segments[function];
    uint32_t node = segment->first_node;
    while (node < segment->end_node && trace->nodes[node].operation == FL_OP_ARGUMENT) {
        node++;
    }
    return node - segment->first_node;
}

/* Functions of one name may be private to their modules. */
static uint32_t find_function(const fl_trace *trace, GHashTable *names, uint32_t call) {
    const GArray *named = g_hash_table_lookup(names, trace->text + trace->nodes[call].detail);
    for (guint i = 0; named && i < named->len; i++) {
        const uint32_t function = g_array_index(named, uint32_t, i);
        if (trace->segments[function].module == fl_segment_of(trace, call)->module) {
            return function;
        }
    }
    return named ? g_array_index(named, uint32_t, 0) : FL_NONE;
}

static GHashTable *name_functions(const fl_trace *trace) {
    GHashTable *names =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        char *symbol = (char *)trace->segments[i].symbol;
        if (symbol && trace->segments[i].count > 0) {
            if (!g_hash_table_contains(names, symbol)) {
                g_hash_table_insert(names, symbol, g_array_new(false, false, sizeof(uint32_t)));
            }
            g_array_append_val((GArray *)g_hash_table_lookup(names, symbol), i);
        }
    }
    return names;
}

/* A function that ran, and that nothing called by name, was called through a pointer. */
static void add_indirect_calls(const fl_trace *trace, const GArray *indirect, const bool *is_named,
                               GArray *calls) {
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        const fl_stretch *segment = &trace->segments[i];
        if (!segment->symbol || segment->count == 0 || is_named[i] ||
            strcmp(segment->symbol, "main") == 0) {
            continue;
        }
        for (guint k = 0; k < indirect->len; k++) {
            const uint32_t call = g_array_index(indirect, uint32_t, k);
            if (trace->nodes[call].input_count == count_arguments(trace, i) + 1) {
                g_array_append_val(calls, ((fl_pairing){call, i}));
            }
        }
    }
}

static void find_calls(const fl_trace *trace, fl_flow *flow) {
    g_autoptr(GHashTable) names = name_functions(trace);
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(fl_pairing));
    g_autoptr(GArray) indirect = g_array_new(false, false, sizeof(uint32_t));
    g_autofree bool *is_named = g_new0(bool, trace->segment_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        if (trace->nodes[i].operation != FL_OP_CALL || fl_segment_of(trace, i)->count == 0) {
            continue;
        }
        if (trace->nodes[i].detail == FL_NONE) {
            g_array_append_val(indirect, i);
            continue;
        }
        const fl_pairing call = {i, find_function(trace, names, i)};
        if (call.member != FL_NONE) {
            is_named[call.member] = true;
            g_array_append_val(calls, call);
        }
    }
    add_indirect_calls(trace, indirect, is_named, calls);
    flow->callees = fl_make_lists(trace, calls, trace->node_count);
    flow->callers = fl_make_reversed_lists(trace, calls, trace->segment_count);
}

fl_flow fl_find_flow(const fl_trace *trace) {
    g_autoptr(GArray) edges = list_edges(trace);
    fl_flow flow = {
        .predecessors = fl_make_reversed_lists(trace, edges, trace->segment_count),
        .join = FL_TRACE_NEW(trace, uint32_t, trace->segment_count),

    };
    find_joins(trace, &flow);
    flow.loop = fl_find_components(trace, fl_make_lists(trace, edges, trace->segment_count),
                                   flow.predecessors, trace->segment_count)
                    .cycle;
    find_calls(trace, &flow);
    return flow;
}

bool fl_always_reaches(const fl_flow *flow, uint32_t first, uint32_t later) {
    while (first != later && first != FL_NONE) {
        first = flow->join[first];
    }
    return first == later;
}

double fl_branch_share(const fl_trace *trace, uint32_t index, unsigned successor) {
    const fl_stretch *segment = &trace->segments[index];
    const double arrivals = trace->segments[segment->successors[successor]].count;
    if (segment->count == 0 || arrivals == 0) {
        return 0;
    }
    if (segment->successor_count == 1) {
        return 1;
    }
    const uint32_t last = segment->end_node - 1;
    if (trace->nodes[last].operation != FL_OP_BRANCH) {
        return MIN(arrivals / segment->count, 1);
    }
    double taken = 0;
    for (uint32_t i = 0; i < segment->visit_count; i++) {
        const fl_visit *visit = &trace->visits[segment->visits[i]];
        uint64_t condition = 0;
        fl_input_at(trace, fl_input_of(trace, last, 0), visit, &condition);
        taken += (condition & 1) != successor ? visit->executions : 0;
    }
    if (taken > 0 || segment->count == segment->visit_count) {
        return taken / segment->count;
    }
    /* A way that no sample took may be a long loop's exit, but is rarer than one sample. */
    return MIN(arrivals / segment->count, 0.5 / segment->visit_count);
}
