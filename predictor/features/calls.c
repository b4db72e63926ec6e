/* Where errors leave the instrumented code: in what is printed, and in the rest of the libraries.
 */
#include "predictor/features/library.h"
#include "predictor/features/model.h"

#include <math.h>
#include <string.h>

/* With nothing known of a function, a wrong argument is as likely to matter as not. */
static const float UNKNOWN_SDC = 0.5F;

static bool prints(fl_call call) {
    return call.kind == FL_CALL_PRINT || call.kind == FL_CALL_WRITE;
}

bool fl_find_verdict(const fl_model *model) {
    const fl_trace *trace = model->trace;
    const fl_judging *judging = model->judging;
    bool is_found = trace->exposed_visits < trace->visit_count;
    for (uint32_t i = 0; judging->has_verdict && !is_found && i < trace->input_count; i++) {
        is_found = trace->inputs[i].kind == FL_INPUT_TEXT &&
                   judging->is_verdict(judging->judge, trace->text + trace->inputs[i].source);
    }
    return is_found;
}

/* Text that is chosen at run time may be the verdict; a format's numbers are not. */
static bool is_judged(const fl_model *model, uint32_t node) {
    const fl_trace *trace = model->trace;
    const fl_judging *judging = model->judging;
    const fl_call call = fl_describe_call(trace, node);
    bool may_be_verdict = !model->knows_verdict;
    for (unsigned i = 0; i < trace->nodes[node].input_count; i++) {
        const char *text = fl_text_argument(trace, node, (int)i);
        const fl_input *input = fl_input_of(trace, node, i);
        if (text && judging->has_verdict && judging->is_verdict(judging->judge, text)) {
            return true;
        }
        if (text && judging->is_ignored(judging->judge, text)) {
            return false;
        }
        if (input->kind == FL_INPUT_NODE && (int)i != call.stream) {
            const fl_node *source = &trace->nodes[input->source];
            may_be_verdict |= source->type == FL_TYPE_POINTER &&
                              (source->operation == FL_OP_SELECT || source->operation == FL_OP_PHI);
        }
    }
    return judging->compares_output || may_be_verdict;
}

fl_chances fl_library_effect(const fl_model *model, uint32_t node) {
    const fl_call call = fl_describe_call(model->trace, node);
    if (prints(call)) {
        return (fl_chances){is_judged(model, node), 0};
    }
    if (call.kind == FL_CALL_EXIT) {
        return (fl_chances){1, model->judging->has_verdict ? 0 : 1};
    }
    return (fl_chances){call.kind == FL_CALL_UNKNOWN ? UNKNOWN_SDC : 0, 0};
}

fl_chances fl_stopping_effect(const fl_model *model, uint32_t segment) {
    const fl_trace *trace = model->trace;
    FL_FOR_EACH(before, model->flow->predecessors, segment) {
        const uint32_t last = trace->segments[*before].end_node - 1;
        if (trace->nodes[last].operation == FL_OP_CALL &&
            fl_describe_call(trace, last).kind == FL_CALL_EXIT) {
            return fl_library_effect(model, last);
        }
    }
    return (fl_chances){0, 1};
}

void fl_judge_return(const fl_model *model, uint32_t node) {
    const fl_stretch *function =
        &model->trace->segments[fl_segment_of(model->trace, node)->function];
    fl_value *value = &model->values[node];
    value->fixed_share = 1;
    value->fixed.sdc = 1;
    value->fixed.crash =
        strcmp(function->symbol, "main") == 0 && !model->judging->has_verdict ? 1 : 0;
    /* A verification passes up to 1. A real that goes to other code is taken to need half of its
     * digits. */
    value->fixed_gain =
        function->exposed == 0 ? 0 : (float)fl_mantissa_bits(value->width) / 2 - value->spread.size;
}

static void print_real(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule) {
    const fl_judging *judging = model->judging;
    const fl_values values = fl_input_values(model->trace, node, index);
    double steps[FL_PICKS];
    for (unsigned i = 0; i < values.count; i++) {
        const double value = fl_number(&values, i);
        steps[i] = fmax(fl_printed_step(model->trace, node, index, value),
                        fmax(judging->absolute_tolerance,
                             fabs(value) * fmax(judging->relative_tolerance, 0x1p-53)));
    }
    float share = 0;
    rule->kind = FL_RULE_SWAPS;
    rule->gain = -fl_mean_log(steps, values.count, &share);
    rule->gain = share > 0 ? rule->gain : 60; /* any digit shows beside a 0 */
}

/* Sizes from here up are refused, and the null pointer is then used or reported. */
static const fl_odds *allocation_odds(const fl_trace *trace) {
    const unsigned refused = 28;
    fl_odds *odds = FL_TRACE_NEW(trace, fl_odds, 1);
    memset(odds->crashes + refused, FL_ALWAYS, FL_DOWN - refused);
    /* A block that is too small is overrun, unless rounding makes up for it. */
    memset(odds->crashes + FL_DOWN + 4, FL_ALWAYS * 2 / 3, FL_DOWN - 4);
    return odds;
}

/* The C library checks what it is given to free, and a stream is full of pointers. */
static const fl_odds *handle_odds(const fl_trace *trace) {
    fl_odds *odds = FL_TRACE_NEW(trace, fl_odds, 1);
    memset(odds->crashes, FL_ALWAYS * 19 / 20, FL_CLASSES);
    return odds;
}

void fl_find_call_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule) {
    const fl_trace *trace = model->trace;
    const fl_call call = fl_describe_call(trace, node);
    const fl_values values = fl_input_values(trace, node, index);
    const bool is_callee =
        trace->nodes[node].detail == FL_NONE && index + 1 == trace->nodes[node].input_count;
    if (rule->is_real && call.kind == FL_CALL_MATH) {
        fl_find_real_rule(model, node, index, rule);
        return;
    }
    rule->kind = FL_RULE_SWAPS;
    if (rule->is_real && prints(call)) {
        print_real(model, node, index, rule);
    } else if (rule->is_real) {
        rule->gain = (float)fl_mantissa_bits(values.width) / 2 - fl_spread_among(&values).size;
    } else if (values.type == FL_TYPE_POINTER) {
        rule->odds = call.kind == FL_CALL_FREE || (int)index == call.stream || is_callee
                         ? handle_odds(trace)
                         : fl_address_odds(trace, node, index, false);
    } else if (call.kind == FL_CALL_ALLOCATE) {
        rule->odds = allocation_odds(trace);
    } else if (call.kind == FL_CALL_WRITE && call.stream != 0 && values.width == 32) {
        rule->chance = 0.25F; /* one character */
    }
}
