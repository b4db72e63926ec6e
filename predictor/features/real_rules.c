/* What instructions do to errors in real numbers. A gain is the mean of the logarithms of an
 * instruction's slopes, since the number of bits that count is linear in that. */
#include "predictor/features/library.h"
#include "predictor/features/model.h"

#include <math.h>
#include <string.h>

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

/* An error changes the order of two numbers if it is as large as their distance and, half of the
 * time, in its direction. */
static void take_margin(const fl_trace *trace, uint32_t node, unsigned index, fl_rule *rule) {
    static const float TOWARDS = 0.6F; /* the errors that make a value huge take its sign */
    const fl_values own = fl_input_values(trace, node, index);
    const fl_values other = fl_input_values(trace, node, index == 0);
    const fl_spread margin = fl_spread_between(&own, &other);
    const unsigned relations = trace->nodes[node].detail;
    rule->kind = FL_RULE_SWAPS;
    rule->gain = -margin.distance;
    rule->chance = TOWARDS;
    if (!(relations & FL_BELOW) == !(relations & FL_ABOVE)) {
        rule->gain = (float)fl_mantissa_bits(own.width) - margin.size;
        rule->chance = 1 - margin.differs;
    }
}

static float share_won(const fl_trace *trace, uint32_t node, unsigned index) {
    const fl_values own = fl_input_values(trace, node, index);
    const fl_values other = fl_input_values(trace, node, index == 0);
    const unsigned loses = trace->nodes[node].operation == FL_OP_MINIMUM ? FL_ABOVE : FL_BELOW;
    unsigned won = 0;
    for (unsigned i = 0; i < own.count; i++) {
        won += fl_relate(&own, false, own.bits[i], other.bits[i]) != loses;
    }
    /* The loser wins after a large error in the right direction: a tenth of the flips that count.
     */
    return fmaxf((float)won / (float)MAX(own.count, 1), 0.1F);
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
        rule->chance = share_won(trace, node, index);
        break;
    case FL_OP_SELECT:
        rule->chance = fl_share_selected(trace, node, index);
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
