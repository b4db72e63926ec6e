/* What instructions do to errors in real numbers. A gain is the mean of the logarithms of an
 * instruction's slopes, since the number of bits that count is linear in that. */
#include "predictor/features/library.h"
#include "predictor/features/model.h"

#include <math.h>
#include <string.h>

/* The chance that an error goes in a given direction. */
static const float TOWARDS = 0.5F;

/* So small that no error is below it, and yet its square is a number. */
static const float VANISHING = -500;

static bool is_square(const fl_trace *trace, uint32_t node) {
    const fl_input *left = fl_input_of(trace, node, 0);
    const fl_input *right = fl_input_of(trace, node, 1);
    return left->kind == FL_INPUT_NODE && right->kind == FL_INPUT_NODE &&
           left->source == right->source;
}

static const char *math_name(const fl_trace *trace, const fl_node *node) {
    return node->operation == FL_OP_MATH || node->operation == FL_OP_CALL
               ? trace->text + node->detail
               : "";
}

/* A call's result is sampled apart from its arguments, which the mean of logarithms allows. */
static void take_slopes(const fl_trace *trace, uint32_t index, unsigned input, fl_rule *rule) {
    const fl_node *node = &trace->nodes[index];
    const fl_values left = fl_input_values(trace, index, 0);
    const fl_values right = fl_input_values(trace, index, 1);
    const fl_values results = fl_operand_values(trace, node->result);
    const char *name = math_name(trace, node);
    const unsigned count = fl_segment_of(trace, index)->pick_count;
    double slopes[FL_PICKS];
    for (unsigned i = 0; i < count; i++) {
        const double x = left.count > 0 ? fl_number(&left, i) : 1;
        const double y = right.count > 0 ? fl_number(&right, i) : 1;
        if (*name) {
            const double result = results.count > 0 ? fl_number(&results, i % results.count) : 1;
            slopes[i] = fl_math_slope(name, input, x, y, result);
        } else if (node->operation == FL_OP_DIVIDE) {
            slopes[i] = input == 0 ? 1 / y : x / y / y;
        } else {
            slopes[i] = input == 0 ? y : x;
        }
    }
    rule->gain = fl_mean_log(slopes, count, &rule->chance);
    if (g_str_has_prefix(name, "sqrt") ||
        (!*name && node->operation != FL_OP_DIVIDE && is_square(trace, index))) {
        rule->kind = *name ? FL_RULE_ROOTS : FL_RULE_SQUARES;
        rule->gain = rule->chance > 0 ? rule->gain : *name ? -VANISHING : VANISHING;
        rule->chance = 1;
    } else if (*name) {
        rule->chance = 1; /* a curve is flat only at a point */
    }
}

/* A size of an error is far below its limit, and any error in what it measures adds to it. */
static bool is_error_measure(const fl_values *own, const fl_values *limits) {
    bool is_one = true;
    for (unsigned i = 0; i < own->count; i++) {
        is_one &= fl_number(own, i) >= 0 && fl_number(own, i) < fl_number(limits, i);
    }
    return is_one;
}

/* An error changes the order of two numbers if it is as large as their distance and, half of the
 * time, in its direction. */
static void take_margin(const fl_trace *trace, uint32_t node, unsigned index, fl_rule *rule) {

    const fl_values own = fl_input_values(trace, node, index);
    const fl_values other = fl_input_values(trace, node, index == 0);
    const fl_spread margin = fl_spread_between(&own, &other);
    const unsigned relations = trace->nodes[node].detail;
    rule->kind = FL_RULE_SWAPS;
    rule->gain = -margin.distance;
    rule->chance = is_error_measure(&own, &other) ? 1 : TOWARDS;
    if (!(relations & FL_BELOW) == !(relations & FL_ABOVE)) {
        rule->gain = (float)fl_mantissa_bits(own.width) - margin.size;
        rule->chance = 1 - margin.differs;
    }
}

/* `won` is the share of executions in which this input is the one taken. */
static void take_contest(const fl_values *own, const fl_values *rival, bool takes_larger, float won,
                         fl_rule *rule) {
    bool is_size = takes_larger;
    for (unsigned i = 0; i < own->count; i++) {
        is_size &= fl_number(own, i) >= 0;
    }
    /* Any error in what a size measures adds to it. Of the others that go the right way, those that
     * only bring a value to 0 are half. */
    const float overtakes = (1 - won) * (is_size ? 1 : TOWARDS / 2);
    rule->chance = won + overtakes;
    rule->behind = overtakes / rule->chance;
    rule->margin = -fl_spread_between(own, rival).distance;
}

static float share_in_order(const fl_values *own, const fl_values *other, unsigned relations) {
    unsigned found = 0;
    for (unsigned i = 0; i < own->count; i++) {
        found += (fl_relate(own, false, own->bits[i], other->bits[i]) & relations) != 0;
    }
    return (float)found / (float)MAX(own->count, 1);
}

static void take_extreme(const fl_trace *trace, uint32_t node, unsigned index, fl_rule *rule) {
    const fl_values own = fl_input_values(trace, node, index);
    const fl_values rival = fl_input_values(trace, node, index == 0);
    const bool takes_larger = trace->nodes[node].operation == FL_OP_MAXIMUM;
    const float won = share_in_order(&own, &rival, FL_EQUAL | (takes_larger ? FL_ABOVE : FL_BELOW));
    take_contest(&own, &rival, takes_larger, won, rule);
}

bool fl_find_rival_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule) {
    const fl_trace *trace = model->trace;
    uint32_t source = fl_input_of(trace, node, index)->source;
    if (trace->nodes[source].operation == FL_OP_SELECT && model->values[source].comparison == 0) {
        /* A test for NaN often stands between the two. */
        const fl_input *usual =
            fl_input_of(trace, source, fl_share_selected(trace, source, 1) > 0.5F ? 1 : 2);
        source = usual->kind == FL_INPUT_NODE ? usual->source : source;
    }
    const uint32_t test = model->values[source].comparison - 1;
    if (test == FL_NONE || !rule->is_real) {
        return false;
    }
    const unsigned side = fl_input_of(trace, test, 0)->source != source;
    const fl_input *other = fl_input_of(trace, test, 1 - side);
    bool has_rival = false;
    for (unsigned i = 0; i < trace->nodes[node].input_count; i++) {
        const fl_input *each = fl_input_of(trace, node, i);
        has_rival |= each->kind == other->kind && each->source == other->source;
    }
    if (has_rival) {
        /* Which of the two is taken shows in how often this one is. */
        const fl_values own = fl_input_values(trace, test, side);
        const fl_values rival = fl_input_values(trace, test, 1 - side);
        const float won = fminf(rule->chance, 1);
        take_contest(&own, &rival,
                     (share_in_order(&own, &rival, FL_BELOW) >=
                      share_in_order(&own, &rival, FL_ABOVE)) == (won < 0.5F),
                     won, rule);
    }
    return has_rival;
}

void fl_find_real_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule) {
    const fl_trace *trace = model->trace;
    switch (trace->nodes[node].operation) {
    case FL_OP_MULTIPLY_ADD:
    case FL_OP_MULTIPLY:
    case FL_OP_DIVIDE:
    case FL_OP_MATH:
    case FL_OP_CALL:
        if (index < 2) {
            take_slopes(trace, node, index, rule);
        }
        break;
    case FL_OP_COMPARE:
        take_margin(trace, node, index, rule);
        break;
    case FL_OP_MINIMUM:
    case FL_OP_MAXIMUM:
        take_extreme(trace, node, index, rule);
        break;
    case FL_OP_SELECT:
        rule->chance = fl_share_selected(trace, node, index);
        fl_find_rival_rule(model, node, index, rule);
        break;
    case FL_OP_TO_INTEGER:
        rule->kind = FL_RULE_CONVERTS;
        break;
    case FL_OP_REINTERPRET:
        rule->kind = FL_RULE_REREADS;
        break;
    default:
        break;
    }
}
