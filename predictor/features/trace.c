#include "predictor/features/trace.h"

#include "compiler/survey.h"

#include <string.h>

/* The tables, while modules are still being added to them. */
typedef struct {
    fl_trace *trace;
    GArray *segments;
    GArray *successors;
    GArray *nodes;
    GArray *inputs;
    GArray *operands;
    GArray *visits;
    GString *text;
    GArray *first_successors; /* of each segment */

    struct {
        uint32_t segment, successor, node, input, operand, text, count;
    } module; /* where the latest starts */
    bool is_verifying;
} reader;

void *fl_trace_allocate(const fl_trace *trace, size_t count, size_t size) {
    void *memory = g_malloc0_n(count + 1, size);
    g_ptr_array_add(trace->owned, memory);
    return memory;
}

static void append(GArray *array, const char *bytes, size_t size) {
    g_array_append_vals(array, bytes, (guint)(size / g_array_get_element_size(array)));
}

static void move_by(uint32_t *index, uint32_t offset) {
    *index += *index == FL_NONE ? 0 : offset;
}

static void add_segments(reader *self, const char *bytes, size_t size) {
    for (fl_segment each; size >= sizeof each; bytes += sizeof each, size -= sizeof each) {
        memcpy(&each, bytes, sizeof each);
        const fl_stretch segment = {.first_operand = self->module.operand + each.first_operand,
                                    .operand_count = each.operand_count,
                                    .module = self->module.count};
        g_array_append_val(self->segments, segment);
    }
}

/* Until the text stops growing, `function` holds the offset of a segment's symbol. */
static void add_blocks(reader *self, const char *bytes) {
    for (guint i = self->module.segment; i < self->segments->len; i++, bytes += sizeof(fl_block)) {
        fl_block block;
        memcpy(&block, bytes, sizeof block);
        fl_stretch *segment = &g_array_index(self->segments, fl_stretch, i);
        segment->first_node = self->module.node + block.first_node;
        segment->successor_count = block.successor_count;
        segment->function = block.symbol;
        move_by(&segment->function, self->module.text);
        block.first_successor += self->module.successor;
        g_array_append_val(self->first_successors, block.first_successor);
    }
}

static void place_input(const reader *self, fl_input *input, bool is_phi, const char *addresses) {
    move_by(&input->operand, is_phi ? self->module.segment : self->module.operand);
    if (input->kind == FL_INPUT_GLOBAL) {
        memcpy(&input->value, addresses + input->source * sizeof(uint64_t), sizeof(uint64_t));
        if (input->is_whole_variable) {
            g_array_append_val(self->trace->variables, input->value);
        }
    }
    move_by(&input->source, input->kind == FL_INPUT_TEXT ? self->module.text : self->module.node);
}

/* The addresses are a module's last table. */
static void finish_module(reader *self, const char *addresses) {
    for (guint i = self->module.successor; i < self->successors->len; i++) {
        g_array_index(self->successors, uint32_t, i) += self->module.segment;
    }
    for (guint i = self->module.operand; i < self->operands->len; i++) {
        g_array_index(self->operands, fl_code_operand, i).function += self->module.text;
    }
    for (guint i = self->module.node; i < self->nodes->len; i++) {
        fl_node *node = &g_array_index(self->nodes, fl_node, i);
        node->first_input += self->module.input;
        move_by(&node->result, self->module.operand);
        if (node->operation == FL_OP_CALL || node->operation == FL_OP_MATH) {
            move_by(&node->detail, self->module.text);
        }
        for (unsigned k = 0; k < node->input_count; k++) {
            place_input(self, &g_array_index(self->inputs, fl_input, node->first_input + k),
                        node->operation == FL_OP_PHI, addresses);
        }
    }
}

static bool add_visits(reader *self, const char *bytes, size_t size) {
    uint64_t *words = g_memdup2(bytes, size);
    g_ptr_array_add(self->trace->owned, words);
    for (size_t at = 0; at + 2 <= size / sizeof *words;) {
        fl_sample sample;
        memcpy(&sample, words + at, sizeof sample);
        if (sample.segment >= self->segments->len) {
            return false;
        }
        const fl_visit visit = {words + at + 2, (double)sample.executions, sample.segment,
                                sample.stack, self->trace->maps->len};
        fl_stretch *segment = &g_array_index(self->segments, fl_stretch, sample.segment);
        segment->count += visit.executions;
        segment->exposed += self->is_verifying ? 0 : visit.executions;
        segment->visit_count++;
        g_array_append_val(self->visits, visit);
        self->trace->exposed_visits += !self->is_verifying;
        at += 2 + segment->operand_count;
    }
    return true;
}

/* They go to each segment's last sample. */
static void add_unsampled(reader *self, const char *bytes, size_t size) {
    g_autofree uint64_t *counts = g_memdup2(bytes, size);
    for (guint i = self->visits->len; i-- > 0;) {
        fl_visit *visit = &g_array_index(self->visits, fl_visit, i);
        if (visit->segment < size / sizeof *counts) {
            fl_stretch *segment = &g_array_index(self->segments, fl_stretch, visit->segment);
            const double more = (double)counts[visit->segment];
            visit->executions += more;
            segment->count += more;
            segment->exposed += self->is_verifying ? 0 : more;
            counts[visit->segment] = 0;
        }
    }
}

static void add_span(GArray *spans, fl_span span) {
    fl_span *last = spans->len > 0 ? &g_array_index(spans, fl_span, spans->len - 1) : NULL;
    /* A guard page between two large blocks catches few stray addresses. */
    if (last && last->end + MIN(last->end - last->start, span.end - span.start) / 8 >= span.start) {
        last->end = span.end;
    } else {
        g_array_append_val(spans, span);
    }
}

static void add_map(fl_trace *trace, const char *bytes, size_t size) {
    const uint64_t usual_stack_limit = 8 << 20;
    fl_memory_map map = {g_array_new(false, false, sizeof(fl_span)),
                         g_array_new(false, false, sizeof(fl_span))};
    g_autofree char *text = g_strndup(bytes, size);
    for (char *line = text, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        char *rest = NULL;
        fl_span span = {.start = g_ascii_strtoull(line, &rest, 16)};
        span.end = g_ascii_strtoull(rest + 1, &rest, 16);
        if (g_str_has_suffix(line, "[stack]")) {
            span.start = MIN(span.start, span.end - usual_stack_limit); /* it grows when touched */
        }
        if (rest[1] == 'r') {
            add_span(map.readable, span);
        }
        if (rest[2] == 'w') {
            add_span(map.writable, span);
        }
    }
    g_array_append_val(trace->maps, map);
}

static bool read_entry(reader *self, fl_survey_kind kind, const char *bytes, size_t size) {
    GArray *const tables[] = {[FL_SURVEY_OPERANDS] = self->operands,
                              [FL_SURVEY_SUCCESSORS] = self->successors,
                              [FL_SURVEY_NODES] = self->nodes,
                              [FL_SURVEY_INPUTS] = self->inputs};
    if (kind < G_N_ELEMENTS(tables) && tables[kind]) {
        append(tables[kind], bytes, size);
    } else if (kind == FL_SURVEY_MODULE) {
        self->module = (__typeof__(self->module)){self->segments->len,   self->successors->len,
                                                  self->nodes->len,      self->inputs->len,
                                                  self->operands->len,   (uint32_t)self->text->len,
                                                  self->module.count + 1};
    } else if (kind == FL_SURVEY_TEXT) {
        g_string_append_len(self->text, bytes, (gssize)size);
    } else if (kind == FL_SURVEY_SEGMENTS) {
        add_segments(self, bytes, size);
    } else if (kind == FL_SURVEY_BLOCKS) {
        add_blocks(self, bytes);
    } else if (kind == FL_SURVEY_ADDRESSES) {
        finish_module(self, bytes);
    } else if (kind == FL_SURVEY_UNSAMPLED) {
        add_unsampled(self, bytes, size);
    } else if (kind == FL_SURVEY_MAP) {
        add_map(self->trace, bytes, size);
    }
    self->is_verifying |= kind == FL_SURVEY_VERIFICATION;
    return kind != FL_SURVEY_SAMPLES || add_visits(self, bytes, size);
}

static void *keep(fl_trace *trace, GArray *array, uint32_t *count) {
    *count = array->len;
    void *elements = g_array_free(array, false);
    g_ptr_array_add(trace->owned, elements);
    return elements;
}

static void link_segments(fl_trace *trace, const uint32_t *successors, const uint32_t *firsts) {
    trace->segment_of = FL_TRACE_NEW(trace, uint32_t, trace->node_count);
    trace->operand_segments = FL_TRACE_NEW(trace, uint32_t, trace->operand_count);
    for (uint32_t i = 0, function = 0; i < trace->segment_count; i++) {
        fl_stretch *segment = &trace->segments[i];
        if (segment->function != FL_NONE) {
            segment->symbol = trace->text + segment->function;
            function = i;
        }
        segment->function = function;
        segment->successors = segment->successor_count > 0 ? successors + firsts[i] : NULL;
        segment->end_node =
            i + 1 < trace->segment_count ? segment[1].first_node : trace->node_count;
        for (uint32_t node = segment->first_node; node < segment->end_node; node++) {
            trace->segment_of[node] = i;
        }
        for (uint32_t k = 0; k < segment->operand_count; k++) {
            trace->operand_segments[segment->first_operand + k] = i;
        }
    }
}

/* Evenly spaced among the executions. */
static void pick_visits(const fl_trace *trace, fl_stretch *segment) {
    const unsigned wanted = (unsigned)MIN(segment->count, FL_PICKS);
    double passed = 0;
    for (uint32_t i = 0; i < segment->visit_count; i++) {
        passed += trace->visits[segment->visits[i]].executions;
        while (segment->pick_count < wanted &&
               (segment->pick_count + 0.5) * segment->count / wanted < passed) {
            segment->picks[segment->pick_count++] = segment->visits[i];
        }
    }
}

static void sort_visits(fl_trace *trace) {
    uint32_t *sorted = FL_TRACE_NEW(trace, uint32_t, trace->visit_count);
    g_autofree uint32_t *next = g_new(uint32_t, trace->segment_count + 1);
    for (uint32_t i = 0, first = 0; i < trace->segment_count; i++) {
        trace->segments[i].visits = sorted + first;
        next[i] = first;
        first += trace->segments[i].visit_count;
    }
    for (uint32_t i = 0; i < trace->visit_count; i++) {
        sorted[next[trace->visits[i].segment]++] = i;
    }
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        pick_visits(trace, &trace->segments[i]);
    }
}

static void clear_map(void *element) {
    fl_memory_map *map = element;
    g_array_unref(map->readable);
    g_array_unref(map->writable);
}

static bool read_entries(reader *self, GBytes *survey) {
    fl_survey_reader records = {g_bytes_get_data(survey, NULL), .left = g_bytes_get_size(survey)};
    while (fl_survey_next(&records)) {
        if (!read_entry(self, records.entry.kind, records.contents, records.entry.size)) {
            return false;
        }
    }
    return records.left == 0 && self->trace->maps->len > 0 &&
           self->first_successors->len == self->segments->len;
}

fl_trace *fl_trace_read(GBytes *survey) {
    g_autoptr(fl_trace) trace = g_new0(fl_trace, 1);
    trace->owned = g_ptr_array_new_with_free_func(g_free);
    trace->maps = g_array_new(false, false, sizeof(fl_memory_map));
    g_array_set_clear_func(trace->maps, clear_map);
    trace->variables = g_array_new(false, false, sizeof(uint64_t));
    reader self = {
        .trace = trace,
        .segments = g_array_new(false, false, sizeof(fl_stretch)),
        .successors = g_array_new(false, false, sizeof(uint32_t)),
        .nodes = g_array_new(false, false, sizeof(fl_node)),
        .inputs = g_array_new(false, false, sizeof(fl_input)),
        .operands = g_array_new(false, false, sizeof(fl_code_operand)),
        .visits = g_array_new(false, false, sizeof(fl_visit)),
        .text = g_string_new(""),
        .first_successors = g_array_new(false, false, sizeof(uint32_t)),
    };
    const bool is_whole = read_entries(&self, survey);
    uint32_t unused = 0;
    trace->segments = keep(trace, self.segments, &trace->segment_count);
    trace->nodes = keep(trace, self.nodes, &trace->node_count);
    trace->inputs = keep(trace, self.inputs, &trace->input_count);
    trace->operands = keep(trace, self.operands, &trace->operand_count);
    trace->visits = keep(trace, self.visits, &trace->visit_count);
    const uint32_t *successors = keep(trace, self.successors, &unused);
    const uint32_t *firsts = keep(trace, self.first_successors, &unused);
    char *text = g_string_free(self.text, false);
    g_ptr_array_add(trace->owned, text);
    trace->text = text;
    if (!is_whole) {
        return NULL;
    }
    link_segments(trace, successors, firsts);
    sort_visits(trace);
    return g_steal_pointer(&trace);
}

void fl_trace_free(fl_trace *trace) {
    g_ptr_array_unref(trace->owned);
    g_array_unref(trace->maps);
    g_array_unref(trace->variables);
    g_free(trace);
}
