/* The data types of stored values, and conversions between their bits and numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    FL_FP32,
    FL_FP64,
    FL_FP16,
    FL_BF16,
    FL_INT8,
    FL_TF32, /* stored as fp32; a product may drop all but 10 bits of the mantissa */
    FL_FP8,  /* e4m3: no infinity, and one NaN of each sign */
    FL_INT32,
    FL_INT64,
    FL_DTYPE_COUNT,
} fl_dtype;

const char *fl_dtype_name(fl_dtype dtype);
size_t fl_dtype_size(fl_dtype dtype);
bool fl_dtype_is_integer(fl_dtype dtype);

/* Stored mantissa bits, which are the lowest. The exponent follows, then the sign. */
unsigned fl_dtype_mantissa_bits(fl_dtype dtype);

/* The largest relative error of rounding to the type; 0 for integers. */
double fl_dtype_roundoff(fl_dtype dtype);

/* What a product of two `operand` matrices is stored as: int32 for int8, bf16 for fp8, fp32 for
 * tf32, and otherwise the same type. */
fl_dtype fl_dtype_of_product(fl_dtype operand);

/* Rounds to nearest, ties to even. Integers and fp8 saturate; NaN becomes integer 0. */
uint64_t fl_dtype_encode(fl_dtype dtype, double value);
double fl_dtype_decode(fl_dtype dtype, uint64_t bits);

/* Element `index` of a host array of `dtype`, as bits or as a number. */
uint64_t fl_bits_at(fl_dtype dtype, const void *array, size_t index);
void fl_set_bits_at(fl_dtype dtype, void *array, size_t index, uint64_t bits);
double fl_value_at(fl_dtype dtype, const void *array, size_t index);

/* Whole arrays, rounding as fl_dtype_encode does. The arrays must not overlap. */
void fl_from_floats(fl_dtype dtype, void *array, const float *values, size_t count);
void fl_to_floats(fl_dtype dtype, float *values, const void *array, size_t count);
