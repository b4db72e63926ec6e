/* The values in a trace's samples. */
#include "predictor/features/trace.h"

#include <string.h>

static uint64_t operand_at(const fl_trace *trace, uint32_t operand, const fl_visit *visit) {
    return visit->values[operand - trace->segments[visit->segment].first_operand] &
           fl_low_bits(trace->operands[operand].width);
}

fl_values fl_operand_values(const fl_trace *trace, uint32_t operand) {
    if (operand == FL_NONE) {
        return (fl_values){0};
    }
    const fl_stretch *segment = &trace->segments[trace->operand_segments[operand]];
    fl_values values = {.count = segment->pick_count,
                        .type = trace->operands[operand].type,
                        .width = trace->operands[operand].width};
    for (unsigned i = 0; i < values.count; i++) {
        values.bits[i] = operand_at(trace, operand, &trace->visits[segment->picks[i]]);
    }
    return values;
}

bool fl_input_at(const fl_trace *trace, const fl_input *input, const fl_visit *visit,
                 uint64_t *value) {
    if (input->operand != FL_NONE) {
        *value = operand_at(trace, input->operand, visit);
        return true;
    }
    *value = input->value;
    return input->kind == FL_INPUT_CONSTANT || input->kind == FL_INPUT_GLOBAL;
}

fl_values fl_input_values(const fl_trace *trace, uint32_t node, unsigned index) {
    const fl_node *instruction = &trace->nodes[node];
    if (index >= instruction->input_count) {
        return (fl_values){0};
    }
    const fl_input *input = fl_input_of(trace, node, index);
    if (input->operand != FL_NONE) {
        return fl_operand_values(trace, input->operand);
    }
    fl_values values = {.type = instruction->type, .width = instruction->width ?: 64};
    const uint32_t other = instruction->operation == FL_OP_COMPARE
                               ? fl_input_of(trace, node, 1 - index)->operand
                               : FL_NONE;
    if (other != FL_NONE) {
        values.type = trace->operands[other].type;
        values.width = trace->operands[other].width;
    }
    if (input->kind == FL_INPUT_CONSTANT || input->kind == FL_INPUT_GLOBAL) {
        for (; values.count < fl_segment_of(trace, node)->pick_count; values.count++) {
            values.bits[values.count] = input->value;
        }
    }
    return values;
}

static double number_of(const fl_values *shape, uint64_t bits) {
    if (shape->type == FL_TYPE_FP64) {
        double wide = 0;
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    }
    if (shape->type == FL_TYPE_FP32) {
        float narrow = 0;
        memcpy(&narrow, &bits, sizeof narrow);
        return narrow;
    }
    return (double)fl_signed(bits, shape->width);
}

double fl_number(const fl_values *values, unsigned pick) {
    return number_of(values, values->bits[pick]);
}

unsigned fl_relate(const fl_values *shape, bool is_signed, uint64_t left, uint64_t right) {
    if (fl_is_real(shape->type)) {
        const double a = number_of(shape, left);
        const double b = number_of(shape, right);
        return a < b ? FL_BELOW : a > b ? FL_ABOVE : a == b ? FL_EQUAL : 0;
    }
    const uint64_t sign = is_signed ? UINT64_C(1) << (shape->width - 1) : 0;
    left = (left ^ sign) & fl_low_bits(shape->width);
    right = (right ^ sign) & fl_low_bits(shape->width);
    return left < right ? FL_BELOW : left > right ? FL_ABOVE : FL_EQUAL;
}

static const fl_span *find_span(const fl_trace *trace, guint map, uint64_t address, bool writes) {
    const fl_memory_map *both = &g_array_index(trace->maps, fl_memory_map, map);
    const GArray *spans = writes ? both->writable : both->readable;
    for (guint i = 0; i < spans->len; i++) {
        const fl_span *span = &g_array_index(spans, fl_span, i);
        if (address < span->end) {
            return address >= span->start ? span : NULL;
        }
    }
    return NULL;
}

fl_span fl_span_around(const fl_trace *trace, const fl_visit *visit, uint64_t address,
                       bool writes) {
    const guint after = MIN(visit->map, trace->maps->len - 1);
    const fl_span *span = find_span(trace, after, address, writes);
    span = span || after == 0 ? span : find_span(trace, after - 1, address, writes);
    /* A block that came and went between two maps had a mapping of its own, of at least this. */
    const uint64_t smallest_mapping = 128 << 10;
    return span ? *span
                : (fl_span){address - MIN(address, smallest_mapping), address + smallest_mapping};
}
