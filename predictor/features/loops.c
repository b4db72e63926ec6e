/* An error in a loop's counter stays, so it changes the number of iterations. A loop that ends on
 * equality, as optimised ones do, never ends once its counter has missed the bound. */
#include "predictor/features/model.h"

#include <math.h>

/* As many iterations too many run off the mapped memory of a program of usual size, or hang. */
static const double OVERRUN = 1 << 15;

typedef struct {
    uint32_t phi;
    uint32_t next;    /* the counter after its step */
    unsigned back;    /* the input of the phi that takes it */
    unsigned counter; /* the input of the comparison */
} induction;

static uint32_t source_of(const fl_trace *trace, uint32_t node, unsigned index) {
    const fl_input *input = fl_input_of(trace, node, index);
    return index < trace->nodes[node].input_count && input->kind == FL_INPUT_NODE ? input->source
                                                                                  : FL_NONE;
}

static bool steps(const fl_trace *trace, uint32_t next, uint32_t phi) {
    const fl_operation operation = next == FL_NONE ? FL_OP_OTHER : trace->nodes[next].operation;
    return (operation == FL_OP_ADD || operation == FL_OP_SUBTRACT || operation == FL_OP_ADDRESS) &&
           source_of(trace, next, 0) == phi;
}

static bool find_counter(const fl_trace *trace, uint32_t compared, induction *found) {
    if (compared == FL_NONE || fl_is_real(trace->nodes[compared].type)) {
        return false;
    }
    found->phi =
        trace->nodes[compared].operation == FL_OP_PHI ? compared : source_of(trace, compared, 0);
    if (found->phi == FL_NONE || trace->nodes[found->phi].operation != FL_OP_PHI) {
        return false;
    }
    for (found->back = 0; found->back < trace->nodes[found->phi].input_count; found->back++) {
        found->next = source_of(trace, found->phi, found->back);
        if (steps(trace, found->next, found->phi) &&
            (compared == found->phi || compared == found->next)) {
            return true;
        }
    }
    return false;
}

/* The successor by which a branch stays in the counter's loop, if the other leaves it; or -1. */
static int find_way_round(const fl_model *model, const induction *loop, uint32_t branch) {
    const fl_trace *trace = model->trace;
    g_autoptr(GHashTable) body = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(uint32_t));
    g_hash_table_add(body, GUINT_TO_POINTER(trace->segment_of[loop->phi]));
    g_array_append_val(waiting, fl_input_of(trace, loop->phi, loop->back)->operand);
    for (guint i = 0; i < waiting->len; i++) {
        const uint32_t segment = g_array_index(waiting, uint32_t, i);
        if (g_hash_table_add(body, GUINT_TO_POINTER(segment))) {
            FL_FOR_EACH(before, model->flow->predecessors, segment) {
                g_array_append_val(waiting, *before);
            }
        }
    }
    const uint32_t *ways = fl_segment_of(trace, branch)->successors;
    const bool first = g_hash_table_contains(body, GUINT_TO_POINTER(ways[0]));
    const bool second = g_hash_table_contains(body, GUINT_TO_POINTER(ways[1]));
    return first == second ? -1 : second;
}

typedef struct {
    fl_odds *of_counter;
    fl_odds *of_bound;
    fl_odds *of_step; /* what gets past the test to the next iteration */
    bool is_equality;
} trip_odds;

static void add_pick(const trip_odds *odds, int64_t step, int64_t left, uint8_t part) {
    const double stride = fabs((double)step);
    const double remaining = fabs((double)left);
    const double overrun = stride * OVERRUN;
    int unused = 0;
    const bool is_power_of_two = frexp(stride, &unused) == 0.5;
    for (unsigned class = 0; class < FL_CLASSES; class ++) {
        const double size = (double)(UINT64_C(1) << class % FL_DOWN);
        const bool is_forward = (class < FL_DOWN) == (step > 0);
        const bool is_past = is_forward && size > remaining;
        const bool misses = odds->is_equality && (is_past || size < stride || !is_power_of_two);
        const bool runs_away = misses || (!is_forward && size > overrun);
        fl_add_if(runs_away, &odds->of_counter->crashes[class], part);
        fl_add_if(runs_away, &odds->of_bound->crashes[class ^ FL_DOWN], part);
        fl_add_if(!is_past || odds->is_equality, &odds->of_step->keeps[class], part);
        odds->of_counter->swaps[class] = odds->of_bound->swaps[class] = FL_ALWAYS;
    }
}

static void add_use(fl_model *model, uint32_t source, uint32_t branch, const fl_odds *odds) {
    if (source != FL_NONE) {
        fl_rule *rule = FL_TRACE_NEW(model->trace, fl_rule, 1);
        *rule =
            (fl_rule){FL_RULE_SWAPS, branch, .width = model->values[source].width, .odds = odds};
        g_array_append_val(model->uses, ((fl_use){rule, source, 1, 0, 1, 1, 1, 1, 1}));
    }
}

static void add_trips(fl_model *model, uint32_t branch, uint32_t test, const induction *loop,
                      bool is_equality) {
    const fl_trace *trace = model->trace;
    const fl_values counters = fl_input_values(trace, test, loop->counter);
    const fl_values bounds = fl_input_values(trace, test, 1 - loop->counter);
    const fl_values before = fl_input_values(trace, loop->next, 0);
    const fl_values after = fl_operand_values(trace, trace->nodes[loop->next].result);
    if (after.count == 0 || counters.count == 0) {
        return;
    }
    const trip_odds odds = {FL_TRACE_NEW(trace, fl_odds, 1), FL_TRACE_NEW(trace, fl_odds, 1),
                            FL_TRACE_NEW(trace, fl_odds, 1), is_equality};
    for (unsigned i = 0; i < counters.count; i++) {
        const unsigned k = i % after.count;
        add_pick(&odds, fl_signed(after.bits[k] - before.bits[k], after.width),
                 fl_signed(bounds.bits[i] - counters.bits[i], counters.width),
                 (uint8_t)(FL_ALWAYS / counters.count));
    }
    add_use(model, loop->phi, branch, odds.of_counter);
    add_use(model, source_of(trace, test, 1 - loop->counter), branch, odds.of_bound);
    if (!is_equality && source_of(trace, test, loop->counter) == loop->next) {
        model->rules[trace->nodes[loop->phi].first_input + loop->back].odds = odds.of_step;
    }
}

/* The end of a list is like a bound: what goes past it follows a null pointer. */
static void add_null_test(const fl_model *model, uint32_t branch, uint32_t test) {
    const fl_trace *trace = model->trace;
    if (fl_is_null_test(model, test)) {
        fl_value *value = &model->values[branch];
        value->fixed_share = (float)fl_branch_share(trace, trace->segment_of[branch],
                                                    trace->nodes[test].detail != FL_EQUAL);
        value->fixed.crash = value->fixed_share;
    }
}

void fl_add_induction(fl_model *model, uint32_t branch) {
    const fl_trace *trace = model->trace;
    const uint32_t test = source_of(trace, branch, 0);
    if (test == FL_NONE || trace->nodes[test].operation != FL_OP_COMPARE) {
        return;
    }
    add_null_test(model, branch, test);
    induction loop = {0};
    while (loop.counter < 2 && !find_counter(trace, source_of(trace, test, loop.counter), &loop)) {
        loop.counter++;
    }
    const int way = loop.counter < 2 ? find_way_round(model, &loop, branch) : -1;
    if (way < 0) {
        return;
    }
    const unsigned leaves = way == 0 ? ~trace->nodes[test].detail : trace->nodes[test].detail;
    const bool is_equality = (leaves & (FL_BELOW | FL_EQUAL | FL_ABOVE)) == FL_EQUAL;
    add_trips(model, branch, test, &loop, is_equality);
    fl_value *value = &model->values[branch];
    value->is_induction = true;
    if (is_equality) {
        value->fixed_share = (float)fl_branch_share(trace, trace->segment_of[branch], way == 0);
        value->fixed = (fl_chances){0, value->fixed_share};
    }
}
