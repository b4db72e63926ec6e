/* The library that the harness preloads into a program under test.
 *
 * A corrupted program reads and writes memory at random, and a forked trial must meet the same
 * bytes there as one run from the start. So the runtime keeps its state and its stacks far from the
 * program's, and on the way to a fault it neither allocates nor uses the program's stack. */
#pragma once

#include "compiler/protocol.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/types.h>

#define FL_EXPORT __attribute__((visibility("default")))

/* Exports `function` in place of the C library's `name`. */
#define FL_REPLACES(name, function)                                                                \
    extern __typeof__(function) fl_replaces_##name __asm__(#name) FL_EXPORT                        \
        __attribute__((alias(#function)))

/* The definition that ours hides. `*cache` starts as NULL. */
void *fl_hidden_function(void **cache, const char *name);

/* Pushed by gate.S. */
typedef struct {
    uint8_t vector_state[4096];
    uint64_t general[14];
    const uint8_t *way_back;
    uint64_t stack_pointer;
} fl_registers;

/* It lies just above the stack on which the thread runs the runtime. */
typedef struct {
    int64_t *countdown; /* NULL before the thread starts and after it ends */
    uint64_t granted;   /* all that was ever put on the countdown */
    bool has_fault;     /* the fault is at position `granted` */
    bool counts_instructions;
    void *(*routine)(void *);
    void *argument;
    int64_t start_time;
} fl_thread;

/* Where a trial has stopped, for its twin. The fork server shares it with both. */
typedef struct {
    const fl_module *module;
    uint32_t segment;
    fl_registers registers;
} fl_meeting;

typedef enum {
    FL_PHASE_PASSIVE, /* only files and clocks are redirected */
    FL_PHASE_COUNTING,
    FL_PHASE_SEEKING,
    FL_PHASE_DELIVERING,
    FL_PHASE_FAULTY,
} fl_phase;

/* What the hook of a traced run works with. */
typedef struct {
    const uint8_t *value;
    uint64_t *next;    /* in the sample */
    int64_t countdown; /* to go on with */
    uint64_t saved[2];
} fl_recorder;

typedef struct {
    bool has_alarmed; /* gate.S knows the places of these three */
    bool has_unknown_threads;
    fl_recorder recorder;

    bool is_surveying;
    bool has_looked_for_orders;
    _Atomic fl_phase phase;
    fl_start start;
    pid_t pid;
    bool is_wrapped; /* its parent is not the harness */

    fl_module *modules; /* the latest first */
    uint64_t operand_count;
    uint64_t segment_count;
    const uint32_t *weights; /* of each operand */
    uint64_t weight_count;

    atomic_uint thread_count;
    fl_thread *threads[FL_MAX_THREADS];
    atomic_uint_fast64_t claimed; /* positions, under FL_ANY_THREAD */
    atomic_uint_fast64_t spent;   /* instructions since the fault */
    atomic_uint forks;
    atomic_uint files;
    atomic_uint temporary_names;
    bool read_a_clock;

    /* The fault in hand. */
    fl_injection injection;
    const fl_module *module;
    const fl_code_operand *operand;
    uint32_t hooks_to_skip;
    bool is_twin;
    volatile bool waits_for_debugger;

    /* From the fault to the meeting with the twin. */
    volatile char syscall_switch;
    volatile bool window_is_open;
    fl_meeting *meeting;
    bool twin_is_searching;
} fl_runtime;

#define fl_state ((fl_runtime *)FL_RUNTIME_START)

/* start.c */
void fl_runtime_prepare(void);
void *fl_runtime_map(uint64_t offset, size_t size, int sharing); /* MAP_PRIVATE or MAP_SHARED */
void fl_send(const fl_event *event);
fl_order fl_receive(void);
void fl_survey(fl_survey_kind kind, const void *bytes, size_t size);
_Noreturn void fl_give_up(const char *what); /* reports `what` with errno */
_Noreturn void fl_end_as_hang(void);
void fl_set_weights(fl_module *module);
int64_t fl_segment_weight(const fl_module *module, uint32_t index);

/* threads.c */
void fl_adopt_main_thread(void);
uint64_t fl_thread_count_so_far(const fl_thread *thread);

/* gate.S and gate.c. A negative countdown asks for the segment's slow copy. */
enum {
    FL_SLOW_COPY = -1
};
void fl_gate_entry(void);
void fl_hook_entry(void);
void fl_trace_gate_entry(void);
void fl_trace_hook_entry(void);
void fl_alarm_entry(void);
void fl_enter(fl_registers *registers, fl_thread *thread, int entry);

/* Where the gate was entered from. */
static inline const fl_module *fl_gate_module(const fl_registers *registers, uint32_t *segment) {
    int32_t distance = 0;
    __builtin_memcpy(&distance, registers->way_back + FL_GATE_MODULE_AT, sizeof distance);
    __builtin_memcpy(segment, registers->way_back + FL_GATE_SEGMENT_AT, sizeof *segment);
    return (const fl_module *)(registers->way_back + distance);
}

/* fork.c: runs one forked trial. True in that trial and in its twin; false in the server, once the
 * trial is over. */
bool fl_can_fork(void);
bool fl_fork_trial(void);

/* window.c: opens the window, and returns the instructions until the next gate; 0 if it cannot. Any
 * system call closes it for good. While it is open, each gate goes to the second function, which
 * returns the countdown to go on with: a negative one, once the window has closed. */
uint64_t fl_open_window(void);
int64_t fl_pass_window_gate(const fl_registers *registers, const fl_module *module,
                            uint32_t segment, int64_t countdown);

/* trace.c */
void fl_trace_begin(void);
void fl_trace_module(fl_module *module);
void fl_trace_end(void);
void fl_enter_trace(const fl_registers *registers, fl_thread *thread);

/* limits.c */
void fl_forbid_signals(bool starts_processes);
void fl_apply_limits(void);

/* clock.c: the calling thread's made-up time, for a thread that it starts. */
int64_t fl_clock_peek(void);
void fl_clock_set(int64_t time);
