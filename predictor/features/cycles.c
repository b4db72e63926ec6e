/* How long errors live. One that is on a cycle of dependences stays until that cycle's state is set
 * anew, and until then keeps spoiling all that is computed from it. So a use that is seldom made
 * still meets it, unless the state is set anew more often, as when a computation is repeated. */
#include "predictor/features/model.h"

#include <math.h>

/* Counts are estimates, so state that seems to be set this often may be set once. */
static const float ONCE = 2;

/* The share of exclusive ors and rotations that marks a cycle as a hash's. */
static const float MIXING = 0.03F;

/* How often a phi on a cycle takes a value from outside it. */
static float count_entries(const fl_trace *trace, const uint32_t *cycles, uint32_t phi) {
    double entries = 0;
    for (unsigned i = 0; i < trace->nodes[phi].input_count; i++) {
        const fl_input *input = fl_input_of(trace, phi, i);
        if (input->kind != FL_INPUT_NODE || cycles[input->source] != cycles[phi]) {
            entries += trace->segments[input->operand].count *
                       fl_share_of_edge(trace, input->operand, trace->segment_of[phi]);
        }
    }
    return (float)entries;
}

/* For each reader of a cycle's own state, how often that is set from outside; 0 if it never is. A
 * table that the cycle only looks into is no state. */
static float *count_resets(const fl_model *model, const fl_memory *memory, const uint32_t *cycles) {
    enum {
        READS_FIRST = 1,
        READS_LATER = 2,
        READS_STATE = 4,
    };
    float *resets = g_new0(float, model->trace->node_count + 1);
    g_autofree unsigned *seen = g_new0(unsigned, model->trace->node_count + 1);
    for (guint i = 0; i < memory->dependences->len; i++) {
        const fl_dependence *each = &g_array_index(memory->dependences, fl_dependence, i);
        const bool is_inside = cycles[each->writer] == cycles[each->reader];
        resets[each->reader] += is_inside ? 0 : each->refills;
        seen[each->reader] |=
            (each->reads_first ? READS_FIRST : READS_LATER) | (is_inside ? READS_STATE : 0U);
    }
    for (uint32_t i = 0; i < model->trace->node_count; i++) {
        const bool is_set = !(seen[i] & READS_LATER) || resets[i] > 0;
        resets[i] = seen[i] & READS_STATE && is_set ? fmaxf(resets[i], 1) : 0;
    }
    return resets;
}

/* For each cycle, how often its own state is set anew; infinity if that is unknown. */
static float *count_own_lives(const fl_model *model, const fl_memory *memory,
                              const uint32_t *cycles) {
    const fl_trace *trace = model->trace;
    g_autofree float *resets = count_resets(model, memory, cycles);
    float *lives = g_new0(float, trace->node_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        lives[i] = INFINITY;
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const float own = cycles[i] != FL_NONE && trace->nodes[i].operation == FL_OP_PHI
                              ? count_entries(trace, cycles, i)
                              : resets[i];
        if (cycles[i] != FL_NONE && own > 0) {
            lives[cycles[i]] = fminf(lives[cycles[i]], own);
        }
    }
    return lives;
}

/* For each cycle, whether it does more than count. */
static bool *find_state(const fl_trace *trace, const uint32_t *cycles) {
    bool *is_state = g_new0(bool, trace->node_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_node *node = &trace->nodes[i];
        const bool counts = node->operation == FL_OP_PHI || node->operation == FL_OP_ADDRESS ||
                            (node->operation == FL_OP_ADD && !fl_is_real(node->type) &&
                             fl_input_of(trace, i, 1)->kind == FL_INPUT_CONSTANT);
        if (cycles[i] != FL_NONE && !counts) {
            is_state[cycles[i]] = true;
        }
    }
    return is_state;
}

/* A new array with, for each node, how often the longest-lived cycle that it depends on is set
 * anew. Only cycles for which `hands_on` is true count for others, or all if it is NULL. A cycle
 * that gets no figure takes that in `otherwise`, or 1. */
static float *spread_lives(const fl_trace *trace, fl_components components, fl_lists successors,
                           const float *own, const bool *hands_on, const float *otherwise) {
    const uint32_t *cycles = components.cycle;
    float *lives = g_memdup2(own, (trace->node_count + 1) * sizeof *own);
    for (uint32_t k = 0; k < trace->node_count; k++) {
        const uint32_t node = components.order[k];
        const uint32_t cycle = cycles[node];
        if (cycle != FL_NONE) {
            lives[cycle] = !isinf(lives[cycle]) ? lives[cycle] : otherwise ? otherwise[cycle] : 1;
            lives[node] = lives[cycle];
            if (hands_on && !hands_on[cycle]) {
                continue;
            }
        }
        FL_FOR_EACH(next, successors, node) {
            const uint32_t owner = cycles[*next] == FL_NONE ? *next : cycles[*next];
            lives[owner] = fminf(lives[owner], lives[node]);
        }
    }
    return lives;
}

static void find_mixing(const fl_model *model) {
    const fl_trace *trace = model->trace;
    g_autofree double *balance = g_new0(double, trace->node_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_node *node = &trace->nodes[i];
        const bool mixes =
            node->width > 1 && (node->operation == FL_OP_XOR || node->operation == FL_OP_ROTATE);
        if (model->values[i].cycle != FL_NONE) {
            balance[model->values[i].cycle] +=
                fl_segment_of(trace, i)->count * (mixes ? 1 - MIXING : -MIXING);
        }
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        fl_value *value = &model->values[i];
        value->is_mixed = value->cycle != FL_NONE && balance[value->cycle] > 0;
    }
}

/* A sum in a register that is stored on every turn has a life for each place, not for each pass. */
static float count_passes(const fl_model *model, const fl_use *use) {
    const fl_trace *trace = model->trace;
    if (trace->nodes[use->source].operation != FL_OP_STORE ||
        model->values[use->source].cycle != FL_NONE) {
        return use->passes;
    }
    const fl_input *stored = fl_input_of(trace, use->source, 0);
    return stored->kind == FL_INPUT_NODE && model->values[stored->source].cycle != FL_NONE
               ? fmaxf(use->passes, use->reach * (float)fl_segment_of(trace, use->source)->count)
               : use->passes;
}

static void weigh_in_time(const fl_model *model, fl_use *use, const float *lives,
                          const float *own_lives) {
    const uint32_t cycle = model->values[use->source].cycle;
    float met = fminf(ONCE * count_passes(model, use) / lives[use->source], 1);
    if (cycle != FL_NONE) {
        /* What a recursion returns comes out through its first call, however many it makes. */
        const bool unwinds = model->trace->nodes[use->source].operation == FL_OP_RETURN;
        const float own = isinf(own_lives[cycle]) ? lives[cycle] : own_lives[cycle];
        met = unwinds || cycle == model->values[use->rule->user].cycle ? 1 : met;
        use->met = fmaxf(use->reach, met);
        use->chances = unwinds ? 1 : ONCE * use->passes / own;
    }
    use->eventual = fmaxf(use->reach, use->coverage * met);
}

void fl_find_lifetimes(fl_model *model, const fl_memory *memory) {
    const fl_trace *trace = model->trace;
    g_autoptr(GArray) edges = fl_list_uses(model);
    const fl_lists successors = fl_make_lists(trace, edges, trace->node_count);
    const fl_components components = fl_find_components(
        trace, successors, fl_make_reversed_lists(trace, edges, trace->node_count),
        trace->node_count);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        model->values[i].cycle = components.cycle[i];
    }
    /* All that a loop computes depends on its counter, which says little about how long that lasts.
     */
    g_autofree float *own_lives = count_own_lives(model, memory, components.cycle);
    g_autofree bool *is_state = find_state(trace, components.cycle);
    g_autofree float *longest = spread_lives(trace, components, successors, own_lives, NULL, NULL);
    g_autofree float *lives =
        spread_lives(trace, components, successors, own_lives, is_state, longest);
    find_mixing(model);
    fl_measure_decay(model, memory, lives);
    for (guint i = 0; i < model->uses->len; i++) {
        weigh_in_time(model, &g_array_index(model->uses, fl_use, i), lives, own_lives);
    }
}
