/* One value's fate, from those of its uses. The constants that are shares were fitted to campaigns
 * on the corpus and the development set. */
#include "predictor/features/model.h"

#include <math.h>

/* What is computed many times over often does not count: a search goes on to the same answer, a
 * later pass sorts what an earlier one missed. Each is the share of errors that outlives one such
 * step, where the step is on a cycle or runs more than a few hundred times. */
static const float OFTEN = 200;
static const float LOOP_KEEPS = 0.55F;
static const float DECISION_KEEPS = 0.4F;
static const float REAL_DECISION_KEEPS = 0.7F;
static const float CHOICE_KEEPS = 0.8F;
static const float MEMORY_KEEPS = 0.8F;

/* Another of an instruction's own values is one that the program can cope with, so it crashes less
 * often than an error of its size; and so does what a wrong branch leaves behind. */
static const float WRONG_CRASH = 0.25F;
static const float CONTROL_CRASH = 0.5F;

/* What a stray store does to whatever it hits, of which much is dead or unused. */
static const float STRAY_SDC = 0.3F;
static const float STRAY_CRASH = 0.05F;

/* Slopes are taken without their signs, so round a cycle they seem to multiply an error that a
 * stable algorithm does not. So the state of a cycle may gain this often with no new way to the
 * output, and is at most this many bits more sensitive, for its size, than what leaves the cycle.
 */
static const float MOST_RISES = 1;
static const float HEADROOM = 3;
/* The ceiling is never below this, since what leaves a cycle may be near 0 by chance. */
static const float LOWEST_CEILING = 14;

/* A residual that has shrunk is as much more sensitive to the state that it is the residual of. */
static const float CANCELLATION = 1;

/* Counts are estimates, and readers share the work. So a crash that takes an unlikely use is capped
 * only at this many times its chance, and a cycle at this many times what gets out of it. */
static const float CRASH_REACH = 2;
static const float DOUBT = 5;
static const float SETTLED = 0.01F;

static bool stays_on_cycle(const fl_model *model, const fl_use *use) {
    const uint32_t cycle = model->values[use->source].cycle;
    return cycle != FL_NONE && cycle == model->values[use->rule->user].cycle;
}

static float reach_of(const fl_use *use, fl_pass pass) {
    return pass == FL_WEIGHING ? use->reach : use->eventual;
}

static float share_kept(const fl_model *model, const fl_use *use, fl_pass pass) {
    /* A flag that is carried round, such as a verification's, sticks. */
    const fl_value *source = &model->values[use->source];
    if (pass != FL_WEIGHING || !stays_on_cycle(model, use) || source->is_mixed ||
        source->width == 1) {
        return 1;
    }
    return use->rule->is_choice                 ? CHOICE_KEEPS
           : use->rule->kind == FL_RULE_REREADS ? MEMORY_KEEPS
                                                : 1;
}

/* The uses of a value meet the same error, so together they do no more than the worst can alone. */
static void gather(const float *restrict chances, float reach, float most, float *restrict sums,
                   float *restrict largest) {
    for (size_t i = 0; i < FL_CLASSES; i++) {
        sums[i] += reach * chances[i];
        largest[i] = MAX(most * chances[i], largest[i]);
    }
}

/* Returns whether the chances moved. */
static bool settle(const float *restrict sums, const float *restrict largest, unsigned width,
                   float *restrict chances) {
    int has_moved = 0;
    for (int i = 0; i < FL_CLASSES; i++) {
        const float any = MIN(sums[i], largest[i]);
        const float chance = (i & (FL_DOWN - 1)) < (int)width ? any : 0;
        has_moved |= fabsf(chance - chances[i]) > SETTLED;
        chances[i] = chance;
    }
    return has_moved;
}

static bool update_classes(const fl_model *model, uint32_t node, fl_pass pass) {
    fl_value *value = &model->values[node];
    fl_class_fates sums = {0};
    fl_class_fates largest = {0};
    for (size_t i = 0; value->fixed_share > 0 && i < FL_CLASSES; i++) {
        sums.sdc[i] = largest.sdc[i] = value->fixed.sdc;
        sums.crash[i] = largest.crash[i] = value->fixed.crash;
    }
    FL_FOR_EACH(each, model->uses_of, node) {
        const fl_use *use = &g_array_index(model->uses, fl_use, *each);
        fl_class_fates fates;
        fl_classes_by(model, use->rule, &fates);
        gather(fates.sdc, reach_of(use, pass) * share_kept(model, use, pass), use->met, sums.sdc,
               largest.sdc);
        gather(fates.crash, use->reach, MIN(use->met, CRASH_REACH * use->reach), sums.crash,
               largest.crash);
        const fl_class_fates *chosen = model->values[use->rule->user].classes;
        if (use->rule->is_choice && chosen) {
            gather(chosen->sdc, 0, use->met, sums.sdc, largest.sdc);
            gather(chosen->crash, 0, use->met, sums.crash, largest.crash);
        }
    }
    const bool has_moved = settle(sums.crash, largest.crash, value->width, value->classes->crash);
    return settle(sums.sdc, largest.sdc, value->width, value->classes->sdc) || has_moved;
}

static bool has_moved(fl_ramp before, fl_ramp after) {
    return fabsf(after.chance - before.chance) > SETTLED ||
           after.chance * fabsf(after.gain - before.gain) > 10 * SETTLED;
}

static float restrain_gain(const fl_model *model, fl_value *value, fl_ramp before, fl_ramp after,
                           fl_pass pass) {
    if (value->cycle != FL_NONE && value->spread.size != 0 &&
        model->values[value->cycle].has_ceiling) {
        after.gain = fminf(after.gain,
                           fmaxf(model->values[value->cycle].ceiling + HEADROOM, LOWEST_CEILING) -
                               value->spread.size);
    }
    if (pass == FL_WEIGHING) {
        return fminf(after.gain, value->bound);
    }
    if (after.chance > 1.5F * before.chance + SETTLED) {
        value->rises = 0;
    } else if (after.gain > before.gain && value->rises++ >= MOST_RISES) {
        after.gain = before.gain;
    }
    value->bound = after.gain;
    return after.gain;
}

/* For an error that leaves the value's cycle by a use that it meets with this chance. */
static fl_ramp leave_cycle(const fl_model *model, const fl_value *value, fl_ramp ramp,
                           float reach) {
    fl_value *cycle = &model->values[value->cycle];
    /* One as large as the value still counts, since those that come late have no time to decay. */
    ramp.gain = fmaxf(ramp.gain - value->decay, fminf(ramp.gain, -value->spread.size));
    if (value->spread.size != 0 && ramp.chance * reach > 0.3F) {
        const float relative = ramp.gain + value->spread.size + CANCELLATION * value->convergence;
        cycle->ceiling = cycle->has_ceiling ? fmaxf(cycle->ceiling, relative) : relative;
        cycle->has_ceiling = true;
    }
    return ramp;
}

static bool update_real(const fl_model *model, uint32_t node, fl_pass pass) {
    fl_value *value = &model->values[node];
    fl_ramps sdc = {0};
    fl_ramps crash = {0};
    fl_ramps_add(&sdc, (fl_ramp){value->fixed_share * value->fixed.sdc, value->fixed_gain}, 1);
    FL_FOR_EACH(each, model->uses_of, node) {
        const fl_use *use = &g_array_index(model->uses, fl_use, *each);
        const fl_value *user = &model->values[use->rule->user];
        if (!value->is_real && user->real.sdc.chance == 0) {
            continue;
        }
        fl_real_fate fate = fl_real_by(model, use->rule, value->spread.size);
        fate.sdc.gain += use->repeats;
        if (value->cycle != FL_NONE && !stays_on_cycle(model, use)) {
            fate.sdc = leave_cycle(model, value, fate.sdc, reach_of(use, pass));
        }
        fl_ramps_add(&sdc, (fl_ramp){fate.sdc.chance * use->met, fate.sdc.gain},
                     reach_of(use, pass) / use->met);
        const float most = MIN(CRASH_REACH * use->reach, 1);
        fl_ramps_add(&crash, (fl_ramp){fate.crash.chance * most, fate.crash.gain},
                     use->reach / most);
        if (use->rule->is_choice) {
            fl_ramps_add(&sdc, user->real.sdc, 0);
        }
    }
    const fl_real_fate before = value->real;
    fl_real_fate now = {fl_ramps_join(&sdc, pass == FL_WEIGHING), fl_ramps_join(&crash, false)};
    const fl_operation operation = model->trace->nodes[node].operation;
    if (operation == FL_OP_STORE || operation == FL_OP_PHI) {
        now.sdc.gain = restrain_gain(model, value, before.sdc, now.sdc, pass);
    }
    if (value->is_real && value->spread.size != 0) {
        /* An error below the last place is rounded away. */
        const float finest = (float)fl_mantissa_bits(value->width) - value->spread.size + 1;
        now.sdc.gain = fminf(now.sdc.gain, finest);
        now.crash.gain = fminf(now.crash.gain, finest);
    }
    now.crash.gain = now.sdc.chance > 0 ? fminf(now.crash.gain, now.sdc.gain) : now.crash.gain;
    value->real = now;
    return has_moved(before.sdc, now.sdc) || has_moved(before.crash, now.crash);
}

static fl_chances either(fl_chances a, fl_chances b) {
    return (fl_chances){a.sdc + (1 - a.sdc) * b.sdc, a.crash + (1 - a.crash) * b.crash};
}

static void summarise(const fl_node *node, fl_value *value) {
    fl_chances wrong = fl_real_wrong(&value->real, &value->spread);
    value->garbage = (fl_chances){fl_ramp_at(value->real.sdc, value->spread.size),
                                  fl_ramp_at(value->real.crash, value->spread.size)};
    if (value->classes) {
        /* Garbage is as often a small number, such as 0, as a huge one. */
        const uint8_t top = (uint8_t)MAX(value->width - 2, 0);
        const uint8_t small = node->type == FL_TYPE_POINTER ? top : value->spread.classes[0];
        wrong = fl_class_wrong(value->classes, &value->spread);
        value->garbage =
            fl_class_wrong(value->classes, &(fl_spread){.count = 2, .classes = {top, small}});
    }
    wrong.crash *= value->width > 1 ? WRONG_CRASH : 1;
    value->wrong =
        (fl_chances){wrong.sdc * value->spread.differs, wrong.crash * value->spread.differs};
    const bool moves_block = node->operation == FL_OP_COPY || node->operation == FL_OP_FILL;
    if (moves_block) {
        value->wrong.sdc = value->garbage.sdc;
    }
    if (moves_block || node->operation == FL_OP_STORE) {
        value->garbage =
            either(value->wrong, (fl_chances){STRAY_SDC * value->garbage.sdc, STRAY_CRASH});
    } else if (node->operation == FL_OP_CALL) {
        value->wrong = either(value->wrong, value->effect);
        value->garbage = either(value->garbage, value->effect);
    }
}

/* Of the wrong results, only a share counts: one for reals, and one for the rest. */
static fl_chances sum_influences(const fl_model *model, const fl_value *value, float kept,
                                 float real_kept) {
    fl_chances sum = {0};
    fl_chances largest = {0};
    for (uint32_t i = 0; i < value->influence_count; i++) {
        const fl_influence *each =
            &g_array_index(model->influences, fl_influence, value->first_influence + i);
        fl_chances wrong = model->values[each->node].wrong;
        wrong.sdc *= model->values[each->node].is_real ? real_kept : kept;
        sum.sdc += each->weight * wrong.sdc;
        sum.crash += each->weight * wrong.crash;
        largest = (fl_chances){MAX(largest.sdc, wrong.sdc), MAX(largest.crash, wrong.crash)};
    }
    return (fl_chances){MIN(sum.sdc, largest.sdc), MIN(sum.crash, largest.crash)};
}

static void update_branch(const fl_model *model, uint32_t node, fl_pass pass) {
    fl_value *value = &model->values[node];
    const bool is_often = pass == FL_WEIGHING && fl_segment_of(model->trace, node)->count > OFTEN;
    const float kept = !is_often ? 1 : value->is_induction ? LOOP_KEEPS : DECISION_KEEPS;
    const fl_chances lost = sum_influences(
        model, value, kept, !is_often || value->is_induction ? 1 : REAL_DECISION_KEEPS);
    const float rest = 1 - fminf(value->fixed_share, 1);
    value->wrong = (fl_chances){value->fixed.sdc + rest * lost.sdc,
                                value->fixed.crash + rest * lost.crash * CONTROL_CRASH};
    value->reaches = FL_REACHES_BRANCH;
}

/* In eight sums, which the compiler can keep in one vector. */
static float mean_harm(const fl_value *value) {
    float sums[8] = {0};
    for (size_t i = 0; value->classes && i < FL_CLASSES; i += 8) {
        for (size_t k = 0; k < 8; k++) {
            sums[k] += value->classes->sdc[i + k];
        }
    }
    const float sum = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
    return MAX(value->real.sdc.chance, sum / (float)MAX(2 * value->width, 1));
}

static void keep_to_allowance(const fl_model *model, fl_value *value) {
    const fl_value *cycle = &model->values[value->cycle];
    const float allowance =
        cycle->bounding_exit > 0 ? MIN(DOUBT * cycle->weighed_exit / cycle->bounding_exit, 1) : 1;
    const float most = allowance * value->bounding_harm;
    const float harm = mean_harm(value);
    if (harm > most) {
        value->real.sdc.chance *= most / harm;
        for (size_t i = 0; value->classes && i < FL_CLASSES; i++) {
            value->classes->sdc[i] *= most / harm;
        }
    }
}

/* True if its fate moved. */
static bool update_instruction(const fl_model *model, uint32_t node, fl_pass pass) {
    fl_value *value = &model->values[node];
    const uint8_t reached = value->reaches;
    if (pass == FL_BOUNDING) {
        FL_FOR_EACH(each, model->uses_of, node) {
            value->reaches |= fl_reach_by(model, g_array_index(model->uses, fl_use, *each).rule);
        }
    }
    value->effect = value->fixed;
    FL_FOR_EACH(callee, model->flow->callees, node) {
        const fl_chances effect = model->values[model->trace->node_count + *callee].effect;
        value->effect = effect.sdc > value->effect.sdc ? effect : value->effect;
    }
    bool has_changed = value->classes && update_classes(model, node, pass);
    if (value->is_real || model->trace->nodes[node].operation == FL_OP_COPY) {
        has_changed |= update_real(model, node, pass);
    }
    if (pass == FL_WEIGHING && value->cycle != FL_NONE) {
        keep_to_allowance(model, value);
    }
    summarise(&model->trace->nodes[node], value);
    return has_changed || value->reaches != reached;
}

bool fl_update_value(const fl_model *model, uint32_t index, fl_pass pass) {
    fl_value *value = &model->values[index];
    const fl_chances before = value->wrong;
    bool has_changed = false;
    if (index >= model->trace->node_count) {
        value->effect = sum_influences(model, value, 1, 1);
        value->wrong.sdc = value->effect.sdc;
    } else if (model->trace->nodes[index].operation == FL_OP_BRANCH ||
               model->trace->nodes[index].operation == FL_OP_SWITCH) {
        update_branch(model, index, pass);
    } else {
        has_changed = update_instruction(model, index, pass);
    }
    value->harm = MAX(mean_harm(value), value->wrong.sdc);
    value->bounding_harm = pass == FL_BOUNDING ? value->harm : value->bounding_harm;
    return has_changed || fabsf(before.sdc - value->wrong.sdc) > SETTLED ||
           fabsf(before.crash - value->wrong.crash) > SETTLED;
}
