#include "base/dtype.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    unsigned size;
    unsigned exponent_bits; /* 0 for integers */
} formats[FL_DTYPE_COUNT] = {
    [FL_FP32] = {"fp32", 4, 8}, [FL_FP64] = {"fp64", 8, 11},  [FL_FP16] = {"fp16", 2, 5},
    [FL_BF16] = {"bf16", 2, 8}, [FL_INT8] = {"int8", 1, 0},   [FL_TF32] = {"tf32", 4, 8},
    [FL_FP8] = {"fp8", 1, 4},   [FL_INT32] = {"int32", 4, 0}, [FL_INT64] = {"int64", 8, 0},
};

enum {
    FP8_NAN = 0x7f,
    FP8_LARGEST = 0x7e,
    FP64_MANTISSA_BITS = 52,
    FP64_BIAS = 1023
};

const char *fl_dtype_name(fl_dtype dtype) {
    return formats[dtype].name;
}

size_t fl_dtype_size(fl_dtype dtype) {
    return formats[dtype].size;
}

bool fl_dtype_is_integer(fl_dtype dtype) {
    return formats[dtype].exponent_bits == 0;
}

unsigned fl_dtype_mantissa_bits(fl_dtype dtype) {
    return 8 * formats[dtype].size - 1 - formats[dtype].exponent_bits;
}

double fl_dtype_roundoff(fl_dtype dtype) {
    if (fl_dtype_is_integer(dtype)) {
        return 0;
    }
    return ldexp(0.5, -(int)fl_dtype_mantissa_bits(dtype == FL_TF32 ? FL_FP16 : dtype));
}

fl_dtype fl_dtype_of_product(fl_dtype operand) {
    switch (operand) {
    case FL_INT8:
        return FL_INT32;
    case FL_FP8:
        return FL_BF16;
    case FL_TF32:
        return FL_FP32;
    default:
        return operand;
    }
}

static uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double power_of_two(int exponent) {
    return double_of_bits((uint64_t)(exponent + FP64_BIAS) << FP64_MANTISSA_BITS);
}

static int exponent_bias(fl_dtype dtype) {
    return (int)(1U << formats[dtype].exponent_bits) / 2 - 1;
}

/* Any floating type narrower than fp64, in one rounding. */
static uint64_t encode_narrow(fl_dtype dtype, double value) {
    const unsigned mantissa_bits = fl_dtype_mantissa_bits(dtype);
    const uint64_t sign = (bits_of_double(value) >> 63) << (8 * formats[dtype].size - 1);
    const uint64_t infinity = ((1ULL << formats[dtype].exponent_bits) - 1) << mantissa_bits;
    if (isnan(value)) {
        return sign | (dtype == FL_FP8 ? FP8_NAN : infinity | (1ULL << mantissa_bits) / 2);
    }
    const int bias = exponent_bias(dtype);
    const double magnitude = fabs(value);
    uint64_t bits;
    if (magnitude < power_of_two(1 - bias)) {
        bits = (uint64_t)llrint(magnitude * power_of_two(bias - 1 + (int)mantissa_bits));
    } else {
        const unsigned dropped = FP64_MANTISSA_BITS - mantissa_bits;
        bits = bits_of_double(magnitude) - ((uint64_t)(FP64_BIAS - bias) << FP64_MANTISSA_BITS);
        bits = (bits + (1ULL << dropped) / 2 - 1 + ((bits >> dropped) & 1)) >> dropped;
    }
    const uint64_t largest = dtype == FL_FP8 ? FP8_LARGEST : infinity;
    return sign | (bits < largest ? bits : largest);
}

static double decode_narrow(fl_dtype dtype, uint64_t bits) {
    const unsigned mantissa_bits = fl_dtype_mantissa_bits(dtype);
    const uint64_t top_exponent = (1ULL << formats[dtype].exponent_bits) - 1;
    const uint64_t exponent = (bits >> mantissa_bits) & top_exponent;
    const uint64_t mantissa = bits & ((1ULL << mantissa_bits) - 1);
    double magnitude;
    if (dtype == FL_FP8 ? (bits & FP8_NAN) == FP8_NAN : exponent == top_exponent) {
        magnitude = mantissa ? NAN : INFINITY;
    } else {
        const uint64_t significand = exponent ? mantissa | 1ULL << mantissa_bits : mantissa;
        const int scale = (exponent ? (int)exponent : 1) - exponent_bias(dtype);
        magnitude = (double)significand * power_of_two(scale - (int)mantissa_bits);
    }
    const uint64_t sign = (bits >> (8 * formats[dtype].size - 1)) << 63;
    return double_of_bits(bits_of_double(magnitude) | sign);
}

static uint64_t encode_integer(fl_dtype dtype, double value) {
    const uint64_t all_bits = UINT64_MAX >> (64 - 8 * formats[dtype].size);
    const double limit = power_of_two(8 * (int)formats[dtype].size - 1);
    const double rounded = isnan(value) ? 0 : rint(value);
    if (rounded >= limit) {
        return all_bits >> 1;
    }
    return (uint64_t)(int64_t)(rounded < -limit ? -limit : rounded) & all_bits;
}

uint64_t fl_dtype_encode(fl_dtype dtype, double value) {
    if (dtype == FL_FP64) {
        return bits_of_double(value);
    }
    return fl_dtype_is_integer(dtype) ? encode_integer(dtype, value) : encode_narrow(dtype, value);
}

static float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* bf16 is the top of an fp32. A normal fp16 differs from one in its exponent's bias. */
static inline float widen_half(fl_dtype dtype, uint16_t bits) {
    const uint32_t magnitude = bits & 0x7fffU;
    if (dtype == FL_BF16) {
        return float_of_bits((uint32_t)bits << 16);
    }
    if (magnitude < 0x400 || magnitude >= 0x7c00) {
        return (float)decode_narrow(dtype, bits);
    }
    return float_of_bits((bits & 0x8000U) << 16 | ((magnitude << 13) + (112U << 23)));
}

double fl_dtype_decode(fl_dtype dtype, uint64_t bits) {
    switch (dtype) {
    case FL_FP32:
        return float_of_bits((uint32_t)bits);
    case FL_FP16:
    case FL_BF16:
        return widen_half(dtype, (uint16_t)bits);
    case FL_FP64:
        return double_of_bits(bits);
    case FL_INT8:
        return (int8_t)bits;
    case FL_INT32:
        return (int32_t)bits;
    case FL_INT64:
        return (double)(int64_t)bits;
    default:
        return decode_narrow(dtype, bits);
    }
}

uint64_t fl_bits_at(fl_dtype dtype, const void *array, size_t index) {
    /* Sizes are constants in each case, so that the copies compile to single loads. */
    const unsigned char *element = (const unsigned char *)array + index * formats[dtype].size;
    uint64_t bits = 0;
    switch (formats[dtype].size) {
    case 1:
        return *element;
    case 2:
        memcpy(&bits, element, 2);
        return bits;
    case 4:
        memcpy(&bits, element, 4);
        return bits;
    default:
        memcpy(&bits, element, 8);
        return bits;
    }
}

void fl_set_bits_at(fl_dtype dtype, void *array, size_t index, uint64_t bits) {
    memcpy((unsigned char *)array + index * formats[dtype].size, &bits, formats[dtype].size);
}

double fl_value_at(fl_dtype dtype, const void *array, size_t index) {
    return fl_dtype_decode(dtype, fl_bits_at(dtype, array, index));
}

void fl_from_floats(fl_dtype dtype, void *array, const float *values, size_t count) {
    if (dtype == FL_FP32 || dtype == FL_TF32) {
        memcpy(array, values, count * sizeof *values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        fl_set_bits_at(dtype, array, i, fl_dtype_encode(dtype, values[i]));
    }
}

static void widen_halves(fl_dtype dtype, float *values, const uint16_t *halves, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = widen_half(dtype, halves[i]);
    }
}

void fl_to_floats(fl_dtype dtype, float *values, const void *array, size_t count) {
    if (dtype == FL_FP32 || dtype == FL_TF32) {
        memcpy(values, array, count * sizeof *values);
        return;
    }
    if (dtype == FL_BF16 || dtype == FL_FP16) {
        widen_halves(dtype, values, array, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)fl_value_at(dtype, array, i);
    }
}
