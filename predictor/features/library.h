/* What is known of the functions of the C and C++ libraries, where no fault falls but through which
 * errors pass. */
#pragma once

#include "predictor/features/trace.h"

typedef enum {
    FL_CALL_UNKNOWN,
    FL_CALL_MATH,
    FL_CALL_PRINT,    /* by a format */
    FL_CALL_WRITE,    /* its arguments as they are, and numbers to six digits */
    FL_CALL_ALLOCATE, /* its integer arguments are sizes */
    FL_CALL_FREE,
    FL_CALL_COPY, /* as FL_OP_COPY */
    FL_CALL_EXIT,
    FL_CALL_INSPECT, /* changes nothing: only its result matters */
} fl_call_kind;

/* Places among the arguments are -1 where there is none. */
typedef struct {
    fl_call_kind kind;
    int format;
    int stream;
    int size; /* of the memory that it reads; times the next argument, if `has_count` */
    bool has_count;
} fl_call;

/* For an FL_OP_CALL of no instrumented function, or an FL_OP_MATH. */
fl_call fl_describe_call(const fl_trace *trace, uint32_t node);

/* The constant text of an argument, or NULL. */
const char *fl_text_argument(const fl_trace *trace, uint32_t node, int index);

/* The least change that shows when `value` is printed as this argument of the call. */
double fl_printed_step(const fl_trace *trace, uint32_t node, unsigned index, double value);

/* The size of the slope of a function of the mathematics library along its argument `index`. */
double fl_math_slope(const char *name, unsigned index, double x, double y, double result);
