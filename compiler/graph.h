/* The dependence graph that the compiler adds to each object file, and the samples that a traced
 * run takes of it. Indices and text offsets count from the start of their own module's tables. */
#pragma once

#include <stdint.h>

#define FL_NONE UINT32_MAX

/* What an instruction computes. Integer and floating-point forms share a name. */
typedef enum {
    FL_OP_OTHER,
    FL_OP_ARGUMENT, /* detail: its place among the function's */
    FL_OP_PHI,
    FL_OP_ADD,
    FL_OP_SUBTRACT,
    FL_OP_MULTIPLY,
    FL_OP_MULTIPLY_ADD,
    FL_OP_DIVIDE,
    FL_OP_REMAINDER,
    FL_OP_NEGATE,
    FL_OP_ABSOLUTE,
    FL_OP_MINIMUM,
    FL_OP_MAXIMUM,
    FL_OP_REDUCE, /* the lanes of a vector; detail: the fl_operation that joins them */
    FL_OP_MATH,   /* detail: its name in the text, as the C library has it */
    FL_OP_SHIFT_LEFT,
    FL_OP_SHIFT_RIGHT,
    FL_OP_ROTATE, /* a funnel shift; detail: 1 if it is to the right */
    FL_OP_AND,
    FL_OP_OR,
    FL_OP_XOR,
    FL_OP_COMPARE, /* detail: the fl_relation bits under which it is true */
    FL_OP_SELECT,
    FL_OP_RESIZE,
    FL_OP_REINTERPRET,
    FL_OP_POINTER_CAST,
    FL_OP_TO_INTEGER,
    FL_OP_TO_FLOAT,
    FL_OP_MOVE,    /* lanes or members; each input's `value` is the 256ths of it that are kept */
    FL_OP_ADDRESS, /* each input's `value` is the bytes that one unit of it adds */
    FL_OP_ALLOCATE,
    FL_OP_LOAD,   /* detail: the alignment */
    FL_OP_STORE,  /* the same; inputs: value, address */
    FL_OP_COPY,   /* inputs: target, source, size */
    FL_OP_FILL,   /* inputs: target, byte, size */
    FL_OP_JUMP,   /* a branch with no condition */
    FL_OP_BRANCH, /* its first successor is taken on true */
    FL_OP_SWITCH,
    FL_OP_CALL, /* detail: the symbol in the text; or FL_NONE, and the last input is the callee */
    FL_OP_RETURN,
    FL_OP_UNREACHABLE,
} fl_operation;

typedef enum {
    FL_BELOW = 1,
    FL_EQUAL = 2,
    FL_ABOVE = 4,
} fl_relation;

/* An instruction of the original program, or an argument. It has the type of its result; a store,
 * that of its value; and 0 lanes if that is void or an aggregate. */
typedef struct {
    uint8_t operation; /* an fl_operation */
    uint8_t type;      /* an fl_operand_type */
    uint8_t width;
    uint8_t is_signed;
    uint16_t lanes;
    uint16_t input_count;
    uint32_t first_input;
    uint32_t result; /* among the operands, or FL_NONE */
    uint32_t detail;
} fl_node;

typedef enum {
    FL_INPUT_UNKNOWN,
    FL_INPUT_NODE,     /* source: that node */
    FL_INPUT_CONSTANT, /* value: the bits of its first lane */
    FL_INPUT_GLOBAL,   /* source: its place among the module's addresses */
    FL_INPUT_TEXT,     /* a constant string; source: its start in the text */
    FL_INPUT_SLOT,     /* the address of a local variable; source: that variable's node */
} fl_input_kind;

typedef struct {
    uint64_t value;
    uint32_t source;
    /* Among the operands, or FL_NONE. For a phi it is the segment that the value comes from. */
    uint32_t operand;
    uint32_t kind;              /* an fl_input_kind */
    uint32_t is_whole_variable; /* a global's address is that of its first byte */
} fl_input;

/* One for each segment. Those of a function are consecutive, and so are their nodes. */
typedef struct {
    uint32_t first_node;
    uint32_t first_successor;
    uint32_t successor_count;
    uint32_t symbol; /* in a function's first segment, its name in the text; or FL_NONE */
} fl_block;

/* One execution of a segment. It is followed by a uint64_t for each of the segment's operands,
 * which starts with that operand's first lane. */
typedef struct {
    uint32_t segment;    /* among those of all modules */
    uint32_t stack;      /* the low half of the stack pointer */
    uint64_t executions; /* that it stands for */
} fl_sample;
