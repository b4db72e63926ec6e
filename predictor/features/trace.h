/* What a traced run left: the program's dependence graph, with all of its modules joined, and the
 * samples of its segments. Every index here counts over the whole program. */
#pragma once

#include "compiler/protocol.h"

#include <glib.h>

enum {
    FL_PICKS = 12 /* samples of a segment whose values stand for all of its executions */
};

typedef struct {
    const uint64_t *values; /* one for each operand of the segment */
    double executions;
    uint32_t segment;
    uint32_t stack;
    uint32_t map; /* the first memory map that was read after it */
} fl_visit;

typedef struct {
    uint32_t first_node;
    uint32_t end_node;
    uint32_t first_operand;
    uint32_t operand_count;
    const uint32_t *successors;
    uint32_t successor_count;
    uint32_t function;  /* its function's first segment */
    const char *symbol; /* NULL but in that one */
    uint32_t module;

    double count;   /* of executions */
    double exposed; /* of those that a fault can hit */
    const uint32_t *visits;
    uint32_t visit_count;
    uint32_t pick_count;
    uint32_t picks[FL_PICKS]; /* visits of equal weight, in the order of time */
} fl_stretch;

/* Mapped addresses with no hole between them. */
typedef struct {
    uint64_t start;
    uint64_t end;
} fl_span;

typedef struct {
    GArray *readable; /* of fl_span, in order */
    GArray *writable;
} fl_memory_map;

typedef struct {
    fl_stretch *segments;
    uint32_t segment_count;
    fl_node *nodes;
    uint32_t node_count;
    uint32_t *segment_of; /* each node */
    fl_input *inputs;     /* a global's `value` is its address */
    uint32_t input_count;
    fl_code_operand *operands;
    uint32_t *operand_segments;
    uint32_t operand_count;
    const char *text;

    fl_visit *visits; /* in the order of time */
    uint32_t visit_count;
    uint32_t exposed_visits; /* the rest are a verification where no fault falls */
    GArray *maps;            /* of fl_memory_map; at least one */
    GArray *variables;       /* the address of each global that the code names */

    GPtrArray *owned; /* all of the above that is not a GArray */
} fl_trace;

/* Reads a traced run's survey. NULL if that is not whole. */
fl_trace *fl_trace_read(GBytes *survey);
void fl_trace_free(fl_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_trace, fl_trace_free)

/* Zeroed memory that lasts as long as the trace. */
void *fl_trace_allocate(const fl_trace *trace, size_t count, size_t size);
#define FL_TRACE_NEW(trace, type, count) ((type *)fl_trace_allocate(trace, count, sizeof(type)))

/* The span that held `address` around the time of `visit`. */
fl_span fl_span_around(const fl_trace *trace, const fl_visit *visit, uint64_t address, bool writes);

static inline const fl_stretch *fl_segment_of(const fl_trace *trace, uint32_t node) {
    return &trace->segments[trace->segment_of[node]];
}

static inline const fl_input *fl_input_of(const fl_trace *trace, uint32_t node, unsigned index) {
    return &trace->inputs[trace->nodes[node].first_input + index];
}

static inline uint64_t fl_low_bits(unsigned width) {
    return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

static inline int64_t fl_signed(uint64_t value, unsigned width) {
    const uint64_t sign = UINT64_C(1) << (MAX(width, 1) - 1);
    return (int64_t)(((value & fl_low_bits(width)) ^ sign) - sign);
}

static inline bool fl_is_real(uint8_t type) {
    return type == FL_TYPE_FP32 || type == FL_TYPE_FP64;
}

/* The first lanes of one operand, in each pick of its segment. */
typedef struct {
    uint64_t bits[FL_PICKS];
    unsigned count; /* 0 if they are unknown */
    uint8_t type;
    uint8_t width;
} fl_values;

fl_values fl_operand_values(const fl_trace *trace, uint32_t operand);

/* A constant takes the type of the instruction's other inputs. Not for a phi. */
fl_values fl_input_values(const fl_trace *trace, uint32_t node, unsigned index);

/* False if that input's value is unknown. */
bool fl_input_at(const fl_trace *trace, const fl_input *input, const fl_visit *visit,
                 uint64_t *value);

/* The number that one of them stands for; integers are signed. */
double fl_number(const fl_values *values, unsigned pick);

/* The fl_relation of two values of the type of `shape`; 0 if one is a NaN. */
unsigned fl_relate(const fl_values *shape, bool is_signed, uint64_t left, uint64_t right);
