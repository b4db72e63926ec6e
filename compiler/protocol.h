/* What the compiler, the runtime and the harness agree on.
 *
 * The compiler cuts each function into segments: straight-line code with no call inside. A segment
 * starts by taking its weight from the thread's countdown. Weights are 0 in a program run alone, so
 * nothing else happens there. The harness preloads the runtime, which sets each weight to the
 * segment's number of selected operands, and the countdown to the position of a fault. The segment
 * that makes it negative enters the runtime's gate, and may be sent to a slow copy of itself, which
 * passes each operand through the hook. */
#pragma once

#include "compiler/graph.h"

#include <stdbool.h>
#include <stdint.h>

#define FL_PROTOCOL_VERSION 2

/* The countdown is the word at this offset from %fs, which glibc sets aside for split stacks. It
 * needs no symbol, so no version script or dlopen can give a library a countdown of its own. */
#define FL_COUNTDOWN_OFFSET 0x70

/* Each segment's jump to the gate is followed by two 7-byte no-ops, whose 32-bit displacements
 * hold the distance from the first of them to the fl_module, and the segment's index. */
#define FL_GATE_MODULE_AT 3
#define FL_GATE_SEGMENT_AT 10

/* --- Tables that the compiler adds to each object file --- */

typedef enum {
    FL_CLASS_INTEGER,
    FL_CLASS_FLOAT,
    FL_CLASS_LOGIC,
    FL_CLASS_COMPARE,
    FL_CLASS_CONVERT,
    FL_CLASS_ADDRESS,
    FL_CLASS_LOAD,
    FL_CLASS_STORE,
    FL_CLASS_MOVE,
    FL_CLASS_BRANCH,
    FL_CLASS_CALL,
} fl_instruction_class;

typedef enum {
    FL_TYPE_INTEGER,
    FL_TYPE_POINTER,
    FL_TYPE_FP16,
    FL_TYPE_BF16,
    FL_TYPE_FP32,
    FL_TYPE_FP64,
    FL_TYPE_WIDE, /* equal parts of a scalar of more than 64 bits */
    FL_TYPE_COUNT,
} fl_operand_type;

/* One operand of one static instruction. Its value is `lanes` fields of `width` bits, packed.
 * One with no lanes takes no fault: it is a probe, which shows a traced run an address. */
typedef struct {
    uint32_t function; /* offsets into the module's text */
    uint32_t file;
    uint32_t line; /* 0 if unknown */
    uint32_t lanes;
    uint8_t width;
    uint8_t type;              /* an fl_operand_type */
    uint8_t instruction_class; /* an fl_instruction_class */
    uint8_t is_result;
} fl_code_operand;

/* Segments own consecutive runs of the operands, in the order of their hooks. */
typedef struct {
    uint32_t first_operand;
    uint32_t operand_count;
    uint32_t instructions; /* of the original program; at least 1 */
} fl_segment;

typedef struct {
    uint32_t version;
    uint32_t is_duplicated;
    uint32_t segment_count;
    uint32_t operand_count;
    uint32_t text_size; /* the text is a run of strings; the first is the -O option */
    uint32_t value_size;
    uint32_t node_count;
    uint32_t input_count;
    uint32_t successor_count;
    uint32_t address_count;
} fl_module_header;

typedef struct fl_module {
    fl_module_header header;
    /* `gate` and `hook` are jumped to with the way back in %r11; `alarm` is called. All three keep
     * every register but %r11 and the flags. */
    void (*gate)(void);
    void (*hook)(void);
    void (*alarm)(void);
    int64_t *weights; /* one for each segment */
    const fl_segment *segments;
    const fl_code_operand *operands;
    const char *text;
    uint8_t *value; /* holds the operand while the hook runs */
    const fl_block *blocks;
    const uint32_t *successors;
    const fl_node *nodes;
    const fl_input *inputs;
    const void *const *addresses;

    /* The runtime's own. */
    struct fl_module *next;
    uint64_t first_operand; /* among those of all modules, in the order of registration */
    uint64_t first_segment; /* likewise, in a traced run */
} fl_module;

/* Each module's constructor calls this, if the process has it. */
void fl_runtime_register(fl_module *module);

/* For a program that verifies where no fault can fall. True in a traced run, which then takes the
 * instrumented code that follows as the verification: one function, whose result passes up to 1. */
bool fl_runtime_end_faults(void);

/* --- Between the harness and the runtime --- */

/* Descriptors that the program starts with, besides the standard three. */
enum {
    FL_FD_CONTROL = 218, /* a SOCK_SEQPACKET socket: fl_order in, fl_event out */
    FL_FD_WEIGHTS,       /* a uint32_t for each operand of every module */
    FL_FD_SURVEY,        /* takes fl_survey_entry records; open in a survey only */
    FL_FD_FILES,         /* the scratch folder of this process */
    FL_FD_TRIAL_FILES,   /* that of its forked trials */
    FL_FD_TRIAL_RULES,   /* a Landlock ruleset for them, if `is_confined` */
    FL_FD_LIFELINE,
    FL_FD_END,
};

/* A scratch folder is flat. For each path that the program has written or removed, it holds a link
 * KEY.path to the absolute path, and KEY with the contents unless the path was removed. It also
 * holds the run's two output streams. */
#define FL_PATH_SUFFIX ".path"
#define FL_STDOUT "stdout"
#define FL_STDERR "stderr"
#define FL_ENTRY_SIZE 33

/* The runtime's own memory: many bit flips away from every address that a program uses. */
#define FL_RUNTIME_START 0x1a2a00000000
#define FL_RUNTIME_SIZE 0x100000000

enum {
    FL_MAX_THREADS = 4096,
    FL_MAX_REOPENED = 16,
    FL_ANY_THREAD = -1,
    FL_WINDOW_SLACK =
        4000, /* instructions by which a twin may stop off its window, which is longer */
};

typedef enum {
    FL_SURVEY_MODULE, /* an fl_module_header; the next two follow it */
    FL_SURVEY_OPERANDS,
    FL_SURVEY_TEXT,
    FL_SURVEY_BINARY, /* the path of the file that holds a module */
    FL_SURVEY_INPUT,  /* the path of a file that the program read */

    /* In a traced run: the rest of the latest module's tables, and what the run itself shows. */
    FL_SURVEY_SEGMENTS,
    FL_SURVEY_BLOCKS,
    FL_SURVEY_SUCCESSORS,
    FL_SURVEY_NODES,
    FL_SURVEY_INPUTS,
    FL_SURVEY_ADDRESSES,
    FL_SURVEY_SAMPLES,      /* fl_sample records, in the order of execution */
    FL_SURVEY_UNSAMPLED,    /* for each segment, a uint64_t: its executions since its last sample */
    FL_SURVEY_MAP,          /* the text of /proc/self/maps */
    FL_SURVEY_VERIFICATION, /* see fl_runtime_end_faults */
} fl_survey_kind;

/* Followed by `size` bytes. */
typedef struct {
    fl_survey_kind kind;
    uint32_t size;
} fl_survey_entry;

typedef enum {
    FL_MODE_SURVEY, /* fault-free; count instructions, and describe the program */
    FL_MODE_COUNT,  /* fault-free; count selected operands */
    FL_MODE_TRIAL,
    FL_MODE_TRACE, /* fault-free; describe the program, and sample its values */
} fl_run_mode;

/* A program's clocks are made up, so that its runs are alike. The other two settings tell which of
 * its output is a duration: that changes with the pace, and not with the starting time. */
typedef enum {
    FL_CLOCK_USUAL,
    FL_CLOCK_FASTER,
    FL_CLOCK_LATER,
} fl_clock_setting;

/* What a trial may use once its fault is in. */
typedef struct {
    uint64_t instructions;
    uint64_t memory_bytes;
    uint64_t file_bytes;
    uint32_t files;
    uint32_t forks;
    bool starts_processes;
} fl_limits;

typedef struct {
    fl_run_mode mode;
    int32_t harness;   /* its pid */
    int32_t thread;    /* in order of creation, or FL_ANY_THREAD */
    uint64_t position; /* of the first fault, among that thread's operands or among all */
    uint64_t lease;    /* under FL_ANY_THREAD, the positions that a thread claims at a time */
    fl_clock_setting clock;
    fl_limits limits;
    bool is_confined;
    bool buffers_stderr; /* which spares a system call for each thing printed there */
} fl_start;

/* A descriptor that a forked trial must open anew. */
typedef struct {
    int32_t fd;
    char key[FL_ENTRY_SIZE]; /* its file in the scratch folder, or empty if it is elsewhere */
} fl_reopened;

typedef struct {
    uint64_t mask;
    uint32_t lane;
    bool replaces;
    bool forks;
    bool waits_for_debugger;
    uint64_t window; /* instructions after which a forked trial meets a fault-free twin; or 0 */
    uint32_t reopened_count;
    fl_reopened reopened[FL_MAX_REOPENED];
} fl_injection;

/* The runtime knows which member comes next. */
typedef union {
    fl_start start;         /* waits in the socket for the first instrumented process */
    fl_injection injection; /* answers FL_EVENT_REACHED */
    bool has_converged;     /* answers FL_EVENT_PAUSED: true ends the trial */
    uint64_t position;      /* answers FL_EVENT_ENDED: of the next fault, which is no earlier */
} fl_order;

typedef enum {
    FL_EVENT_STARTED,   /* flag: this is not the process that the harness started */
    FL_EVENT_THREAD,    /* fault-free, at the end: one for each thread, with its count */
    FL_EVENT_FINISHED,  /* fault-free, last */
    FL_EVENT_REACHED,   /* the segment that holds the fault is next */
    FL_EVENT_DELIVERED, /* the fault is in */
    FL_EVENT_PAUSED,    /* a forked trial and its twin have both stopped */
    FL_EVENT_ENDED,     /* a forked trial is over */
    FL_EVENT_ALARM,     /* duplication saw a mismatch; the run goes on */
    FL_EVENT_EXITING,   /* wait_status: its own, which a script that started it may hide */
    FL_EVENT_HANG,
    FL_EVENT_FAILED, /* the runtime could not do its job */
} fl_event_kind;

typedef struct {
    fl_event_kind kind;
    union {
        bool flag;
        uint64_t count;
        int32_t wait_status;
        char failure[120];
        struct {
            uint32_t forks;
            uint64_t memory_bytes;
            bool read_a_clock;
            bool started_processes;
            bool had_unknown_threads;
        } finished;
        struct {
            uint64_t operand; /* among those of all modules */
            uint32_t offset;  /* below the operand's weight */
            bool can_fork;
        } reached;
        struct {
            uint64_t before;
            uint64_t after;
            uint64_t next_instruction; /* addresses, for a debugger */
            uint64_t debugger_flag;
            int32_t pid;
        } delivered;
        struct {
            int32_t trial;
            int32_t twin; /* which has the trial's registers; 0 if it found no such point */
            uint64_t twin_microseconds;
        } paused;
    };
} fl_event;
