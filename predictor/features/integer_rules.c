/* What instructions do to errors in integers and pointers. */
#include "predictor/features/model.h"

#include <math.h>
#include <string.h>

/* An input, beside the instruction's other one. */
typedef struct {
    const fl_trace *trace;
    const fl_node *node;
    unsigned index;
    fl_values own;
    fl_values other;
    bool is_null_test;
} operands;

/* While a table is counted, each pick adds this. */
static uint8_t part_of(const fl_values *values) {
    return (uint8_t)(FL_ALWAYS / MAX(values->count, 1));
}

static uint64_t with_error(uint64_t value, unsigned class) {
    const uint64_t size = UINT64_C(1) << class % FL_DOWN;
    return class < FL_DOWN ? value + size : value - size;
}

static fl_odds *new_odds(const fl_trace *trace) {
    return FL_TRACE_NEW(trace, fl_odds, 1);
}

/* Makes up for what the picks' parts lost in rounding. */
static void finish(uint8_t *table, const fl_values *values) {
    const unsigned whole = part_of(values) * MAX(values->count, 1);
    for (size_t i = 0; whole < FL_ALWAYS && i < FL_CLASSES; i++) {
        table[i] = table[i] == whole ? FL_ALWAYS : table[i];
    }
}

static void add_from(uint8_t *table, unsigned first, unsigned end, uint8_t part) {
    for (unsigned bit = first; bit < end; bit++) {
        table[bit] += part;
    }
}

static unsigned bits_in(uint64_t value) {
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

const fl_odds *fl_address_odds(const fl_trace *trace, uint32_t node, unsigned index, bool writes) {
    const fl_node *access = &trace->nodes[node];
    const fl_values addresses = fl_input_values(trace, node, index);
    fl_odds *odds = new_odds(trace);
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (unsigned i = 0; i < addresses.count; i++) {
        const uint64_t address = addresses.bits[i];
        const fl_visit *visit = &trace->visits[fl_segment_of(trace, node)->picks[i]];
        const fl_span span = fl_span_around(trace, visit, address, writes);
        add_from(odds->crashes, bits_in(span.end - address - 1), FL_DOWN, part_of(&addresses));
        add_from(odds->crashes + FL_DOWN, bits_in(address - span.start), FL_DOWN,
                 part_of(&addresses));
        low = MIN(low, address);
        high = MAX(high, address);
    }
    finish(odds->crashes, &addresses);
    const bool is_plain = access->operation == FL_OP_LOAD || access->operation == FL_OP_STORE;
    const unsigned element = is_plain ? bits_in(access->width / 16) : 0;
    /* SSE faults on an address that is not as aligned as the compiler knew it to be. */
    const bool must_align =
        is_plain && access->lanes * access->width >= 128 && access->detail >= 16;
    for (unsigned class = 0; class < FL_CLASSES; class ++) {
        const unsigned bit = class % FL_DOWN;
        odds->crashes[class] = must_align && bit < 4 ? FL_ALWAYS : odds->crashes[class];
        const bool is_outside = bit < element || bit >= bits_in(high - low);
        /* A pointer's neighbours are as often other members of a structure as other pointers. */
        odds->garbles[class] = (uint8_t)(is_outside                        ? FL_ALWAYS
                                         : access->type == FL_TYPE_POINTER ? FL_ALWAYS / 2
                                                                           : 0);
        odds->swaps[class] = FL_ALWAYS - odds->garbles[class];
    }
    return odds;
}

static const fl_odds *mask_odds(const operands *in) {
    fl_odds *odds = new_odds(in->trace);
    for (unsigned i = 0; i < in->other.count; i++) {
        const uint64_t passing =
            in->node->operation == FL_OP_AND ? in->other.bits[i] : ~in->other.bits[i];
        for (unsigned bit = 0; bit < in->own.width; bit++) {
            fl_add_if(passing >> bit & 1, &odds->keeps[bit], part_of(&in->other));
        }
    }
    memcpy(odds->keeps + FL_DOWN, odds->keeps, FL_DOWN);
    finish(odds->keeps, &in->other);
    return odds;
}

/* For a comparison, a minimum or a maximum: what each error does to the order of the two. */
static const fl_odds *order_odds(const operands *in) {
    fl_odds *odds = new_odds(in->trace);
    const fl_node *node = in->node;
    const unsigned width = in->own.width;
    const uint64_t sign = node->is_signed ? UINT64_C(1) << (width - 1) : 0;
    const uint64_t mask = fl_low_bits(width);
    const uint8_t part = part_of(&in->own);
    /* The relations of this input to the other under which the result is true, or is this input. */
    unsigned wins = node->operation == FL_OP_MINIMUM ? FL_BELOW : FL_ABOVE;
    if (node->operation == FL_OP_COMPARE) {
        const unsigned mirrored = (node->detail & FL_EQUAL) | (node->detail & FL_BELOW) << 2 |
                                  (node->detail & FL_ABOVE) >> 2;
        wins = in->index == 0 ? node->detail : mirrored;
    }
    for (unsigned i = 0; i < in->own.count; i++) {
        const uint64_t own = (in->own.bits[i] ^ sign) & mask;
        const uint64_t other = (in->other.bits[i] ^ sign) & mask;
        const bool won = wins & (own < other ? FL_BELOW : own > other ? FL_ABOVE : FL_EQUAL);
        for (unsigned way = 0; way < FL_CLASSES; way += FL_DOWN) {
            for (unsigned class = way; class < way + width; class ++) {
                const uint64_t now = with_error(own, class) & mask;
                const bool has_won = wins & (now < other   ? FL_BELOW
                                             : now > other ? FL_ABOVE
                                                           : FL_EQUAL);
                const bool keeps = has_won && node->operation != FL_OP_COMPARE;
                fl_add_if(keeps, &odds->keeps[class], part);
                fl_add_if(!keeps && has_won != won, &odds->swaps[class], part);
            }
        }
    }
    finish(odds->keeps, &in->own);
    finish(odds->swaps, &in->own);
    return odds;
}

bool fl_is_null_test(const fl_model *model, uint32_t node) {
    const fl_trace *trace = model->trace;
    const fl_input *pointer = fl_input_of(trace, node, 0);
    return trace->nodes[node].operation == FL_OP_COMPARE && pointer->operand != FL_NONE &&
           trace->operands[pointer->operand].type == FL_TYPE_POINTER &&
           pointer[1].kind == FL_INPUT_CONSTANT && pointer->kind == FL_INPUT_NODE &&
           model->values[pointer->source].is_followed;
}

/* A null pointer that passes its test is followed. */
static const fl_odds *null_odds(const operands *in) {
    fl_odds *odds = new_odds(in->trace);
    for (unsigned i = 0; i < in->own.count; i++) {
        add_from(odds->crashes, 0, in->own.bits[i] == 0 ? FL_DOWN : 0, part_of(&in->own));
    }
    return odds;
}

/* Errors from `first` up to `end` go on, or swap the result; the others are masked. */
static const fl_odds *band_odds(const fl_trace *trace, unsigned first, unsigned end, bool swaps) {
    fl_odds *odds = new_odds(trace);
    uint8_t *table = swaps ? odds->swaps : odds->keeps;
    add_from(table, first, MIN(end, FL_DOWN), FL_ALWAYS);
    memcpy(table + FL_DOWN, table, FL_DOWN);
    return odds;
}

static float usual_size(const fl_values *values, float *nonzero, bool *is_negative) {
    double numbers[FL_PICKS];
    int signs = 0;
    for (unsigned i = 0; i < values->count; i++) {
        numbers[i] = fl_number(values, i);
        signs += numbers[i] < 0 ? -1 : 1;
    }
    *is_negative = signs < 0;
    return fl_mean_log(numbers, values->count, nonzero);
}

static void multiply(const operands *in, fl_rule *rule) {
    const int size = (int)lroundf(usual_size(&in->other, &rule->chance, &rule->negates));
    uint64_t all = 0;
    for (unsigned i = 0; i < in->other.count; i++) {
        all |= in->other.bits[i];
    }
    const unsigned zeros = all == 0 ? 0 : (unsigned)__builtin_ctzll(all);
    rule->shift = (int8_t)size;
    if (size > (int)zeros) {
        /* A product that overflows keeps the error's low part. */
        fl_odds *odds = new_odds(in->trace);
        const uint8_t part = (uint8_t)(rule->chance * FL_ALWAYS);
        const bool is_hash = size - (int)zeros > 16;
        for (unsigned class = 0; class < FL_CLASSES; class ++) {
            const unsigned bit = class % FL_DOWN;
            const bool fits = !is_hash && bit + (unsigned)size < in->own.width;
            odds->keeps[class] = fits ? part : 0;
            odds->swaps[class] = !fits && bit + zeros < in->own.width ? part : 0;
        }
        rule->odds = odds;
    }
}

static void divide(const operands *in, fl_rule *rule) {
    const int size = (int)lroundf(usual_size(&in->other, NULL, &rule->negates));
    fl_odds *odds = new_odds(in->trace);
    for (unsigned class = 0; class < FL_CLASSES; class ++) {
        const int below = size - (int)(class % FL_DOWN);
        odds->keeps[class] = (uint8_t)(FL_ALWAYS >> CLAMP(below, 0, 8));
    }
    rule->shift = (int8_t)-size;
    rule->odds = odds;
}

static unsigned usual_distance(const fl_values *distances, unsigned width) {
    uint64_t sum = 0;
    for (unsigned i = 0; i < distances->count; i++) {
        sum += distances->bits[i] % width;
    }
    return (unsigned)(sum / MAX(distances->count, 1));
}

static void shift(const operands *in, uint32_t node, fl_rule *rule) {
    const unsigned width = in->own.width;
    const bool rotates = in->node->operation == FL_OP_ROTATE;
    if (in->index == 1U + rotates) {
        /* The processor reads only the low bits of a distance. */
        rule->odds = band_odds(in->trace, 0, width > 32 ? 6 : 5, true);
        return;
    }
    const fl_values distances = fl_input_values(in->trace, node, 1U + rotates);
    unsigned distance = usual_distance(&distances, width);
    bool goes_right = in->node->operation == FL_OP_SHIFT_RIGHT;
    if (rotates) {
        goes_right = in->index == 1;
        distance = goes_right == (in->node->detail == 1) ? distance : width - distance;
    }
    rule->shift = (int8_t)(goes_right ? -(int)distance : (int)distance);
    rule->odds = goes_right ? band_odds(in->trace, distance, width, false)
                            : band_odds(in->trace, 0, width - distance, false);
}

static float share_selected(const fl_trace *trace, uint32_t node, unsigned index) {
    const fl_values conditions = fl_input_values(trace, node, 0);
    unsigned selected = 0;
    for (unsigned i = 0; i < conditions.count; i++) {
        selected += (conditions.bits[i] & 1) == (index == 1);
    }
    return (float)selected / (float)MAX(conditions.count, 1);
}

float fl_share_selected(const fl_trace *trace, uint32_t node, unsigned index) {
    /* What no pick selected may still be selected now and then, as a new maximum is. */
    const fl_stretch *segment = fl_segment_of(trace, node);
    return fmaxf(share_selected(trace, node, index), segment->count > FL_PICKS ? 0.02F : 0);
}

static void find_arithmetic_rule(const operands *in, uint32_t node, fl_rule *rule) {
    switch (in->node->operation) {
    case FL_OP_SUBTRACT:
        rule->negates = in->index == 1;
        break;
    case FL_OP_MULTIPLY:
        multiply(in, rule);
        break;
    case FL_OP_DIVIDE:
        if (in->index == 0) {
            divide(in, rule);
        } else {
            rule->kind = FL_RULE_SWAPS;
        }
        break;
    case FL_OP_AND:
    case FL_OP_OR:
        rule->odds = in->other.count > 0 ? mask_odds(in) : NULL;
        break;
    case FL_OP_MINIMUM:
    case FL_OP_MAXIMUM:
    case FL_OP_COMPARE:
        rule->odds = in->is_null_test ? null_odds(in) : order_odds(in);
        break;
    case FL_OP_SHIFT_LEFT:
    case FL_OP_SHIFT_RIGHT:
    case FL_OP_ROTATE:
        shift(in, node, rule);
        break;
    case FL_OP_ADD:
    case FL_OP_XOR:
    case FL_OP_ABSOLUTE:
    case FL_OP_POINTER_CAST:
    case FL_OP_RETURN:
        break;
    default:
        rule->kind = FL_RULE_SWAPS;
    }
}

/* A size that grows by much runs off its memory. */
static const fl_odds *size_odds(const fl_trace *trace, uint32_t node) {
    fl_odds *odds = new_odds(trace);
    const fl_odds *target = fl_address_odds(trace, node, 0, true);
    for (unsigned bit = 0; bit < FL_DOWN; bit++) {
        odds->crashes[bit] = target->crashes[bit];
        odds->garbles[bit] = odds->swaps[FL_DOWN + bit] = FL_ALWAYS;
    }
    return odds;
}

void fl_find_integer_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule) {
    const fl_trace *trace = model->trace;
    const fl_node *instruction = &trace->nodes[node];
    const fl_operation operation = instruction->operation;
    const uint64_t scale = fl_input_of(trace, node, index)->value;
    if (operation == FL_OP_LOAD || (operation == FL_OP_STORE && index == 1) ||
        (operation == FL_OP_COPY && index < 2) || (operation == FL_OP_FILL && index == 0)) {
        rule->odds = fl_address_odds(
            trace, node, index, operation == FL_OP_STORE || (operation != FL_OP_LOAD && !index));
    } else if (operation == FL_OP_COPY || (operation == FL_OP_FILL && index == 2)) {
        rule->odds = size_odds(trace, node);
    } else if (operation == FL_OP_ADDRESS) {
        rule->shift = (int8_t)(scale > 0 ? lround(log2((double)scale)) : 0);
        rule->extends_sign = rule->width < 64;
    } else if (operation == FL_OP_RESIZE) {
        rule->extends_sign = instruction->is_signed;
        rule->odds = instruction->width < rule->width
                         ? band_odds(trace, 0, instruction->width, false)
                         : NULL;
    } else if (operation == FL_OP_SELECT && index > 0) {
        rule->chance = fl_share_selected(trace, node, index);
    } else if (operation == FL_OP_TO_FLOAT) {
        rule->kind = FL_RULE_CONVERTS;
    } else if (operation == FL_OP_REINTERPRET) {
        rule->kind = FL_RULE_REREADS;
    } else if (operation == FL_OP_OTHER &&
               fl_input_values(trace, node, index).type == FL_TYPE_POINTER) {
        rule->odds = fl_address_odds(trace, node, index, true); /* an atomic, or a masked access */
    } else if (operation != FL_OP_STORE && operation != FL_OP_MOVE && operation != FL_OP_REDUCE) {
        const operands in = {trace,
                             instruction,
                             index,
                             fl_input_values(trace, node, index),
                             fl_input_values(trace, node, index == 0),
                             fl_is_null_test(model, node)};
        find_arithmetic_rule(&in, node, rule);
    }
}
