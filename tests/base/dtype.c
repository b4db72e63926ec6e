#include "base/dtype.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

Test(dtype, known_values_have_the_bits_that_their_standards_give) {
    const struct {
        fl_dtype dtype;
        double value;
        uint64_t bits;
    } known[] = {
        {FL_FP16, 1, 0x3c00},       {FL_FP16, -2, 0xc000},       {FL_FP16, 65504, 0x7bff},
        {FL_FP16, 0x1p-24, 0x0001}, {FL_FP16, INFINITY, 0x7c00}, {FL_BF16, 1, 0x3f80},
        {FL_BF16, -0.375, 0xbec0},  {FL_FP8, 448, 0x7e},         {FL_FP8, 0x1p-9, 0x01},
        {FL_FP8, -1, 0xb8},         {FL_INT8, -128, 0x80},       {FL_INT32, -1, 0xffffffff},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        cr_expect_eq(fl_dtype_encode(known[i].dtype, known[i].value), known[i].bits, "case %zu", i);
        cr_expect_eq(fl_dtype_decode(known[i].dtype, known[i].bits), known[i].value, "case %zu", i);
    }
}

Test(dtype, ties_go_to_even_and_overflow_follows_the_type) {
    cr_expect_eq(fl_dtype_encode(FL_FP16, 1 + 0x1p-11), 0x3c00);
    cr_expect_eq(fl_dtype_encode(FL_FP16, 1 + 0x3p-11), 0x3c02);
    cr_expect_eq(fl_dtype_encode(FL_FP16, 65519), 0x7bff);
    cr_expect_eq(fl_dtype_encode(FL_FP16, 65520), 0x7c00);
    cr_expect_eq(fl_dtype_encode(FL_FP8, 1e9), 0x7e);
    cr_expect_eq(fl_dtype_encode(FL_INT8, 1e9), 0x7f);
    cr_expect_eq(fl_dtype_encode(FL_INT8, -1e9), 0x80);
    cr_expect_eq(fl_dtype_encode(FL_INT8, 2.5), 2);
    cr_expect(isnan(fl_dtype_decode(FL_FP8, fl_dtype_encode(FL_FP8, NAN))));
}

Test(dtype, rounding_to_fp32_agrees_with_the_processor) {
    fl_random random = fl_random_stream(1, "test", 0);
    for (int i = 0; i < 100000; i++) {
        const int exponent = (int)fl_random_below(&random, 300) - 160;
        const double value = ldexp(fl_random_unit(&random) - 0.5, exponent);
        const float rounded = (float)value;
        uint32_t bits = 0;
        memcpy(&bits, &rounded, sizeof bits);
        if (fl_dtype_encode(FL_FP32, value) != bits || fl_dtype_decode(FL_FP32, bits) != rounded) {
            cr_assert_fail("%a", value);
        }
    }
}
