/* Finds each value's fate from those of its uses, against the flow of the program.
 *
 * Most values lie on cycles, round which an error goes thousands of times before it leaves. So the
 * first pass takes each use that is made sooner or later as certain, and finds the worst that an
 * error can come to. The second starts there and weighs each use for a few turns, which wears an
 * error down wherever a cycle masks it. */
#include "predictor/features/model.h"

#include <math.h>

enum {
    BOUNDING_TURNS = 24,
    WEIGHING_TURNS = 6,
};

static void add_edge(GArray *edges, uint32_t from, uint32_t to) {
    g_array_append_val(edges, ((fl_pairing){from, to}));
}

/* From each value to those that its fate follows from. */
static GArray *list_needs(const fl_model *model) {
    const fl_trace *trace = model->trace;
    GArray *edges = fl_list_uses(model);
    for (uint32_t i = 0; i < trace->node_count + trace->segment_count; i++) {
        const fl_value *value = &model->values[i];
        for (uint32_t k = 0; k < value->influence_count; k++) {
            add_edge(
                edges, i,
                g_array_index(model->influences, fl_influence, value->first_influence + k).node);
        }
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        FL_FOR_EACH(callee, model->flow->callees, i) {
            add_edge(edges, i, trace->node_count + *callee);
        }
    }
    return edges;
}

void fl_plan_solution(fl_model *model) {
    const fl_trace *trace = model->trace;
    const uint32_t count = trace->node_count + trace->segment_count;
    g_autoptr(GArray) edges = list_needs(model);
    const fl_lists needs = fl_make_lists(trace, edges, count);
    model->needed_by = fl_make_reversed_lists(trace, edges, count);
    model->plan = fl_find_components(trace, needs, model->needed_by, count);
    model->is_needed = FL_TRACE_NEW(trace, bool, count);
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < trace->node_count; i++) {
        model->is_needed[i] = fl_is_weighty(model, trace->segment_of[i]);
        g_array_append_vals(waiting, &i, model->is_needed[i]);
    }
    for (guint i = 0; i < waiting->len; i++) {
        const uint32_t index = g_array_index(waiting, uint32_t, i);
        FL_FOR_EACH(next, needs, index) {
            if (!model->is_needed[*next]) {
                model->is_needed[*next] = true;
                g_array_append_val(waiting, *next);
            }
        }
    }
}

static void add_ways_out(const fl_model *model, uint32_t node, fl_value *cycle) {
    float sum = 0;
    FL_FOR_EACH(each, model->uses_of, node) {
        const fl_use *use = &g_array_index(model->uses, fl_use, *each);
        const fl_value *user = &model->values[use->rule->user];
        if (user->cycle != model->values[node].cycle) {
            const float likely = MIN(use->eventual * user->bounding_harm,
                                     MAX(use->reach, use->coverage * use->chances) * user->harm);
            cycle->bounding_exit = MAX(cycle->bounding_exit, use->eventual * user->bounding_harm);
            sum += likely;
        }
    }
    cycle->weighed_exit = MAX(cycle->weighed_exit, sum);
}

/* A cycle keeps its bound only if its errors have enough chances to get past all that follows. */
static void weigh_ways_out(const fl_model *model, uint32_t first, uint32_t end) {
    for (uint32_t k = first; k < end; k++) {
        model->values[model->plan.order[k]].weighed_exit = 0;
    }
    for (uint32_t k = first; k < end; k++) {
        const uint32_t node = model->plan.order[k];
        if (node < model->trace->node_count && model->values[node].cycle != FL_NONE) {
            add_ways_out(model, node, &model->values[model->values[node].cycle]);
        }
    }
}

/* Solves the component at `first` to `end` in the plan's order. */
static void solve_component(const fl_model *model, fl_pass pass, bool *is_stale, uint32_t first,
                            uint32_t end) {
    const unsigned most = pass == FL_WEIGHING ? WEIGHING_TURNS : BOUNDING_TURNS;
    bool has_changed = true;
    for (unsigned turn = 0; has_changed && turn < most; turn++) {
        has_changed = false;
        if (pass == FL_WEIGHING && model->plan.cycle[model->plan.order[first]] != FL_NONE &&
            turn % (WEIGHING_TURNS / 2) == 0) {
            weigh_ways_out(model, first, end);
        }
        for (uint32_t k = end; k-- > first;) {
            const uint32_t index = model->plan.order[k];
            if (!model->is_needed[index] || (turn > 0 && !is_stale[index])) {
                continue;
            }
            is_stale[index] = false;
            if (fl_update_value(model, index, pass) && model->plan.cycle[index] != FL_NONE) {
                has_changed = true;
                FL_FOR_EACH(before, model->needed_by, index) {
                    is_stale[*before] = true;
                }
            }
        }
    }
}

void fl_solve(const fl_model *model, fl_pass pass) {
    const uint32_t count = model->trace->node_count + model->trace->segment_count;
    const uint32_t *order = model->plan.order;
    const uint32_t *cycles = model->plan.cycle;

    g_autofree bool *is_stale = g_new0(bool, count + 1);
    for (uint32_t end = count, first = count; end > 0; end = first) {
        const uint32_t cycle = cycles[order[--first]];
        while (cycle != FL_NONE && first > 0 && cycles[order[first - 1]] == cycle) {
            first--;
        }
        solve_component(model, pass, is_stale, first, end);
    }
}
