/* Applies one rule to the fate of its user. */
#include "predictor/features/model.h"

#include <math.h>
#include <string.h>

static void shift_half(const float *from, int shift, float *to) {
    const size_t distance = (size_t)MIN(abs(shift), FL_DOWN);
    if (shift >= 0) {
        memcpy(to, from + distance, (FL_DOWN - distance) * sizeof *to);
        memset(to + FL_DOWN - distance, 0, distance * sizeof *to);
        return;
    }
    memcpy(to + distance, from, (FL_DOWN - distance) * sizeof *to);
    for (size_t i = 0; i < distance; i++) {
        to[i] = from[0];
    }
}

static void shift_classes(const float *from, const fl_rule *rule, float *to) {
    shift_half(from + (rule->negates ? FL_DOWN : 0), rule->shift, to);
    shift_half(from + (rule->negates ? 0 : FL_DOWN), rule->shift, to + FL_DOWN);
    if (rule->extends_sign) {
        const float up = to[rule->width - 1];
        to[rule->width - 1] = to[FL_DOWN + rule->width - 1];
        to[FL_DOWN + rule->width - 1] = up;
    }
}

static void fill(float *chances, float chance) {
    for (size_t i = 0; i < FL_CLASSES; i++) {
        chances[i] = chance;
    }
}

static void apply_odds(const fl_odds *restrict odds, float wrong, float garbage, bool of_crashes,
                       float *restrict chances) {
    const float unit = 1.0F / FL_ALWAYS;
    const float at_once = of_crashes ? unit : 0;
    for (size_t i = 0; i < FL_CLASSES; i++) {
        const float crashes = at_once * (float)odds->crashes[i];
        const float later = (float)odds->keeps[i] * chances[i] + (float)odds->swaps[i] * wrong +
                            (float)odds->garbles[i] * garbage;
        chances[i] = crashes + (1 - crashes) * unit * later;
    }
}

/* A narrower reader sees each part of the value as a whole one. */
static void reread(const fl_value *user, unsigned width, fl_class_fates *out) {
    if (!user->classes) {
        fl_real_as_classes(&user->real, user->spread.size, user->width, out);
    } else {
        *out = *user->classes;
    }
    for (unsigned bit = user->width; bit < width; bit++) {
        for (unsigned way = 0; way < FL_CLASSES; way += FL_DOWN) {
            out->sdc[way + bit] = out->sdc[way + bit - user->width];
            out->crash[way + bit] = out->crash[way + bit - user->width];
        }
    }
}

static void convert(const fl_real_fate *real, fl_class_fates *out) {
    for (unsigned bit = 0; bit < FL_DOWN; bit++) {
        out->sdc[bit] = out->sdc[FL_DOWN + bit] = fl_ramp_at(real->sdc, (float)bit);
        out->crash[bit] = out->crash[FL_DOWN + bit] = fl_ramp_at(real->crash, (float)bit);
    }
}

void fl_classes_by(const fl_model *model, const fl_rule *rule, fl_class_fates *out) {
    const fl_value *user = &model->values[rule->user];
    if (rule->kind == FL_RULE_CONVERTS) {
        convert(&user->real, out);
    } else if (rule->kind == FL_RULE_REREADS && user->width > 0) {
        reread(user, rule->width, out);
    } else if (rule->kind == FL_RULE_PASSES && user->classes) {
        shift_classes(user->classes->sdc, rule, out->sdc);
        shift_classes(user->classes->crash, rule, out->crash);
    } else {
        fill(out->sdc, user->wrong.sdc);
        fill(out->crash, user->wrong.crash);
    }
    if (rule->odds) {
        apply_odds(rule->odds, user->wrong.sdc, user->garbage.sdc, false, out->sdc);
        apply_odds(rule->odds, user->wrong.crash, user->garbage.crash, true, out->crash);
    } else if (rule->chance < 1) {
        for (size_t i = 0; i < FL_CLASSES; i++) {
            out->sdc[i] *= rule->chance;
            out->crash[i] *= rule->chance;
        }
    }
}

/* An error below 1 changes an integer part with the chance of its size. */
static fl_ramp ramp_of_integer(const float *chances, unsigned width) {
    float largest = 0;
    float below = 0;
    for (unsigned bit = 0; bit < width; bit++) {
        const float chance = (chances[bit] + chances[FL_DOWN + bit]) / 2;
        below += (float)bit * fmaxf(chance - largest, 0);
        largest = fmaxf(largest, chance);
    }
    return largest > 0 ? (fl_ramp){largest, -below / largest} : (fl_ramp){0};
}

static fl_ramp scale(fl_ramp ramp, const fl_rule *rule) {
    float gain = ramp.gain + rule->gain;
    if (rule->kind == FL_RULE_SQUARES) {
        gain = fmaxf(gain, ramp.gain / 2 - 1); /* each of the two inputs gives half */
    } else if (rule->kind == FL_RULE_ROOTS) {
        gain = fminf(gain, 2 * ramp.gain);
    }
    gain -= rule->behind * fmaxf(gain - rule->margin, 0);
    return (fl_ramp){ramp.chance * rule->chance, gain};
}

fl_real_fate fl_real_by(const fl_model *model, const fl_rule *rule, float size) {
    const fl_value *user = &model->values[rule->user];
    fl_real_fate fate = user->real;
    if (rule->kind == FL_RULE_CONVERTS && user->classes) {
        fate = (fl_real_fate){ramp_of_integer(user->classes->sdc, user->width),
                              ramp_of_integer(user->classes->crash, user->width)};
    } else if (rule->kind == FL_RULE_REREADS && user->classes && user->real.sdc.chance == 0) {
        fl_class_fates classes;
        reread(user, rule->width, &classes);
        fate = fl_classes_as_real(&classes, size, rule->width);
    } else if (rule->kind == FL_RULE_SWAPS || (!user->is_real && rule->kind != FL_RULE_REREADS)) {
        fate = (fl_real_fate){{user->wrong.sdc, 0}, {user->wrong.crash, 0}};
    }
    return (fl_real_fate){scale(fate.sdc, rule), scale(fate.crash, rule)};
}

uint8_t fl_reach_by(const fl_model *model, const fl_rule *rule) {
    const fl_operation operation = model->trace->nodes[rule->user].operation;
    const bool is_address = rule->odds && operation >= FL_OP_LOAD && operation <= FL_OP_FILL;
    return is_address ? FL_REACHES_ADDRESS : model->values[rule->user].reaches;
}
