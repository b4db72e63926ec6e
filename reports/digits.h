/* Numbers as digits. printf would take most of the time of exporting millions of trials. Each
 * function needs FL_DIGITS_SIZE bytes at `out`, writes no terminator, and gives the end. */
#pragma once

#include <stdint.h>

enum {
    FL_DIGITS_SIZE = 32
};

char *fl_put_integer(char *out, int64_t integer);

/* In hexadecimal, after "0x". */
char *fl_put_bits(char *out, uint64_t bits);

/* What "%.15g" gives if that reads back as the same number, and otherwise what "%.17g" gives. Zero
 * and NaN have no sign. */
char *fl_put_exact(char *out, double number);
