#include "reports/digits.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static char *put_unsigned(char *out, uint64_t number) {
    char digits[2 * 20] = {0};
    char *const end = digits + 20;
    char *first = end;
    for (; number >= 100; number /= 100) {
        const unsigned pair = (unsigned)(number % 100);
        *--first = (char)('0' + pair % 10);
        *--first = (char)('0' + pair / 10);
    }
    *--first = (char)('0' + number % 10);
    if (number >= 10) {
        *--first = (char)('0' + number / 10);
    }
    memcpy(out, first, 20); /* a copy of fixed size needs no call */
    return out + (end - first);
}

char *fl_put_integer(char *out, int64_t integer) {
    *out = '-';
    return put_unsigned(out + (integer < 0), integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
}

char *fl_put_bits(char *out, uint64_t bits) {
    *out++ = '0';
    *out++ = 'x';
    for (int shift = (63 - __builtin_clzll(bits | 1)) / 4 * 4; shift >= 0; shift -= 4) {
        *out++ = "0123456789abcdef"[bits >> shift & 15];
    }
    return out;
}

static char *put_by_printf(char *out, double number) {
    g_ascii_formatd(out, FL_DIGITS_SIZE, "%.15g", number);
    if (g_ascii_strtod(out, NULL) != number) {
        g_ascii_formatd(out, FL_DIGITS_SIZE, "%.17g", number);
    }
    return out + strlen(out);
}

/* The quick way scales a number to 17 digits in long double. Powers of ten up to the 27th are
 * exact there, so with three roundings at most, the error is under 0.02 of the last digit. */
_Static_assert(LDBL_MANT_DIG >= 64, "the error bound needs 64 bits");
#define MARGIN 0.02
#define SMALLEST 1e-60
#define LARGEST 1e60

static long double power_of_ten(int exponent) {
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                         1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                         1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L};
    static const long double twenties[] = {1e0L, 1e20L, 1e40L, 1e60L};
    return powers[exponent % 20] * twenties[exponent / 20];
}

static long double scaled(double size, int exponent) {
    return exponent >= 0 ? size * power_of_ten(exponent) : size / power_of_ten(-exponent);
}

typedef struct {
    uint64_t digits; /* 17 of them, the last two zeros if 15 are enough */
    int precision;
    int exponent; /* of the first digit */
} decimal;

/* False if a choice is too close to call. */
static bool to_decimal(double size, decimal *found) {
    int binary = 0;
    const double fraction = frexp(size, &binary);
    int exponent = (int)floor((binary - 1) * (G_LN2 / G_LN10));
    long double wide = scaled(size, 16 - exponent);
    if (wide >= 1e17L) {
        wide = scaled(size, 16 - ++exponent);
    }
    const int64_t whole = llrintl(wide);
    const double rest = (double)(wide - (long double)whole);
    const int64_t shorter = (whole + 50) / 100 * 100;
    const double miss = (double)(whole - shorter) + rest;
    /* Half the way to the next double; below a power of two, they lie twice as close. */
    const double reach =
        (double)wide / fraction * (fraction == 0.5 && miss > 0 ? 0x1p-55 : 0x1p-54);
    const bool is_short = fabs(miss) < reach;
    *found = (decimal){(uint64_t)(is_short ? shorter : whole), is_short ? 15 : 17, exponent};
    return fabs(fabs(miss) - reach) > MARGIN && (is_short || fabs(rest) < 0.5 - MARGIN) &&
           whole >= 10000000000000000 && found->digits < 100000000000000000;
}

static char *put_part(char *out, const char *digits, int count) {
    memcpy(out, digits, (size_t)count);
    return out + count;
}

static char *put_decimal(char *out, decimal number) {
    char digits[FL_DIGITS_SIZE];
    int count = (int)(put_unsigned(digits, number.digits) - digits);
    while (digits[count - 1] == '0') {
        count--;
    }
    const bool is_scientific = number.exponent < -4 || number.exponent >= number.precision;
    if (!is_scientific && number.exponent < 0) {
        return put_part(put_part(out, "0.000", 1 - number.exponent), digits, count);
    }
    const int before_point = is_scientific ? 1 : number.exponent + 1;
    out = put_part(out, digits, before_point);
    if (count > before_point) {
        *out++ = '.';
        out = put_part(out, digits + before_point, count - before_point);
    }
    if (is_scientific) {
        *out++ = 'e';
        *out++ = number.exponent < 0 ? '-' : '+';
        *out++ = (char)('0' + ABS(number.exponent) / 10);
        *out++ = (char)('0' + ABS(number.exponent) % 10);
    }
    return out;
}

char *fl_put_exact(char *out, double number) {
    const double size = fabs(number);
    decimal found;
    if (size < 1e15 && (double)(int64_t)number == number) {
        return fl_put_integer(out, (int64_t)number);
    }
    if (!(size > SMALLEST && size < LARGEST) || !to_decimal(size, &found)) {
        return put_by_printf(out, isnan(number) ? size : number);
    }
    *out = '-';
    return put_decimal(out + (number < 0), found);
}
