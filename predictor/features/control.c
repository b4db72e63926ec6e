/* What a branch that goes the wrong way does: it loses the stores, calls and values of one way, and
 * gains those of the other. */
#include "predictor/features/model.h"

#include <math.h>

enum {
    LARGEST_REGION = 96 /* segments, nearest first */
};

/* Of code that never ran, nothing is known but that it does something. */
static const float UNSEEN_SDC = 0.9F;
static const float UNSEEN_LOOP_SDC = 0.4F; /* often the compiler's other version of one that ran */
static const float UNSEEN_CRASH = 0.1F;

/* The segments from one way of a branch up to where the ways join. */
typedef struct {
    fl_model *model;
    uint32_t *marks; /* for each segment, the last branch whose region had it, plus 1 */
    uint32_t *ways;  /* likewise, the last way */
    uint32_t way;
    uint32_t members[LARGEST_REGION];
    unsigned count;
} region;

static void find_region(region *self, uint32_t branch, uint32_t start) {
    const fl_trace *trace = self->model->trace;
    const uint32_t join = self->model->flow->join[trace->segment_of[branch]];
    self->way++;
    self->count = 0;
    if (start != join) {
        self->members[self->count++] = start;
        self->ways[start] = self->way;
    }
    for (unsigned i = 0; i < self->count; i++) {
        const fl_stretch *segment = &trace->segments[self->members[i]];
        self->marks[self->members[i]] = branch + 1;
        for (uint32_t k = 0; k < segment->successor_count && self->count < LARGEST_REGION; k++) {
            const uint32_t next = segment->successors[k];
            if (next != join && self->ways[next] != self->way) {
                self->ways[next] = self->way;
                self->members[self->count++] = next;
            }
        }
    }
}

static bool has_effect(const fl_node *node) {
    return node->operation == FL_OP_STORE || node->operation == FL_OP_COPY ||
           node->operation == FL_OP_FILL || node->operation == FL_OP_CALL;
}

static bool is_used_outside(const region *self, uint32_t node) {
    const fl_model *model = self->model;
    FL_FOR_EACH(each, model->uses_of, node) {
        const uint32_t user = g_array_index(model->uses, fl_use, *each).rule->user;
        const fl_stretch *segment = fl_segment_of(model->trace, user);
        if (self->ways[model->trace->segment_of[user]] != self->way &&
            segment->function == fl_segment_of(model->trace, node)->function &&

            model->trace->nodes[user].operation != FL_OP_ARGUMENT) {
            return true;
        }
    }
    return false;
}

static void add_influence(fl_model *model, uint32_t node, double weight) {
    g_array_append_val(model->influences, ((fl_influence){node, (float)fmin(weight, 1)}));
}

/* A sum or the like, which a loop that ends early leaves unfinished; not a counter. */
static bool accumulates(const fl_trace *trace, uint32_t node) {
    const fl_node *phi = &trace->nodes[node];
    bool counts = phi->operation != FL_OP_PHI || phi->type == FL_TYPE_POINTER;
    for (unsigned i = 0; !counts && i < phi->input_count; i++) {
        const fl_input *input = fl_input_of(trace, node, i);
        counts = input->kind == FL_INPUT_NODE &&
                 trace->nodes[input->source].operation == FL_OP_ADD &&
                 fl_input_of(trace, input->source, 1)->kind == FL_INPUT_CONSTANT;
    }
    return !counts;
}

static void add_way_that_ran(const region *self, double entries, bool is_loop) {
    const fl_trace *trace = self->model->trace;
    for (unsigned i = 0; i < self->count; i++) {
        const fl_stretch *segment = &trace->segments[self->members[i]];
        for (uint32_t k = segment->first_node; segment->count > 0 && k < segment->end_node; k++) {
            if (has_effect(&trace->nodes[k]) || trace->nodes[k].operation == FL_OP_RETURN ||
                (is_loop && accumulates(trace, k)) ||
                (self->count < LARGEST_REGION && is_used_outside(self, k))) {
                add_influence(self->model, k, i == 0 ? 1 : segment->count / entries);
            }
        }
    }
}

/* `*may_harm` takes the chance that it spoils what its function computes. */
static fl_chances judge_unseen_way(const region *self, float *may_harm) {
    const fl_model *model = self->model;
    const fl_trace *trace = model->trace;
    fl_chances worst = {0};
    bool loops = false;
    for (unsigned i = 0; i < self->count; i++) {
        const fl_stretch *segment = &trace->segments[self->members[i]];
        if (!model->flow->returns[self->members[0]] && segment->successor_count == 0) {
            return fl_stopping_effect(model, self->members[i]);
        }
        for (uint32_t k = 0; segment->count == 0 && k < segment->successor_count; k++) {
            loops |= segment->successors[k] == self->members[i];
        }
        for (uint32_t k = segment->first_node; segment->count == 0 && k < segment->end_node; k++) {
            if (trace->nodes[k].operation == FL_OP_CALL && fl_library_effect(model, k).sdc == 1) {
                worst.sdc = 1;
            } else if (has_effect(&trace->nodes[k])) {
                worst.crash = UNSEEN_CRASH;
                *may_harm = UNSEEN_SDC;
            }
        }
    }
    *may_harm = loops ? fminf(*may_harm, UNSEEN_LOOP_SDC) : *may_harm;
    return worst;
}

/* A phi where the ways join matters if they bring it different values, or one from a loop. */
static void add_joining_values(const region *self, uint32_t branch) {
    const fl_trace *trace = self->model->trace;
    const uint32_t join = self->model->flow->join[trace->segment_of[branch]];
    for (uint32_t node = join == FL_NONE ? 0 : trace->segments[join].first_node;
         join != FL_NONE && trace->nodes[node].operation == FL_OP_PHI; node++) {
        const fl_input *first = NULL;
        bool varies = false;
        for (unsigned i = 0; i < trace->nodes[node].input_count; i++) {
            const fl_input *input = fl_input_of(trace, node, i);
            if (input->operand == trace->segment_of[branch] ||
                self->marks[input->operand] == branch + 1) {
                first = first ?: input;
                varies |= input->source != first->source || input->value != first->value ||
                          (input->kind == FL_INPUT_NODE &&
                           self->marks[trace->segment_of[input->source]] == branch + 1);
            }
        }
        if (varies) {
            add_influence(self->model, node, 1);
        }
    }
}

static void add_branch(region *self, uint32_t branch) {
    fl_model *model = self->model;
    const uint32_t index = model->trace->segment_of[branch];
    const fl_stretch *segment = &model->trace->segments[index];
    fl_value *value = &model->values[branch];
    for (uint32_t i = 0; i < segment->successor_count; i++) {
        const double share = fl_branch_share(model->trace, index, i);
        find_region(self, branch, segment->successors[i]);
        if (share > 0) {
            add_way_that_ran(self, share * segment->count, value->is_induction);
        } else if (!value->is_induction) {
            float may_harm = 0;
            const fl_chances unseen = judge_unseen_way(self, &may_harm);
            const float part = 1 / (float)(segment->successor_count - 1);
            value->fixed.sdc += part * unseen.sdc;
            value->fixed.crash += part * unseen.crash;
            value->fixed_share += part * fmaxf(unseen.sdc, unseen.crash);
            add_influence(model, model->trace->node_count + segment->function, part * may_harm);
        }
    }
    add_joining_values(self, branch);
}

static void add_function(fl_model *model, uint32_t function) {
    const fl_trace *trace = model->trace;
    for (uint32_t i = function; i < trace->segment_count && trace->segments[i].function == function;
         i++) {
        const fl_stretch *segment = &trace->segments[i];
        for (uint32_t k = segment->first_node; segment->count > 0 && k < segment->end_node; k++) {
            if (has_effect(&trace->nodes[k]) || trace->nodes[k].operation == FL_OP_RETURN) {
                add_influence(model, k, segment->count / trace->segments[function].count);
            }
        }
    }
}

void fl_find_influences(fl_model *model) {
    const fl_trace *trace = model->trace;
    region self = {model, FL_TRACE_NEW(trace, uint32_t, trace->segment_count),
                   FL_TRACE_NEW(trace, uint32_t, trace->segment_count), .way = 0};
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        const fl_stretch *segment = &trace->segments[i];
        if (segment->count > 0 && segment->symbol) {
            fl_value *value = &model->values[trace->node_count + i];
            value->first_influence = model->influences->len;
            add_function(model, i);
            value->influence_count = model->influences->len - value->first_influence;
        }
        if (segment->count > 0 && segment->successor_count > 1) {
            fl_value *value = &model->values[segment->end_node - 1];
            value->first_influence = model->influences->len;
            add_branch(&self, segment->end_node - 1);
            value->influence_count = model->influences->len - value->first_influence;
        }
    }
}
