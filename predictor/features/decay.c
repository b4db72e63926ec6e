/* How much an iteration over real numbers shrinks an error before that leaves it. */
#include "predictor/features/model.h"

#include <math.h>

/* The start of a run, as a share of it; the bits by which values differ for other reasons than
 * convergence; the most that is believed; and the fewest passes that can converge. */
static const float EARLY = 0.03F;
static const float NOISE = 6;
static const float MOST_SHRINKING = 40;
static const float FEW = 8;

/* Fitted: the bits that an error loses for each by which the corrections shrink; and for each
 * doubling of the passes over an array, which spread it thin. */
static const float CONVERGENCE = 0.4F;
static const float DISSIPATION = 0.5F;

/* Averaging on a grid is diffusion. The peak of an error falls as the passes to the power of half
 * the dimensions, and all of it loses a few bits each time it has crossed the grid, which takes as
 * many passes as the square of the grid's side. */
static const float DILUTION = 0.5F;
static const float CROSSING = 4;

enum {
    MOST_TERMS = 64, /* loads that a stored value is followed back to */
    MOST_STEPS = 256,
    LOOP_TERMS = 8, /* that each in a loop is taken for */
};

/* The slopes of a stored value along the loads on its cycle, at one pick. */
typedef struct {
    uint32_t loads[MOST_TERMS];
    double slopes[MOST_TERMS];
    unsigned count;
    unsigned steps;
    bool repeats; /* some terms are added up in a loop */
} gradient;

static double usual_input(const fl_trace *trace, uint32_t node, unsigned index) {
    const fl_values values = fl_input_values(trace, node, index);
    return values.count > 0 ? fl_number(&values, values.count / 2) : 1;
}

static double slope_along(const fl_trace *trace, uint32_t node, unsigned index) {
    switch (trace->nodes[node].operation) {
    case FL_OP_SUBTRACT:
        return index == 0 ? 1 : -1;
    case FL_OP_NEGATE:
        return -1;
    case FL_OP_MULTIPLY:
    case FL_OP_MULTIPLY_ADD:
        return index < 2 ? usual_input(trace, node, 1 - index) : 1;
    case FL_OP_DIVIDE:
        return index == 0 ? 1 / usual_input(trace, node, 1) : 0;
    case FL_OP_ADD:
    case FL_OP_PHI:
    case FL_OP_MOVE:
    case FL_OP_RESIZE:
    case FL_OP_REDUCE:
    case FL_OP_STORE:
        return 1;
    default:
        return NAN;
    }
}

static void follow(const fl_model *model, uint32_t node, double slope, gradient *found) {
    const fl_trace *trace = model->trace;
    if (trace->nodes[node].operation == FL_OP_LOAD) {
        unsigned at = 0;
        while (at < found->count && found->loads[at] != node) {
            at++;
        }
        if (at < MOST_TERMS) {
            found->loads[at] = node;
            found->slopes[at] += slope;
            found->count = MAX(found->count, at + 1);
        }
        return;
    }
    for (unsigned i = 0; i < trace->nodes[node].input_count && found->steps < MOST_STEPS; i++) {
        const fl_input *input = fl_input_of(trace, node, i);
        if (input->kind != FL_INPUT_NODE || !model->values[input->source].is_real ||
            model->values[input->source].cycle != model->values[node].cycle) {
            continue;
        }
        /* An input that comes later in the code is the last turn's. */
        if (trace->nodes[node].operation == FL_OP_PHI && input->source >= node &&
            trace->segment_of[input->source] == trace->segment_of[node]) {
            found->repeats = true;
            continue;
        }
        found->steps++;
        follow(model, input->source, slope * slope_along(trace, node, i), found);
    }
}

/* Positive for a store of a weighted mean; negative for one of a difference, or of an update that
 * keeps all of the old value; 0 for a copy, and for what is too long to follow. Its size is the
 * number of terms. */
static double judge_store(const fl_model *model, uint32_t store) {
    gradient found = {0};
    follow(model, store, 1, &found);
    unsigned positive = 0;
    unsigned negative = 0;
    unsigned whole = 0;
    double sum = 0;
    for (unsigned i = 0; i < found.count; i++) {
        positive += found.slopes[i] > 0;
        negative += found.slopes[i] < 0;
        whole += found.slopes[i] == 1;
        sum += fabs(found.slopes[i]);
    }
    const unsigned terms = (positive + negative) * (found.repeats ? LOOP_TERMS : 1);
    const bool averages = (positive == 0 || negative == 0) && whole != 1 &&
                          (found.repeats ? isfinite(sum) : sum > 0.3 && sum < 1.5);
    return terms < 2 || found.steps == MOST_STEPS ? 0 : averages ? (double)terms : -(double)terms;
}

/* What a cycle does to its arrays of reals. */
typedef struct {
    float work;      /* terms of all its stores */
    float averaging; /* those of weighted means */
    float means;     /* the number of those */
    float passes;    /* over the array that has the most, in one life */
    float span;      /* of that array */
} iteration;

static iteration *describe_iterations(const fl_model *model, const fl_memory *memory,
                                      const float *lives) {
    const fl_trace *trace = model->trace;
    iteration *all = g_new0(iteration, trace->node_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_value *value = &model->values[i];
        if (trace->nodes[i].operation == FL_OP_STORE && value->is_real && value->cycle != FL_NONE &&
            fl_is_weighty(model, trace->segment_of[i])) {
            const float count = (float)fl_segment_of(trace, i)->count;
            const float terms = (float)judge_store(model, i);
            all[value->cycle].work += count * fabsf(terms);
            all[value->cycle].averaging += count * MAX(terms, 0);
            all[value->cycle].means += terms > 0 ? count : 0;
        }
    }
    for (guint i = 0; i < memory->dependences->len; i++) {
        const fl_dependence *each = &g_array_index(memory->dependences, fl_dependence, i);
        const uint32_t cycle = model->values[each->writer].cycle;
        if (cycle != FL_NONE && cycle == model->values[each->reader].cycle &&
            model->values[each->writer].is_real && each->coverage > 0.4F &&
            each->write_passes / lives[cycle] > MAX(all[cycle].passes, 1)) {
            all[cycle].passes = MIN(each->write_passes / lives[cycle], 1 << 12);
            all[cycle].span = each->span;
        }
    }
    return all;
}

static float bits_lost_in_passes(const iteration *cycle) {
    const float doublings = log2f(MAX(cycle->passes, 1));
    if (cycle->means == 0) {
        return DISSIPATION * doublings;
    }
    /* A point has two neighbours for each dimension. */
    const float dimensions = CLAMP(floorf(cycle->averaging / cycle->means / 2 + 0.25F), 1, 4);
    const float crossings = cycle->passes / powf(MAX(cycle->span, 1), 2 / dimensions);
    const float diffused =
        DILUTION * dimensions * doublings + fminf(CROSSING * crossings, MOST_SHRINKING);
    const float share = cycle->averaging / cycle->work;
    return share * diffused + (1 - share) * DISSIPATION * doublings;
}

/* By how many bits the smallest of an addition's terms and its result lies below the largest term.
 * NAN if one is 0. */
static float measure_gap(const fl_trace *trace, uint32_t index, const fl_visit *visit) {
    const fl_node *node = &trace->nodes[index];
    fl_values terms = {.type = node->type, .width = node->width};
    for (unsigned i = 0; i < node->input_count; i++) {
        fl_input_at(trace, fl_input_of(trace, index, i), visit, &terms.bits[i]);
    }
    const bool is_fused = node->operation == FL_OP_MULTIPLY_ADD;
    const double a = fl_number(&terms, 0) * (is_fused ? fl_number(&terms, 1) : 1);
    const double b =
        fl_number(&terms, is_fused ? 2 : 1) * (node->operation == FL_OP_SUBTRACT ? -1 : 1);
    const double gap = fmax(fabs(a), fabs(b)) / fmin(fmin(fabs(a), fabs(b)), fabs(a + b));
    return isfinite(gap) ? fminf((float)log2(gap), (float)fl_mantissa_bits(node->width)) : NAN;
}

static float mean_gap(const fl_trace *trace, uint32_t node, const uint32_t *visits,
                      uint32_t count) {
    float sum = 0;
    unsigned used = 0;
    const unsigned wanted = MIN(count, FL_PICKS);
    for (unsigned i = 0; i < wanted; i++) {
        const float gap = measure_gap(trace, node, &trace->visits[visits[i * count / wanted]]);
        sum += isnan(gap) ? 0 : gap;
        used += isnan(gap) ? 0 : 1;
    }
    return 2 * used >= wanted && used > 1 ? sum / (float)used : NAN;
}

/* As an iteration converges, its corrections shrink beside its state, and its differences beside
 * their terms. This gives the mean over the run, in bits. */
static float measure_shrinking(const fl_trace *trace, uint32_t node) {
    const fl_stretch *segment = fl_segment_of(trace, node);
    uint32_t early = 0;
    for (double passed = 0; early < segment->visit_count && passed < EARLY * segment->count;
         early++) {
        passed += trace->visits[segment->visits[early]].executions;
    }
    return mean_gap(trace, node, segment->picks, segment->pick_count) -
           mean_gap(trace, node, segment->visits, early);
}

/* A cycle that only adds to its state keeps every error. */
static bool *find_scaling_cycles(const fl_model *model) {
    bool *scales = g_new0(bool, model->trace->node_count + 1);
    for (guint i = 0; i < model->uses->len; i++) {
        const fl_use *use = &g_array_index(model->uses, fl_use, i);
        const uint32_t cycle = model->values[use->source].cycle;
        if (cycle != FL_NONE && cycle == model->values[use->rule->user].cycle) {
            scales[cycle] |= use->rule->is_real && use->rule->gain != 0;
        }
    }
    return scales;
}

void fl_measure_decay(const fl_model *model, const fl_memory *memory, const float *lives) {
    const fl_trace *trace = model->trace;
    g_autofree iteration *iterations = describe_iterations(model, memory, lives);
    g_autofree bool *scales = find_scaling_cycles(model);
    g_autofree float *shrinking = g_new0(float, trace->node_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const fl_operation operation = trace->nodes[i].operation;
        if (!model->values[i].is_real || fl_segment_of(trace, i)->count * EARLY < 3 ||
            (operation != FL_OP_SUBTRACT && operation != FL_OP_ADD &&
             operation != FL_OP_MULTIPLY_ADD)) {
            continue;
        }
        const fl_input *input = fl_input_of(trace, i, 0);
        const bool is_beside = model->values[i].cycle == FL_NONE && input->kind == FL_INPUT_NODE;
        const uint32_t cycle = model->values[is_beside ? input->source : i].cycle;
        if (cycle != FL_NONE && scales[cycle] &&
            (iterations[cycle].passes == 0 || iterations[cycle].passes >= FEW)) {
            shrinking[cycle] = fmaxf(shrinking[cycle], measure_shrinking(trace, i) - NOISE);
        }
    }
    for (uint32_t i = 0; i < trace->node_count; i++) {
        fl_value *value = &model->values[i];
        if (value->cycle != FL_NONE && scales[value->cycle]) {
            value->convergence = CONVERGENCE * fminf(shrinking[value->cycle], MOST_SHRINKING);
            value->decay = value->convergence + bits_lost_in_passes(&iterations[value->cycle]);
        }
    }
}
