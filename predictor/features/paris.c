#include "predictor/features/paris.h"

#include "predictor/features/chunks.h"

typedef enum {
    CONTROL,
    FLOATING,
    INTEGER,
    MEMORY,
    CONDITION,
    SHIFT,
    TRUNCATION,
    OVERWRITING,
    DEAD_LOCATIONS,
    REPEATED_ADDITION,
    FOUNDATIONS
} foundation;

static const char *const names[FOUNDATIONS] = {
    "control", "floating",   "integer",     "memory",         "condition",
    "shift",   "truncation", "overwriting", "dead_locations", "repeated_addition",
};

enum {
    LONGEST_ADDITION_CHAIN = 64 /* instructions looked at on the way back to an addition */
};

/* Sums over instructions; [0] without the resilience weights, and [1] with them. */
typedef struct {
    double of[2][FOUNDATIONS];
    double instructions;
    double bits;
} tally;

/* The paper's Table 1. */
static foundation group_of(const fl_node *node) {
    switch (node->operation) {
    case FL_OP_PHI:
    case FL_OP_SELECT:
    case FL_OP_JUMP:
    case FL_OP_BRANCH:
    case FL_OP_CALL:
    case FL_OP_RETURN:
    case FL_OP_UNREACHABLE:
        return CONTROL;
    case FL_OP_COMPARE:
    case FL_OP_SWITCH:
    case FL_OP_AND:
    case FL_OP_OR:
    case FL_OP_XOR:
        return CONDITION;
    case FL_OP_SHIFT_LEFT:
    case FL_OP_SHIFT_RIGHT:
    case FL_OP_ROTATE:
        return SHIFT;
    case FL_OP_RESIZE:
    case FL_OP_REINTERPRET:
        return TRUNCATION;
    default:
        break;
    }
    if (node->operation >= FL_OP_POINTER_CAST && node->operation <= FL_OP_FILL) {
        return MEMORY;
    }
    return node->type >= FL_TYPE_FP16 && node->type <= FL_TYPE_FP64 ? FLOATING : INTEGER;
}

static unsigned bits_that_keep_comparison(const fl_node *node, const fl_values *own, uint64_t value,
                                          uint64_t other, unsigned index) {
    unsigned kept = 0;
    bool truth = false;
    for (unsigned bit = 0; bit <= own->width; bit++) {
        const uint64_t flipped = bit == 0 ? value : value ^ UINT64_C(1) << (bit - 1);
        const bool holds = node->detail & fl_relate(own, node->is_signed, index ? other : flipped,
                                                    index ? flipped : other);
        truth = bit == 0 ? holds : truth;
        kept += bit > 0 && holds == truth;
    }
    return kept;
}

/* The bits of one lane of an input whose flip leaves the result as it is. */
static unsigned tolerant_bits(const fl_node *node, unsigned index, const fl_values *own,
                              uint64_t value, uint64_t other) {
    const unsigned ones = (unsigned)__builtin_popcountll(other & fl_low_bits(own->width));
    switch (node->operation) {
    case FL_OP_AND:
        return own->width - ones;
    case FL_OP_OR:
        return ones;
    case FL_OP_SHIFT_LEFT:
    case FL_OP_SHIFT_RIGHT:
        return index == 0 ? (unsigned)MIN(other, own->width) : 0;
    case FL_OP_RESIZE:
        return fl_is_real(own->type) && own->width > node->width
                   ? 52 - 23
                   : (unsigned)MAX(own->width - node->width, 0);
    case FL_OP_SELECT:
        return index > 0 && (other & 1) != (index == 1) ? own->width : 0;
    case FL_OP_COMPARE:
        return bits_that_keep_comparison(node, own, value, other, index);
    default:
        return 0;
    }
}

static double mean_tolerant_bits(const fl_trace *trace, uint32_t node, unsigned index) {
    const fl_node *instruction = &trace->nodes[node];
    if (group_of(instruction) < CONDITION && instruction->operation != FL_OP_SELECT) {
        return 0;
    }
    const fl_values own = fl_input_values(trace, node, index);
    const fl_values other = fl_input_values(trace, node, index == 0);
    double sum = 0;
    for (unsigned i = 0; i < own.count; i++) {
        sum += tolerant_bits(instruction, index, &own, own.bits[i], other.bits[i]);
    }
    return sum / MAX(own.count, 1);
}

static bool is_addition(const fl_node *node) {
    return node->operation == FL_OP_ADD || node->operation == FL_OP_MULTIPLY_ADD;
}

static void add_once(uint32_t *chain, unsigned *length, uint32_t node) {
    for (unsigned i = 0; i < *length; i++) {
        if (chain[i] == node) {
            return;
        }
    }
    if (*length < LONGEST_ADDITION_CHAIN) {
        chain[(*length)++] = node;
    }
}

/* Whether an addition's result comes back to it, through other additions, phis and memory. */
static bool adds_to_itself(const fl_trace *trace, fl_lists writers, uint32_t addition) {
    uint32_t chain[LONGEST_ADDITION_CHAIN] = {addition};
    for (unsigned at = 0, length = 1; at < length; at++) {
        const fl_node *node = &trace->nodes[chain[at]];
        FL_FOR_EACH(writer, writers, chain[at]) {
            add_once(chain, &length, *writer);
        }
        const bool is_store = node->operation == FL_OP_STORE;
        const bool passes = is_addition(node) || is_store || node->operation == FL_OP_PHI;
        for (unsigned i = node->operation == FL_OP_MULTIPLY_ADD ? 2 : 0;
             passes && i < (is_store ? 1 : node->input_count); i++) {
            const fl_input *input = fl_input_of(trace, chain[at], i);
            if (input->kind == FL_INPUT_NODE && input->source == addition) {
                return true;
            }
            if (input->kind == FL_INPUT_NODE) {
                add_once(chain, &length, input->source);
            }
        }
    }
    return false;
}

static double bits_of(const fl_trace *trace, uint32_t operand) {
    return operand == FL_NONE ? 0 : trace->operands[operand].lanes * trace->operands[operand].width;
}

static void add_instruction(const fl_trace *trace, fl_lists writers, uint32_t index, tally *sums) {
    const fl_node *node = &trace->nodes[index];
    if (node->operation == FL_OP_ARGUMENT ||
        (node->operation == FL_OP_ALLOCATE && node->result == FL_NONE)) {
        return;
    }
    const double result = bits_of(trace, node->result);
    double all = result;
    double tolerant = result;
    for (unsigned i = 0; node->operation != FL_OP_PHI && i < node->input_count; i++) {
        const uint32_t operand = fl_input_of(trace, index, i)->operand;
        if (operand != FL_NONE) {
            all += bits_of(trace, operand);
            tolerant += trace->operands[operand].lanes * mean_tolerant_bits(trace, index, i);
        }
    }
    const double weights[] = {1, all > 0 ? tolerant / all : 0};
    const bool repeats = is_addition(node) && adds_to_itself(trace, writers, index);
    for (size_t i = 0; i < 2; i++) {
        sums->of[i][group_of(node)] += weights[i];
        sums->of[i][REPEATED_ADDITION] += repeats ? weights[i] : 0;
    }
    sums->of[0][OVERWRITING] += result > 0;
    sums->of[1][OVERWRITING] += result;
    sums->instructions++;
    sums->bits += all;
}

static tally *tally_segments(const fl_trace *trace, const fl_memory *memory) {
    g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(fl_pairing));
    for (guint i = 0; i < memory->dependences->len; i++) {
        const fl_dependence *each = &g_array_index(memory->dependences, fl_dependence, i);
        g_array_append_val(pairings, ((fl_pairing){each->reader, each->writer}));
    }
    const fl_lists writers = fl_make_lists(trace, pairings, trace->node_count);
    tally *tallies = g_new0(tally, trace->segment_count + 1);
    for (uint32_t i = 0; i < trace->node_count; i++) {
        if (fl_segment_of(trace, i)->exposed > 0) {
            add_instruction(trace, writers, i, &tallies[trace->segment_of[i]]);
        }
    }
    return tallies;
}

/* The foundation features of the visits from `first` to `end`. */
static tally measure_chunk(const fl_trace *trace, const tally *segments, uint32_t first,
                           uint32_t end, double dead) {
    tally chunk = {0};
    for (uint32_t at = first; at < end; at++) {
        const fl_visit *visit = &trace->visits[at];
        const tally *each = &segments[visit->segment];
        for (size_t i = 0; i < FOUNDATIONS; i++) {
            chunk.of[0][i] += visit->executions * each->of[0][i];
            chunk.of[1][i] += visit->executions * each->of[1][i];
        }
        chunk.instructions += visit->executions * each->instructions;
        chunk.bits += visit->executions * each->bits;
    }
    for (size_t i = 0; i < FOUNDATIONS; i++) {
        chunk.of[0][i] /= MAX(chunk.instructions, 1);
        chunk.of[1][i] /= MAX(i == OVERWRITING ? chunk.bits : chunk.instructions, 1);
    }
    chunk.of[0][DEAD_LOCATIONS] = chunk.of[1][DEAD_LOCATIONS] = dead;
    return chunk;
}

static void add_means(json_t *features, const char *part, const tally *chunks, size_t count) {
    static const char *const families[] = {"unweighted", "paris"};
    for (size_t family = 2; family-- > 0;) {
        for (size_t i = 0; i < FOUNDATIONS; i++) {
            double sum = 0;
            for (size_t chunk = 0; chunk < count; chunk++) {
                sum += chunks[chunk].of[family][i];
            }
            g_autofree char *name = g_strconcat(families[family], ".", part, names[i], NULL);
            json_object_set_new(features, name, json_real(sum / (double)MAX(count, 1)));
        }
    }
}

double fl_comparison_margin(const fl_trace *trace) {
    double kept = 0;
    double all = 0;
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const double count = fl_segment_of(trace, i)->exposed;
        for (unsigned k = 0; count > 0 && trace->nodes[i].operation == FL_OP_COMPARE && k < 2;
             k++) {
            const uint32_t operand = fl_input_of(trace, i, k)->operand;
            if (operand != FL_NONE) {
                const double weight = count * trace->operands[operand].lanes;
                kept += weight * mean_tolerant_bits(trace, i, k) / trace->operands[operand].width;
                all += weight;
            }
        }
    }
    return all > 0 ? kept / all : 1;
}

void fl_add_paris_features(const fl_trace *trace, const fl_flow *flow, const fl_memory *memory,
                           json_t *features) {
    g_autoptr(GArray) starts = fl_find_chunks(trace, flow);
    g_autofree double *dead = fl_dead_location_rates(trace, memory, starts);
    g_autofree tally *segments = tally_segments(trace, memory);
    const size_t count = starts->len - 1;
    g_autofree tally *chunks = g_new0(tally, count + 1);
    for (size_t i = 0; i < count; i++) {
        chunks[i] = measure_chunk(trace, segments, g_array_index(starts, uint32_t, i),
                                  g_array_index(starts, uint32_t, i + 1), dead[i]);
    }
    /* A lone chunk is paired with itself. */
    const size_t pairs = count > 1 ? count - 1 : count;
    add_means(features, "", chunks, count);
    add_means(features, "first.", chunks, pairs);
    add_means(features, "second.", chunks + (count > 1), pairs);
}
