/* Finds each value's fate from those of its uses, in sweeps against the flow of the program.
 *
 * Most values lie on cycles, round which an error goes thousands of times before it leaves. So the
 * first sweeps take every use as certain, and find the worst that an error can come to. The later
 * ones start there and weigh each use, which wears an error down wherever a cycle masks it. */
#include "predictor/features/model.h"

#include <math.h>

static const float BOUNDING_SWEEPS = 24;
static const float WEIGHING_SWEEPS = 8;

/* Slopes are taken without their signs, so round a cycle they seem to multiply an error that a
 * stable algorithm does not. A gain may grow this often with no new way to the output, and by this
 * many bits when the ways are added up. */
static const float MOST_RISES = 2;
static const float MOST_ADDED_GAIN = 3;

/* A value that a wrong branch brings is one that the program could have made, so it is less likely
 * to be a wild address than its size suggests. */
static const float CONTROL_CRASH = 0.5F;

/* What a stray store does to whatever it hits, of which much is dead or unused. */
static const float STRAY_HARM = 0.3F;
static const float STRAY_CRASH = 0.05F;

static const float SETTLED = 0.01F;

typedef struct {
    uint32_t changed; /* times of the last update that changed it, and of the last of all */
    uint32_t updated;
    uint8_t rises;
    float bound; /* of its gain */
} progress;

typedef struct {
    fl_model *model;
    bool weighs;
    progress *nodes;
    uint32_t time;
} solver;

static const fl_use *use_at(const fl_model *model, const uint32_t *index) {
    return &g_array_index(model->uses, fl_use, *index);
}

static void gather(const float *restrict chances, float reach, float *restrict sums,
                   float *restrict largest) {
    for (size_t i = 0; i < FL_CLASSES; i++) {
        sums[i] += reach * chances[i];
        largest[i] = chances[i] > largest[i] ? chances[i] : largest[i];
    }
}

/* Returns how far the chances moved. */
static float settle(const float *restrict sums, const float *restrict largest, bool weighs,
                    unsigned width, float *restrict chances) {
    float joined[FL_CLASSES];
    for (size_t i = 0; i < FL_CLASSES; i++) {
        const float any = fl_any(sums[i], largest[i]);
        joined[i] = weighs ? any : largest[i];
    }
    int has_moved = 0;
    for (int i = 0; i < FL_CLASSES; i++) {
        const float chance = (i & (FL_DOWN - 1)) < (int)width ? joined[i] : 0;
        has_moved |= fabsf(chance - chances[i]) > SETTLED;
        chances[i] = chance;
    }
    return (float)has_moved;
}

static bool update_classes(const solver *self, uint32_t node) {
    const fl_model *model = self->model;
    fl_value *value = &model->values[node];
    fl_class_fates sums = {0};
    fl_class_fates largest = {0};
    for (size_t i = 0; value->fixed_share > 0 && i < FL_CLASSES; i++) {
        sums.harm[i] = largest.harm[i] = value->fixed.harm;
        sums.crash[i] = largest.crash[i] = value->fixed.crash;
    }
    FL_FOR_EACH(each, model->uses_of, node) {
        const fl_use *use = use_at(model, each);
        fl_class_fates fates;
        fl_classes_by(model, use->rule, &fates);
        gather(fates.harm, use->reach, sums.harm, largest.harm);
        gather(fates.crash, use->reach, sums.crash, largest.crash);
    }
    return settle(sums.harm, largest.harm, self->weighs, value->width, value->classes->harm) +
               settle(sums.crash, largest.crash, self->weighs, value->width,
                      value->classes->crash) >
           0;
}

static bool has_moved(fl_ramp before, fl_ramp after) {
    return fabsf(after.chance - before.chance) > SETTLED ||
           after.chance * fabsf(after.gain - before.gain) > 10 * SETTLED;
}

static void restrain(const solver *self, uint32_t node, fl_ramp before, fl_ramp *after) {
    progress *state = &self->nodes[node];
    const fl_operation operation = self->model->trace->nodes[node].operation;
    if (operation != FL_OP_STORE && operation != FL_OP_PHI) {
        return;
    }
    if (self->weighs) {
        after->gain = fminf(after->gain, state->bound + MOST_ADDED_GAIN);
    } else if (after->chance > before.chance + 2 * SETTLED) {
        state->rises = 0;
    } else if (after->gain > before.gain && state->rises >= MOST_RISES) {
        after->gain = before.gain;
    } else {
        state->rises = (uint8_t)(state->rises + (after->gain > before.gain));
    }
}

static bool update_real(const solver *self, uint32_t node) {
    const fl_model *model = self->model;
    fl_value *value = &model->values[node];
    fl_ramps harm;
    fl_ramps crash;
    harm.count = crash.count = 0;
    harm.sum = harm.largest = crash.sum = crash.largest = 0;
    if (value->fixed_share > 0) {
        fl_ramps_add(&harm, (fl_ramp){value->fixed.harm, value->fixed_gain}, 1);
    }
    FL_FOR_EACH(each, model->uses_of, node) {
        const fl_use *use = use_at(model, each);
        if (value->is_real || model->values[use->rule->user].real.harm.chance > 0) {
            fl_real_fate fate = fl_real_by(model, use->rule, value->spread.size);
            fate.harm.gain += use->repeats;
            fl_ramps_add(&harm, fate.harm, self->weighs ? use->reach : 1);
            fl_ramps_add(&crash, fate.crash, self->weighs ? use->reach : 1);
        }
    }
    const fl_real_fate before = value->real;
    value->real =
        (fl_real_fate){fl_ramps_join(&harm, self->weighs), fl_ramps_join(&crash, self->weighs)};
    restrain(self, node, before.harm, &value->real.harm);
    if (value->is_real && value->spread.size != 0) {
        /* An error below the last place is rounded away. */
        const float finest = (float)fl_mantissa_bits(value->width) - value->spread.size;
        value->real.harm.gain = fminf(value->real.harm.gain, finest + 1);
    }
    value->real.crash.gain = fminf(value->real.crash.gain, value->real.harm.gain);
    return has_moved(before.harm, value->real.harm) || has_moved(before.crash, value->real.crash);
}

static fl_chances either(fl_chances a, fl_chances b) {
    return (fl_chances){a.harm + (1 - a.harm) * b.harm, a.crash + (1 - a.crash) * b.crash};
}

static void summarise(const fl_model *model, uint32_t node) {
    fl_value *value = &model->values[node];
    const fl_operation operation = model->trace->nodes[node].operation;
    fl_chances wrong = fl_real_wrong(&value->real, &value->spread);
    value->garbage = (fl_chances){fl_ramp_at(value->real.harm, value->spread.size),
                                  fl_ramp_at(value->real.crash, value->spread.size)};
    if (value->classes) {
        /* Garbage is as often a small number, such as 0, as a huge one. */
        const uint8_t top = (uint8_t)MAX(value->width - 2, 0);
        const fl_spread any = {.count = 2,
                               .classes = {top, model->trace->nodes[node].type == FL_TYPE_POINTER
                                                    ? top
                                                    : value->spread.classes[0]}};
        wrong = fl_class_wrong(value->classes, &value->spread);
        value->garbage = fl_class_wrong(value->classes, &any);
    }
    value->wrong =
        (fl_chances){wrong.harm * value->spread.differs, wrong.crash * value->spread.differs};
    if (operation == FL_OP_COPY || operation == FL_OP_FILL) {
        value->wrong.harm = value->garbage.harm;
    }
    if (operation == FL_OP_STORE || operation == FL_OP_COPY || operation == FL_OP_FILL) {
        value->garbage = either(value->wrong, (fl_chances){STRAY_HARM, STRAY_CRASH});
    } else if (operation == FL_OP_CALL) {
        value->wrong = either(value->wrong, value->effect);
        value->garbage = either(value->garbage, value->effect);
    }
}

static fl_chances sum_influences(const solver *self, const fl_value *value) {
    const fl_model *model = self->model;
    fl_chances sum = {0};
    fl_chances largest = {0};
    for (uint32_t i = 0; i < value->influence_count; i++) {
        const fl_influence *each =
            &g_array_index(model->influences, fl_influence, value->first_influence + i);
        const fl_chances wrong = model->values[each->node].wrong;
        sum = (fl_chances){sum.harm + each->weight * wrong.harm,
                           sum.crash + each->weight * wrong.crash};
        largest = (fl_chances){MAX(largest.harm, wrong.harm), MAX(largest.crash, wrong.crash)};
    }
    return self->weighs
               ? (fl_chances){fl_any(sum.harm, largest.harm), fl_any(sum.crash, largest.crash)}
               : largest;
}

static bool differ(fl_chances a, fl_chances b) {
    return fabsf(a.harm - b.harm) > SETTLED || fabsf(a.crash - b.crash) > SETTLED;
}

static bool update_branch(const solver *self, fl_value *value) {
    const fl_chances before = value->wrong;
    const fl_chances lost = sum_influences(self, value);
    const float rest = 1 - fminf(value->fixed_share, 1);
    value->wrong = (fl_chances){value->fixed.harm + rest * lost.harm,
                                value->fixed.crash + rest * lost.crash * CONTROL_CRASH};
    return differ(before, value->wrong);
}

static bool update_effect(const fl_model *model, uint32_t call) {
    fl_value *value = &model->values[call];
    const fl_chances before = value->effect;
    value->effect = value->fixed;
    FL_FOR_EACH(callee, model->flow->callees, call) {
        const fl_chances effect = model->values[model->trace->node_count + *callee].effect;
        value->effect = effect.harm > value->effect.harm ? effect : value->effect;
    }
    return differ(before, value->effect);
}

static bool update(solver *self, uint32_t node) {
    const fl_model *model = self->model;
    fl_value *value = &model->values[node];
    const fl_operation operation = model->trace->nodes[node].operation;
    progress *state = &self->nodes[node];
    const uint8_t reached = value->reaches;
    bool is_stale = state->updated == 0;
    FL_FOR_EACH(each, model->uses_of, node) {
        const fl_rule *rule = use_at(model, each)->rule;
        is_stale |= self->nodes[rule->user].changed >= state->updated;
        value->reaches |= self->weighs ? 0 : fl_reach_by(model, rule);
    }
    bool has_changed = value->reaches != reached;
    if (operation == FL_OP_BRANCH || operation == FL_OP_SWITCH) {
        value->reaches = FL_REACHES_BRANCH;
        has_changed = update_branch(self, value);
    } else if ((operation == FL_OP_CALL && update_effect(model, node)) || is_stale) {
        const fl_chances before = value->wrong;
        state->updated = ++self->time;
        has_changed |= value->classes && update_classes(self, node);
        has_changed |= (value->is_real || operation == FL_OP_COPY) && update_real(self, node);
        summarise(model, node);
        has_changed |= differ(before, value->wrong);
    }
    state->changed = has_changed ? ++self->time : state->changed;
    return has_changed;
}

/* What first ran last comes first, which is nearly against the flow of values. */
static GArray *order_segments(const fl_trace *trace) {
    GArray *order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = trace->visit_count; i-- > 0;) {
        const uint32_t segment = trace->visits[i].segment;
        if (trace->segments[segment].visits[0] == i) {
            g_array_append_val(order, segment);
        }
    }
    return order;
}

static void sweep(fl_model *model, bool weighs, unsigned most) {
    const fl_trace *trace = model->trace;
    g_autoptr(GArray) order = order_segments(trace);
    g_autofree progress *nodes = g_new0(progress, trace->node_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        nodes[i].bound = model->values[i].real.harm.gain;
    }
    solver self = {model, weighs, nodes, 0};
    for (bool has_changed = true; has_changed && most > 0; most--) {
        has_changed = false;
        for (guint i = 0; i < order->len; i++) {
            const uint32_t index = g_array_index(order, uint32_t, i);
            const fl_stretch *segment = &trace->segments[index];
            for (uint32_t node = segment->end_node; node-- > segment->first_node;) {
                has_changed |= update(&self, node);
            }
            if (segment->symbol) {
                fl_value *function = &model->values[trace->node_count + index];
                function->effect = sum_influences(&self, function);
            }
        }
    }
}

void fl_solve_bounds(fl_model *model) {
    sweep(model, false, (unsigned)BOUNDING_SWEEPS);
}

void fl_solve(fl_model *model) {
    sweep(model, true, (unsigned)WEIGHING_SWEEPS);
}
