#include "reports/digits.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_against_printf(double number) {
    char expected[FL_DIGITS_SIZE];
    char digits[FL_DIGITS_SIZE + 1];
    snprintf(expected, sizeof expected, "%.15g", number + 0.0);
    if (strtod(expected, NULL) != number) {
        snprintf(expected, sizeof expected, "%.17g", number);
    }
    *fl_put_exact(digits, number) = '\0';
    if (strcmp(digits, expected) != 0) { /* an assertion that holds would cost more than all this */
        cr_assert_fail("%a gives %s, and printf gives %s", number, digits, expected);
    }
}

static void check_with_neighbours(double number) {
    check_against_printf(number);
    check_against_printf(nextafter(number, INFINITY));
    check_against_printf(-nextafter(number, 0));
}

Test(digits, a_real_is_written_as_printf_writes_it) {
    fl_random random = fl_random_stream(1, "digits", 0);
    for (int i = 0; i < 20000; i++) {
        const double unit = fl_random_unit(&random);
        const int exponent = (int)fl_random_below(&random, 140) - 70;
        char typed[32];
        snprintf(typed, sizeof typed, "%.*fe%d", i % 16, unit, exponent);
        check_with_neighbours(strtod(typed, NULL));
        check_against_printf(ldexp(unit, 3 * exponent));
        check_against_printf(ldexp((float)unit, exponent / 4));
    }
}

Test(digits, so_are_powers_of_two_and_of_ten_and_their_neighbours) {
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        check_with_neighbours(ldexp(1, exponent));
        check_with_neighbours(pow(10, exponent % 309));
    }
    check_against_printf(-0.0);
    check_against_printf(-INFINITY);
}

Test(digits, whole_numbers_of_every_length_are_written_as_printf_writes_them) {
    for (int shift = 0; shift < 64; shift++) {
        const uint64_t patterns[] = {UINT64_MAX >> shift, (uint64_t)1 << shift, UINT64_MAX << shift,
                                     0};
        for (size_t i = 0; i < 4; i++) {
            char expected[2 * FL_DIGITS_SIZE];
            char digits[2 * FL_DIGITS_SIZE];
            snprintf(expected, sizeof expected, "%" PRId64 "0x%" PRIx64, (int64_t)patterns[i],
                     patterns[i]);
            *fl_put_bits(fl_put_integer(digits, (int64_t)patterns[i]), patterns[i]) = '\0';
            cr_assert_str_eq(digits, expected);
        }
    }
}
