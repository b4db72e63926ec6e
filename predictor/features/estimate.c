#include "predictor/features/estimate.h"

#include <math.h>

/* About this many operands are looked at: a light one stands for those passed over before it. */
enum {
    MOST_OPERANDS = 3000
};

typedef struct {
    uint32_t node;
    uint32_t operand;
    double weight; /* its dynamic lanes */
    fl_chances chances;
    float tolerated_mantissa;
    uint8_t reaches;
} operand_estimate;

typedef struct {
    const fl_model *model;
    GArray *estimates;
    double step; /* of weight */
    double passed;
} survey;

static void add_operand(survey *self, uint32_t node, uint32_t operand, const fl_rule *rule) {
    const fl_model *model = self->model;
    const fl_trace *trace = model->trace;
    double weight =
        trace->operands[operand].lanes * trace->segments[trace->operand_segments[operand]].exposed;
    if (weight < self->step) {
        self->passed += weight;
        if (self->passed < self->step) {
            return;
        }
        self->passed -= self->step;
        weight = self->step;
    }
    const fl_values values = fl_operand_values(trace, operand);
    const fl_value *value = &model->values[rule ? rule->user : node];
    operand_estimate estimate = {node, operand, weight,
                                 .reaches = rule ? fl_reach_by(model, rule) : value->reaches};
    if (fl_is_real(values.type)) {
        const fl_real_fate fate =
            rule ? fl_real_by(model, rule, fl_spread_among(&values).size) : value->real;
        estimate.chances = fl_flip_reals(&fate, &values);
        estimate.tolerated_mantissa = fl_tolerated_mantissa(fate.sdc, &values);
    } else if (rule || value->classes) {
        fl_class_fates fates;
        if (rule) {
            fl_classes_by(model, rule, &fates);
        }
        estimate.chances = fl_flip_integers(rule ? &fates : value->classes, &values);
    }

    g_array_append_val(self->estimates, estimate);
}

/* A new array. Operands that together are a negligible part of the run are left out. */
static GArray *estimate_operands(const fl_model *model) {
    const fl_trace *trace = model->trace;
    survey self = {model, g_array_new(false, false, sizeof(operand_estimate)), 0, 0};
    uint32_t executed = 0;
    for (uint32_t i = 0; i < trace->segment_count; i++) {
        self.step += trace->segments[i].exposed * trace->segments[i].operand_count / MOST_OPERANDS;
        executed += fl_is_weighty(model, i) ? trace->segments[i].operand_count : 0;
    }
    self.step = executed > MOST_OPERANDS ? self.step : 0;
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_node *node = &trace->nodes[i];
        if (!fl_is_weighty(model, trace->segment_of[i]) || node->operation == FL_OP_PHI) {
            continue;
        }
        if (node->result != FL_NONE) {
            add_operand(&self, i, node->result, NULL);
        }
        for (uint32_t k = node->first_input; k < node->first_input + node->input_count; k++) {
            if (trace->inputs[k].operand != FL_NONE && model->rules[k].width > 0) {
                add_operand(&self, i, trace->inputs[k].operand, &model->rules[k]);
            }
        }
    }
    return self.estimates;
}

typedef enum {
    POINTER,
    INTEGER,
    REAL,
    CONDITION,
    KINDS
} kind;

/* Sums of weights. */
typedef struct {
    double all;
    double of_kind[KINDS];
    double sdc[KINDS];
    double interruption[KINDS];
    double reaching[3];
    double tolerated_mantissa;
    double selected;
} totals;

static kind kind_of(const fl_code_operand *operand) {
    return operand->type == FL_TYPE_POINTER ? POINTER
           : fl_is_real(operand->type)      ? REAL
           : operand->width == 1            ? CONDITION
                                            : INTEGER;
}

static totals add_up(const fl_model *model) {
    const fl_trace *trace = model->trace;
    g_autoptr(GArray) estimates = estimate_operands(model);
    totals sums = {0};
    for (guint i = 0; i < estimates->len; i++) {
        const operand_estimate *each = &g_array_index(estimates, operand_estimate, i);
        const fl_operation operation = trace->nodes[each->node].operation;
        const kind is = kind_of(&trace->operands[each->operand]);
        sums.all += each->weight;
        sums.of_kind[is] += each->weight;
        sums.sdc[is] += each->weight * each->chances.sdc;
        sums.interruption[is] += each->weight * each->chances.crash;
        sums.tolerated_mantissa += each->weight * each->tolerated_mantissa;
        for (size_t k = 0; k < G_N_ELEMENTS(sums.reaching); k++) {
            sums.reaching[k] += each->reaches >> k & 1 ? each->weight : 0;
        }
        if (operation == FL_OP_MINIMUM || operation == FL_OP_MAXIMUM || operation == FL_OP_SELECT) {
            sums.selected += each->weight;
        }
    }
    return sums;
}

static double sum_of(const double *parts) {
    return parts[POINTER] + parts[INTEGER] + parts[REAL] + parts[CONDITION];
}

static void set_share(json_t *features, const char *family, const char *name, double part,
                      double whole) {
    g_autofree char *key = g_strconcat(family, ".", name, NULL);
    json_object_set_new(features, key, json_real(whole > 0 ? CLAMP(part / whole, 0, 1) : 0));
}

void fl_add_model_features(fl_model *model, json_t *features) {
    static const char *const kinds[KINDS] = {"pointer", "integer", "real", "condition"};
    static const char *const places[] = {"address", "branch", "output"};
    fl_solve(model, FL_BOUNDING);
    const totals bounds = add_up(model);
    fl_solve(model, FL_WEIGHING);
    const totals sums = add_up(model);
    const double harm = sum_of(sums.sdc) + sum_of(sums.interruption);
    set_share(features, "estimate", "success", sums.all - harm, sums.all);
    set_share(features, "estimate", "sdc", sum_of(sums.sdc), sums.all);
    set_share(features, "estimate", "interruption", sum_of(sums.interruption), sums.all);
    set_share(features, "bound", "sdc", sum_of(bounds.sdc), bounds.all);
    set_share(features, "bound", "interruption", sum_of(bounds.interruption), bounds.all);
    for (size_t i = 0; i < KINDS; i++) {
        set_share(features, "share", kinds[i], sums.of_kind[i], sums.all);
        set_share(features, "sdc", kinds[i], sums.sdc[i], sums.all);
        set_share(features, "interruption", kinds[i], sums.interruption[i], sums.all);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        set_share(features, "reach", places[i], sums.reaching[i], sums.all);
    }
    set_share(features, "share", "selection", sums.selected, sums.all);
    set_share(features, "mantissa", "tolerated", sums.tolerated_mantissa, sums.all);
    set_share(features, "judged", "by_verdict", !model->judging->compares_output, 1);
}
