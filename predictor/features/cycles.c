/* How long errors live. One that is on a cycle of dependences stays until that cycle's state is set
 * anew, and until then keeps spoiling all that is computed from it. So a use that is seldom made
 * still meets it, unless the state is set anew more often, as when a computation is repeated. */
#include "predictor/features/model.h"

#include <math.h>
#include <string.h>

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

/* For each reader on a cycle, how often its memory is set from outside; 0 if it never is. */
static float *count_resets(const fl_model *model, const fl_memory *memory, const uint32_t *cycles) {
    float *resets = g_new0(float, model->trace->node_count + 1);
    g_autofree uint8_t *order = g_new0(uint8_t, model->trace->node_count + 1);
    enum {
        READS_FIRST = 1,
        READS_LATER = 2
    };
    for (guint i = 0; i < memory->dependences->len; i++) {
        const fl_dependence *each = &g_array_index(memory->dependences, fl_dependence, i);
        if (cycles[each->writer] != cycles[each->reader]) {
            resets[each->reader] = fmaxf(resets[each->reader], each->write_passes);
        }
        order[each->reader] |= each->reads_first ? READS_FIRST : READS_LATER;
    }
    for (uint32_t i = 0; i < model->trace->node_count; i++) {
        resets[i] = order[i] == READS_FIRST && resets[i] == 0 ? 1 : resets[i];
    }
    return resets;
}

/* For each node, how often the longest-lived state that it depends on is set anew.
 * `own_lives` takes the same for each cycle's own state, or infinity if that is unknown. */
static float *count_lives(const fl_model *model, const fl_memory *memory, fl_components components,
                          fl_lists successors, float *own_lives) {
    const fl_trace *trace = model->trace;
    const uint32_t *cycles = components.cycle;
    g_autofree float *resets = count_resets(model, memory, cycles);
    float *lives = g_new(float, trace->node_count + 1);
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
    memcpy(own_lives, lives, trace->node_count * sizeof *lives);
    for (uint32_t k = 0; k < trace->node_count; k++) {
        const uint32_t node = components.order[k];
        if (cycles[node] != FL_NONE) {
            lives[cycles[node]] = isinf(lives[cycles[node]]) ? 1 : lives[cycles[node]];
            lives[node] = lives[cycles[node]];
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
    g_autofree float *own_lives = g_new(float, trace->node_count + 1);
    g_autofree float *lives = count_lives(model, memory, components, successors, own_lives);
    find_mixing(model);
    fl_measure_decay(model, memory, lives);
    for (guint i = 0; i < model->uses->len; i++) {
        fl_use *use = &g_array_index(model->uses, fl_use, i);
        const uint32_t cycle = components.cycle[use->source];
        const bool stays = cycle != FL_NONE && cycle == components.cycle[use->rule->user];
        /* What a recursion returns comes out through its first call, however many it makes. */
        const bool unwinds =
            cycle != FL_NONE && trace->nodes[use->source].operation == FL_OP_RETURN;
        const float met = stays || unwinds ? 1 : fminf(ONCE * use->passes / lives[use->source], 1);
        use->met = cycle == FL_NONE ? 1 : fmaxf(use->reach, met);
        if (cycle != FL_NONE) {
            use->chances =
                fmaxf(use->passes / (isinf(own_lives[cycle]) ? lives[cycle] : own_lives[cycle]), 1);
        }
        use->eventual = fmaxf(use->reach, use->coverage * met);
    }
}
