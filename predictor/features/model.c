/* Builds the model: each node's value, and its uses in registers, calls and memory. */
#include "predictor/features/model.h"

#include "predictor/features/library.h"

#include <math.h>

static bool calls_program(const fl_model *model, uint32_t node) {
    return model->flow->callees.starts[node] < model->flow->callees.starts[node + 1];
}

static bool moves_bytes(const fl_model *model, uint32_t node) {
    const fl_operation operation = model->trace->nodes[node].operation;
    return operation == FL_OP_COPY || operation == FL_OP_FILL ||
           (operation == FL_OP_CALL && !calls_program(model, node) &&
            fl_describe_call(model->trace, node).kind == FL_CALL_COPY);
}

/* A phi and an argument have no operand, so their values are those that a user was seen to take. */
static uint32_t *find_witnesses(const fl_trace *trace) {
    uint32_t *witnesses = g_new0(uint32_t, trace->node_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        witnesses[i] = trace->nodes[i].result;
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_node *node = &trace->nodes[i];
        for (unsigned k = 0; node->operation != FL_OP_PHI && k < node->input_count; k++) {
            const fl_input *input = fl_input_of(trace, i, k);
            if (input->kind == FL_INPUT_NODE && witnesses[input->source] == FL_NONE &&
                fl_segment_of(trace, i)->count > 0) {
                witnesses[input->source] = input->operand;
            }
        }
    }
    return witnesses;
}

static fl_spread find_spread(const fl_trace *trace, uint32_t index, uint32_t witness) {
    const fl_node *node = &trace->nodes[index];
    if (node->operation == FL_OP_SELECT) {
        const fl_values left = fl_input_values(trace, index, 1);
        const fl_values right = fl_input_values(trace, index, 2);
        if (left.count > 0 && right.count > 0) {
            return fl_spread_between(&left, &right);
        }
    }
    const bool is_input = node->operation == FL_OP_STORE || node->operation == FL_OP_RETURN;
    fl_values values =
        is_input ? fl_input_values(trace, index, 0) : fl_operand_values(trace, witness);
    values.type = values.count > 0 ? values.type : node->type;
    fl_spread spread = fl_spread_among(&values);
    /* Only memory can hold the same value at a wrong place. Any other wrong value differs. */
    spread.differs =
        node->operation == FL_OP_LOAD ? spread.differs
        : node->operation == FL_OP_STORE && fl_input_of(trace, index, 0)->kind == FL_INPUT_NODE
            ? fmaxf(spread.differs, 0.5F)
            : 1;
    return spread;
}

static void describe_value(const fl_model *model, uint32_t index, uint32_t witness) {
    const fl_trace *trace = model->trace;
    const fl_node *node = &trace->nodes[index];
    fl_value *value = &model->values[index];
    value->width = node->lanes > 0 ? node->width : 0;
    value->is_real = fl_is_real(node->type);
    if (node->operation == FL_OP_RETURN && node->input_count > 0) {
        const fl_input *input = fl_input_of(trace, index, 0);
        const fl_node *source = input->kind == FL_INPUT_NODE ? &trace->nodes[input->source] : node;
        value->width = source->width ?: 64;
        value->is_real = fl_is_real(source->type);
    } else if (moves_bytes(model, index) || (node->lanes == 0 && node->operation == FL_OP_MOVE)) {
        value->width = 64;
    }
    value->spread = find_spread(trace, index, witness);
    for (unsigned i = 0; node->operation == FL_OP_COMPARE && i < 2; i++) {
        const fl_input *input = fl_input_of(trace, index, i);
        if (input->kind == FL_INPUT_NODE &&
            !(node->detail & FL_BELOW) != !(node->detail & FL_ABOVE)) {
            model->values[input->source].comparison = index + 1;
        }
    }
    if (node->operation == FL_OP_CALL && !calls_program(model, index)) {
        value->fixed = fl_library_effect(model, index);
        value->reaches = value->fixed.sdc == 1 ? FL_REACHES_OUTPUT : 0;
    }
}

static void mark_followed(const fl_model *model, const fl_input *input) {
    if (input->kind == FL_INPUT_NODE) {
        model->values[input->source].is_followed = true;
    }
}

static void find_followed_pointers(const fl_model *model) {
    const fl_trace *trace = model->trace;
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_operation operation = trace->nodes[i].operation;
        if (operation == FL_OP_LOAD || operation == FL_OP_STORE || operation == FL_OP_ADDRESS) {
            mark_followed(model, fl_input_of(trace, i, operation == FL_OP_STORE));
        }
    }
    for (uint32_t i = trace->node_count; i-- > 0;) {
        const fl_node *node = &trace->nodes[i];
        for (unsigned k = 0;
             node->operation == FL_OP_PHI && model->values[i].is_followed && k < node->input_count;
             k++) {
            mark_followed(model, fl_input_of(trace, i, k));
        }
    }
}

/* How often something runs for each execution of the source. Counts are estimates, so a ratio
 * near 1 is 1, and all the more where both always run together. */
static fl_use weigh_use(const fl_model *model, uint32_t source, uint32_t segment, double share) {
    const fl_trace *trace = model->trace;
    const uint32_t home = trace->segment_of[source];
    double ratio = trace->segments[segment].count / trace->segments[home].count;
    if (ratio > 0.5 && ratio < 2 &&
        ((ratio > 0.72 && ratio < 1.4) || fl_always_reaches(model->flow, home, segment))) {
        ratio = 1;
    }
    ratio *= share;
    return (fl_use){NULL,
                    source,
                    (float)fmin(ratio, 1),
                    (float)log2(fmax(ratio, 1)),
                    1,
                    (float)(ratio * trace->segments[home].count),
                    1,
                    1,
                    0};
}

double fl_share_of_edge(const fl_trace *trace, uint32_t from, uint32_t to) {
    const fl_stretch *segment = &trace->segments[from];
    for (uint32_t i = 0; i < segment->successor_count; i++) {
        if (segment->successors[i] == to) {
            return fl_branch_share(trace, from, i);
        }
    }
    /* The way of an exception. */
    return segment->count > 0 ? fmin(trace->segments[to].count / segment->count, 1) : 0;
}

/* An argument goes to the busiest of the functions that the call may reach. */
static uint32_t find_parameter(const fl_model *model, uint32_t call, unsigned index) {
    const fl_trace *trace = model->trace;
    const fl_stretch *busiest = NULL;
    FL_FOR_EACH(callee, model->flow->callees, call) {
        const fl_stretch *each = &trace->segments[*callee];
        busiest = busiest && busiest->count >= each->count ? busiest : each;
    }
    const uint32_t parameter = busiest ? busiest->first_node + index : FL_NONE;
    return busiest && parameter < busiest->end_node &&
                   trace->nodes[parameter].operation == FL_OP_ARGUMENT
               ? parameter
               : FL_NONE;
}

static void find_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule) {
    const fl_operation operation = model->trace->nodes[node].operation;
    if (operation == FL_OP_CALL && find_parameter(model, node, index) != FL_NONE) {
        rule->user = find_parameter(model, node, index);
    } else if (operation == FL_OP_CALL) {
        fl_find_call_rule(model, node, index, rule);
    } else if (operation == FL_OP_PHI || rule->width == 0) {
        return;
    } else if (rule->is_real) {
        fl_find_real_rule(model, node, index, rule);
    } else {
        fl_find_integer_rule(model, node, index, rule);
    }
}

/* Whether one lane holds all that it has: it puts a scalar in an undefined vector, or joins a
 * vector with a shuffle of itself. */
static bool has_one_lane(const fl_trace *trace, uint32_t node) {
    const fl_input *inputs = fl_input_of(trace, node, 0);
    if (trace->nodes[node].operation == FL_OP_MOVE && trace->nodes[node].input_count == 3) {
        return inputs->kind == FL_INPUT_UNKNOWN;
    }
    for (unsigned i = 0; trace->nodes[node].input_count == 2 && i < 2; i++) {
        if (inputs[i].kind == FL_INPUT_NODE &&
            trace->nodes[inputs[i].source].operation == FL_OP_MOVE &&
            fl_input_of(trace, inputs[i].source, 0)->source == inputs[1 - i].source) {
            return true;
        }
    }
    return false;
}

static void add_input(fl_model *model, uint32_t node, unsigned index) {
    const fl_trace *trace = model->trace;
    const fl_input *input = fl_input_of(trace, node, index);
    if (input->kind != FL_INPUT_NODE || fl_segment_of(trace, input->source)->count == 0) {
        return;
    }
    const fl_value *source = &model->values[input->source];
    fl_rule *rule = &model->rules[trace->nodes[node].first_input + index];
    *rule = (fl_rule){FL_RULE_PASSES, node, 1, .is_real = source->is_real,
                      .width = trace->nodes[input->source].width};
    find_rule(model, node, index, rule);
    const fl_operation operation = trace->nodes[node].operation;
    const uint32_t segment = trace->segment_of[node];
    fl_use use = operation == FL_OP_PHI
                     ? weigh_use(model, input->source, input->operand,
                                 fl_share_of_edge(trace, input->operand, segment))
                     : weigh_use(model, input->source, segment, 1);
    if (operation == FL_OP_MOVE && !has_one_lane(trace, input->source)) {
        use.coverage = (float)input->value / 256;
        use.reach *= use.coverage;
    }
    use.rule = rule;
    rule->is_choice = operation == FL_OP_MINIMUM || operation == FL_OP_MAXIMUM ||
                      (operation == FL_OP_SELECT && index > 0);
    if (operation == FL_OP_PHI && rule->is_real) {
        fl_rule contest = *rule;
        contest.chance = use.reach;
        if (fl_find_rival_rule(model, node, index, &contest)) {
            *rule = contest;
            use.reach = 1;
        }
    }
    if (use.reach > 0) {
        g_array_append_val(model->uses, use);
    }
}

static const fl_rule *plain_rule(const fl_model *model, fl_rule_kind kind, uint32_t source,
                                 uint32_t user) {
    fl_rule *rule = FL_TRACE_NEW(model->trace, fl_rule, 1);
    const fl_value *value = &model->values[source];
    *rule = (fl_rule){kind, user, 1, .is_real = value->is_real, .width = value->width};
    if (kind == FL_RULE_SWAPS && value->is_real) {
        rule->gain = (float)fl_mantissa_bits(value->width) - value->spread.size;
    }
    return rule;
}

static void add_return(fl_model *model, uint32_t node) {
    const fl_trace *trace = model->trace;
    const uint32_t function = fl_segment_of(trace, node)->function;
    double calls = 0;
    FL_FOR_EACH(call, model->flow->callers, function) {
        calls += fl_segment_of(trace, *call)->count;
    }
    FL_FOR_EACH(call, model->flow->callers, function) {
        const fl_use use = {plain_rule(model, FL_RULE_PASSES, node, *call),
                            node,
                            (float)(fl_segment_of(trace, *call)->count / calls),
                            0,
                            1,
                            (float)fl_segment_of(trace, *call)->count,
                            1,
                            1,
                            0};
        g_array_append_val(model->uses, use);
    }
    if (calls == 0) {
        fl_judge_return(model, node);
    }
}

static void add_memory(fl_model *model, const fl_memory *memory) {
    for (guint i = 0; i < memory->dependences->len; i++) {
        const fl_dependence *each = &g_array_index(memory->dependences, fl_dependence, i);
        const bool is_library = model->trace->nodes[each->reader].operation == FL_OP_CALL &&
                                !moves_bytes(model, each->reader);
        const fl_rule_kind kind = is_library ? FL_RULE_SWAPS : FL_RULE_REREADS;
        const fl_use use = {plain_rule(model, kind, each->writer, each->reader),
                            each->writer,
                            each->chance,
                            log2f(each->reads),
                            each->coverage,
                            each->read_passes,
                            1,
                            1,
                            0};
        g_array_append_val(model->uses, use);
    }
}

static void list_uses(fl_model *model) {
    const fl_trace *trace = model->trace;
    g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(fl_pairing));
    for (guint i = 0; i < model->uses->len; i++) {
        g_array_append_val(pairings,
                           ((fl_pairing){g_array_index(model->uses, fl_use, i).source, i}));
    }
    model->uses_of = fl_make_lists(trace, pairings, trace->node_count);
    size_t count = 0;
    for (uint32_t i = 0; i < trace->node_count; i++) {
        count += model->values[i].width > 0 && !model->values[i].is_real;
    }
    fl_class_fates *fates = FL_TRACE_NEW(trace, fl_class_fates, count);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        if (model->values[i].width > 0 && !model->values[i].is_real) {
            model->values[i].classes = fates++;
        }
    }
}

/* All segments that are left out hold less than a two-hundredth of the operands. */
static double find_negligible(const fl_trace *trace) {
    double total = 0;
    unsigned executed = 0;
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        total += trace->segments[i].exposed * trace->segments[i].operand_count;
        executed += trace->segments[i].exposed > 0;
    }
    return total / 200 / MAX(executed, 1);
}

fl_model fl_build_model(const fl_trace *trace, const fl_flow *flow, const fl_memory *memory,
                        const fl_judging *judging) {
    fl_model model = {
        .trace = trace,
        .flow = flow,
        .judging = judging,
        .negligible = find_negligible(trace),
        .values = FL_TRACE_NEW(trace, fl_value, trace->node_count + trace->segment_count),
        .rules = FL_TRACE_NEW(trace, fl_rule, trace->input_count),
        .uses = g_array_new(false, false, sizeof(fl_use)),
        .influences = g_array_new(false, false, sizeof(fl_influence)),
    };
    model.knows_verdict = fl_find_verdict(&model);
    find_followed_pointers(&model);
    g_autofree uint32_t *witnesses = find_witnesses(trace);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        if (fl_segment_of(trace, i)->count > 0) {
            describe_value(&model, i, witnesses[i]);
        }
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_node *node = &trace->nodes[i];
        if (fl_segment_of(trace, i)->count == 0) {
            continue;
        }
        for (unsigned k = 0; k < node->input_count; k++) {
            add_input(&model, i, k);
        }
        if (node->operation == FL_OP_RETURN && node->input_count > 0) {
            add_return(&model, i);
        }
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        if (trace->nodes[i].operation == FL_OP_BRANCH && fl_segment_of(trace, i)->count > 0) {
            fl_add_induction(&model, i);
        }
    }
    add_memory(&model, memory);
    list_uses(&model);
    fl_find_influences(&model);
    fl_find_lifetimes(&model, memory);
    fl_plan_solution(&model);
    return model;
}

GArray *fl_list_uses(const fl_model *model) {
    GArray *edges = g_array_sized_new(false, false, sizeof(fl_pairing), model->uses->len);
    for (guint i = 0; i < model->uses->len; i++) {
        const fl_use *use = &g_array_index(model->uses, fl_use, i);
        g_array_append_val(edges, ((fl_pairing){use->source, use->rule->user}));
    }
    return edges;
}

void fl_model_clear(fl_model *model) {
    g_clear_pointer(&model->uses, g_array_unref);
    g_clear_pointer(&model->influences, g_array_unref);
}
