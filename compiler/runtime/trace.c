/* The traced run: it samples executions of the main thread's segments through their slow copies.
 *
 * A segment's weight is its chance of being sampled, in units of 1 / CERTAIN, and the countdown is
 * refilled by CERTAIN on average. So the fast copies run as they do in any other run. */
#include "compiler/runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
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
    MOST_SEGMENTS = 1 << 26,
    MAP_SIZE = 1 << 16,

    /* A run with no more executions of segments than this is recorded whole. */
    OPENING = 1024,

    /* Each time the run grows e-fold, this many samples fall in proportion to operands; and each
     * time a segment's own count does, it gets a few, fewer if it is long. */
    RUN_SAMPLES = 1200,
    SEGMENT_OPERANDS = 128,
    MOST_SEGMENT_SAMPLES = 6,
    FEWEST_SEGMENT_SAMPLES = 2,
};

typedef struct {
    uint64_t operands; /* executed so far, as the samples tell */
    uint64_t samples;
    uint64_t next_map; /* the operands at which the memory map is next read */
    uint64_t random;
    size_t used;
    char map[MAP_SIZE];
    uint64_t buffer[BUFFER_WORDS + MOST_OPERANDS];
    uint64_t executions[MOST_SEGMENTS];
} trace;

static trace *const state = (trace *)(FL_RUNTIME_START + TRACE_AT);

void fl_trace_begin(void) {
    if (!fl_runtime_map(TRACE_AT, sizeof(trace), MAP_PRIVATE)) {
        fl_give_up("cannot map the trace's memory");
    }
}

void fl_trace_module(fl_module *module) {
    const fl_module_header *header = &module->header;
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
        more = read(file, state->map + size, sizeof state->map - size);
    }
    close(file);
    flush();
    fl_survey(FL_SURVEY_MAP, state->map, size);
}

void fl_trace_end(void) {
    record_map();
}

FL_EXPORT bool fl_runtime_end_faults(void) {
    const bool is_tracing = fl_state->start.mode == FL_MODE_TRACE;
    if (is_tracing) {
        record_map();
        fl_survey(FL_SURVEY_VERIFICATION, NULL, 0);
    }
    return is_tracing;
}

/* Uneven, so that the samples do not fall in step with a loop. The constants are Knuth's. */
static int64_t next_gap(void) {
    state->random = state->random * 6364136223846793005U + 1442695040888963407U;
    return CERTAIN / 2 + (int64_t)(state->random >> 32);
}

static int64_t choose_weight(const fl_segment *segment, uint64_t executions) {
    const uint64_t operands = segment->operand_count + 1;
    uint64_t own = SEGMENT_OPERANDS / operands;
    own = own < FEWEST_SEGMENT_SAMPLES ? FEWEST_SEGMENT_SAMPLES : own;
    own = own > MOST_SEGMENT_SAMPLES ? MOST_SEGMENT_SAMPLES : own;
    if (state->samples < OPENING || executions < 2 * own) {
        return TRIPWIRE;
    }
    /* Until the run is this long, its length says little about what will prove hot. */
    const uint64_t length = state->operands + (UINT64_C(1) << 24);
    const uint64_t for_itself = own * CERTAIN / executions;
    const uint64_t for_the_run = RUN_SAMPLES * CERTAIN * operands / length;
    const uint64_t weight = for_itself > for_the_run ? for_itself : for_the_run;
    return weight > CERTAIN / 2 ? TRIPWIRE : (int64_t)weight + 1;
}

int64_t fl_pass_trace_gate(const fl_registers *registers, const fl_thread *thread,
                           const fl_module *module, uint32_t index, int64_t countdown) {
    if (thread != fl_state->threads[0] || fl_state->phase == FL_PHASE_PASSIVE) {
        return NEVER;
    }
    const fl_segment *segment = &module->segments[index];
    const int64_t weight = module->weights[index];
    uint64_t executions = 1;
    if (weight == TRIPWIRE) {
        countdown += TRIPWIRE;
    } else {
        countdown += next_gap();
        executions = (uint64_t)((CERTAIN + weight / 2) / weight);
    }
    const uint32_t number = (uint32_t)module->first_segment + index;
    state->samples++;
    state->operands += executions * (segment->operand_count + 1);
    state->executions[number] += executions;
    module->weights[index] = choose_weight(segment, state->executions[number]);

    if (state->operands > state->next_map) {
        state->next_map = 2 * state->operands + (1 << 20);
        record_map();
    } else if (state->used > BUFFER_WORDS) {
        flush();
    }
    uint64_t *record = state->buffer + state->used;
    record[0] = number | registers->stack_pointer << 32;
    record[1] = executions;
    state->used += 2 + segment->operand_count;
    if (segment->operand_count == 0) {
        return countdown;
    }
    fl_state->recorder = (fl_recorder){module->value, record + 2, countdown, {0}};
    return FL_SLOW_COPY;
}
