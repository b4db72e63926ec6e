/* Errors that carry their message. A function that can fail takes an `fl_error *` last, and
 * returns false or NULL after filling it. The message names the cause and, where there is one,
 * the remedy; it has no prefix and no final newline. */
#pragma once

#include <stdbool.h>

/* The values are the program's exit statuses. */
typedef enum {
    FL_OK = 0,
    FL_VERDICT_FAILED = 1,
    FL_BAD_INPUT = 2,
    FL_CANNOT_RUN = 3,
} fl_status;

typedef struct {
    fl_status status;
    char message[2048];
} fl_error;

/* Fills `error`. The arguments may point into `error->message`, to add context to it. */
void fl_error_set(fl_error *error, fl_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same as an expression that is false, for `return fl_fail(...)`. A macro, so that compilers
 * and analysers see the value. */
#define fl_fail(...) (fl_error_set(__VA_ARGS__), false)
