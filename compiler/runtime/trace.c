/* The traced run: it samples executions of the main thread's segments through their slow copies.
 *
 * A segment's weight is its chance of being hit, in units of 1 / CERTAIN, and the countdown is
 * refilled by CERTAIN on average. So the fast copies run as they do in any other run.
 *
 * Its gate does not save the vector registers. So this file is built to leave them alone, and calls
 * nothing of the C library's there but `syscall`. */
#include "compiler/runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACE_AT (UINT64_C(2) << 30)
#define CERTAIN (INT64_C(1) << 32)
#define TRIPWIRE (4 * CERTAIN) /* more than the countdown ever holds */
#define NEVER (INT64_C(1) << 62)

enum {
    BUFFER_WORDS = 1 << 13,
    MOST_OPERANDS = 1 << 20, /* of one segment */
    MOST_SEGMENTS = 1 << 24,
    MAP_SIZE = 1 << 16,

    /* A run with no more operands than this is recorded whole. */
    OPENING = 1 << 13,

    /* Each time the run grows e-fold, this many executions are counted in proportion to their
     * operands; and each time a segment's own count does, this many of its own. */
    RUN_HITS = 2000,
    SEGMENT_HITS = 32,

    /* Once a segment has this many samples, only some of its hits make one: one in so many, and
     * fewer for each so many operands. */
    FIRST_SAMPLES = 4,
    HITS_PER_SAMPLE = 4,
    OPERANDS_PER_HIT = 12,
};

typedef struct {
    uint64_t executions;
    uint32_t hits; /* since its last sample */
    uint32_t samples;
} tally;

typedef struct {
    uint64_t operands; /* executed so far, as the samples tell */
    uint64_t next_map; /* the operands at which the memory map is next read */
    uint64_t random;
    size_t used;
    char map[MAP_SIZE];
    uint64_t buffer[BUFFER_WORDS + MOST_OPERANDS];
    tally tallies[MOST_SEGMENTS];
    uint64_t unsampled[MOST_SEGMENTS]; /* executions since each segment's last sample */
} trace;

static trace *const state = (trace *)(FL_RUNTIME_START + TRACE_AT);

void fl_trace_begin(void) {
    if (!fl_runtime_map(TRACE_AT, sizeof(trace), MAP_PRIVATE)) {
        fl_give_up("cannot map the trace's memory");
    }
}

void fl_trace_module(fl_module *module) {
    const fl_module_header *header = &module->header;
    module->gate = fl_trace_gate_entry;
    module->hook = fl_trace_hook_entry;
    module->first_segment = fl_state->segment_count;
    fl_state->segment_count += header->segment_count;
    for (uint32_t i = 0; i < header->segment_count; i++) {
        if (module->segments[i].operand_count > MOST_OPERANDS - 2 ||
            fl_state->segment_count > MOST_SEGMENTS) {
            errno = EFBIG;
            fl_give_up("it has too much code to trace");
        }
        module->weights[i] = TRIPWIRE;
    }
    fl_survey(FL_SURVEY_SEGMENTS, module->segments, header->segment_count * sizeof(fl_segment));
    fl_survey(FL_SURVEY_BLOCKS, module->blocks, header->segment_count * sizeof(fl_block));
    fl_survey(FL_SURVEY_SUCCESSORS, module->successors, header->successor_count * sizeof(uint32_t));
    fl_survey(FL_SURVEY_NODES, module->nodes, header->node_count * sizeof(fl_node));
    fl_survey(FL_SURVEY_INPUTS, module->inputs, header->input_count * sizeof(fl_input));
    fl_survey(FL_SURVEY_ADDRESSES, module->addresses, header->address_count * sizeof(void *));
}

static void flush(void) {
    fl_survey(FL_SURVEY_SAMPLES, state->buffer, state->used * sizeof(uint64_t));
    state->used = 0;
}

static void record_map(void) {
    const int file = (int)syscall(SYS_open, "/proc/self/maps", O_RDONLY);
    size_t size = 0;
    for (ssize_t more = 1; more > 0; size += more > 0 ? (size_t)more : 0) {
        more = syscall(SYS_read, file, state->map + size, sizeof state->map - size);
    }
    syscall(SYS_close, file);
    flush();
    fl_survey(FL_SURVEY_MAP, state->map, size);
}

void fl_trace_end(void) {
    record_map();
    fl_survey(FL_SURVEY_UNSAMPLED, state->unsampled, fl_state->segment_count * sizeof(uint64_t));
    memset(state->unsampled, 0, fl_state->segment_count * sizeof(uint64_t));
}

FL_EXPORT bool fl_runtime_end_faults(void) {
    const bool is_tracing = fl_state->start.mode == FL_MODE_TRACE;
    if (is_tracing) {
        fl_trace_end();
        fl_survey(FL_SURVEY_VERIFICATION, NULL, 0);
    }
    return is_tracing;
}

/* Uneven, so that the samples do not fall in step with a loop. The constants are Knuth's. */
static int64_t next_gap(void) {
    state->random = state->random * 6364136223846793005U + 1442695040888963407U;
    return CERTAIN / 2 + (int64_t)(state->random >> 32);
}

static int64_t choose_weight(uint64_t operands, uint64_t executions) {
    if (state->operands < OPENING || executions < 2 * (uint64_t)SEGMENT_HITS) {
        return TRIPWIRE;
    }
    /* Until the run is this long, its length says little about what will prove hot. */
    const uint64_t length = state->operands + (UINT64_C(1) << 23);
    const uint64_t for_itself = SEGMENT_HITS * CERTAIN / executions;
    const uint64_t for_the_run = RUN_HITS * CERTAIN * operands / length;
    const uint64_t weight = for_itself > for_the_run ? for_itself : for_the_run;
    return weight > CERTAIN / 2 ? TRIPWIRE : (int64_t)weight + 1;
}

/* The hits between two samples vary, so that a short loop does not fall in step with them. */
static bool is_sample_due(tally *counts, uint32_t operands) {
    const uint64_t usual = HITS_PER_SAMPLE + operands / OPERANDS_PER_HIT;
    if (state->operands >= OPENING && counts->samples >= FIRST_SAMPLES &&
        ++counts->hits + (uint64_t)next_gap() % 3 <= usual) {
        return false;
    }
    counts->hits = 0;
    counts->samples++;
    return true;
}

static uint64_t *begin_sample(uint32_t number, uint32_t operands, uint64_t stack_pointer) {
    if (state->operands > state->next_map) {
        state->next_map = 2 * state->operands + (1 << 20);
        record_map();
    } else if (state->used > BUFFER_WORDS) {
        flush();
    }
    uint64_t *record = state->buffer + state->used;
    record[0] = number | stack_pointer << 32;
    record[1] = state->unsampled[number];
    state->unsampled[number] = 0;
    state->used += 2 + operands;
    return record + 2;
}

static int64_t pass_gate(const fl_registers *registers, int64_t countdown) {
    uint32_t index = 0;
    const fl_module *module = fl_gate_module(registers, &index);
    const uint32_t operands = module->segments[index].operand_count;
    const uint32_t number = (uint32_t)module->first_segment + index;
    const int64_t weight = module->weights[index];
    const uint64_t executions =
        weight == TRIPWIRE ? 1 : (uint64_t)((CERTAIN + weight / 2) / weight);
    countdown += weight == TRIPWIRE ? TRIPWIRE : next_gap();
    tally *counts = &state->tallies[number];
    counts->executions += executions;
    state->unsampled[number] += executions;
    state->operands += executions * (operands + 1);
    module->weights[index] = choose_weight(operands + 1, counts->executions);
    if (!is_sample_due(counts, operands)) {
        return countdown;
    }
    fl_recorder *recorder = &fl_state->recorder;
    recorder->next = begin_sample(number, operands, registers->stack_pointer);
    recorder->value = module->value;
    recorder->countdown = countdown;
    return operands > 0 ? FL_SLOW_COPY : countdown;
}

void fl_enter_trace(const fl_registers *registers, fl_thread *thread) {
    const int saved_errno = errno;
    const bool is_traced = thread == fl_state->threads[0] && fl_state->phase != FL_PHASE_PASSIVE;
    *thread->countdown = is_traced ? pass_gate(registers, *thread->countdown) : NEVER;
    errno = saved_errno;
}
