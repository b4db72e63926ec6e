/* Elementwise kernels on a row of floats. The build sets the table's name, FL_TABLE. */
#include "kernels/cpu/vector/kernels.h"
#include "kernels/cpu/vector/vector.h"

#include <math.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef int32_t integers __attribute__((vector_size(VECTOR_BYTES)));

/* Adding it leaves a float's nearest integer in the low bits of the mantissa. */
#define ROUNDER 0x1.8p23F

ALWAYS_INLINE vector choose(integers mask, vector yes, vector no) {
    return (vector)((mask & (integers)yes) | (~mask & (integers)no));
}

/* `b` where either is NaN. */
ALWAYS_INLINE vector larger(vector a, vector b) {
#if defined(__AVX512F__)
    return _mm512_max_ps(a, b);
#elif defined(__AVX2__)
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

ALWAYS_INLINE vector magnitude(vector x) {
    return (vector)((integers)x & INT32_MAX);
}

ALWAYS_INLINE float largest_lane(vector x) {
    float largest = x[0];
#pragma GCC unroll 16
    for (size_t i = 1; i < LANES; i++) {
        largest = x[i] > largest ? x[i] : largest;
    }
    return largest;
}

/* 2^x for x from -126 to 127, by a minimax polynomial of relative error 1e-7. NaN gives NaN. */
ALWAYS_INLINE vector two_to(vector x) {
    typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
    const vector shifted = x + (ROUNDER + 127);
    const vector f = x - (shifted - (ROUNDER + 127));
    vector p = 0.00132647352F * f + 0.00967151754F;
    p = p * f + 0.0555073377F;
    p = p * f + 0.24022242F;
    p = p * f + 0.693146978F;
    p = p * f + 1;
    return p * (vector)((words)shifted << 23);
}

/* e^x for x up to 0. Below 2^-100 it is 0, so that no later product meets slow denormals. */
ALWAYS_INLINE vector decay(vector x) {
    const vector power = x * (float)M_LOG2E;
    return (vector)(~(power < -100) & (integers)two_to(power));
}

/* x P(Z <= x) for a standard normal Z. log2 P(Z > t) is a minimax polynomial up to t = 6, where
 * the tail is 1e-9; the result is within 3e-7 of the true one. */
static void gelu(float *to, const float *from, size_t n) {
#pragma GCC unroll 2
    for (size_t i = 0; i < n; i += LANES) {
        const vector x = load(from + i, n - i);
        const vector t = magnitude(x);
        vector p = 2.81553364e-05F * t - 0.000718191703F;
        p = p * t + 0.00789215617F;
        p = p * t - 0.0530976745F;
        p = p * t - 0.459012462F;
        p = p * t - 1.15112545F;
        const vector tail = (vector)((t < 6) & (integers)two_to(p * t - 1));
        store(to + i, x * choose(x < 0, tail, 1 - tail), n - i);
    }
}

/* x (1 + tanh u) / 2, which is x times the logistic function of 2u. */
static void gelu_tanh(float *to, const float *from, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        const vector x = load(from + i, n - i);
        const vector twice_u = (float)(M_2_SQRTPI * M_SQRT2) * (x + 0.044715F * x * x * x);
        const vector e = decay(-magnitude(twice_u));
        store(to + i, x * choose(x < 0, e, splat(1)) / (1 + e), n - i);
    }
}

static void softmax(float *to, const float *from, size_t n) {
    vector tops = splat(-INFINITY);
    for (size_t i = 0; i < n; i += LANES) {
        tops = larger(tops, load_or(from + i, n - i, -INFINITY));
    }
    const float top = largest_lane(tops);
    vector sums = {0};
    for (size_t i = 0; i < n; i += LANES) {
        const vector e = decay(load_or(from + i, n - i, -INFINITY) - top);
        sums += e;
        store(to + i, e, n - i);
    }
    const float scale = 1 / add_lanes(sums);
    for (size_t i = 0; i < n; i += LANES) {
        store(to + i, load(to + i, n - i) * scale, n - i);
    }
}

static void layer_norm(float *to, const float *from, const float *gamma, const float *beta,
                       float epsilon, size_t n) {
    const float mean = add_lanes(sum_lanes(from, NULL, 0, n).sum) / (float)n;
    const float variance = add_lanes(sum_lanes(from, NULL, mean, n).energy) / (float)n;
    const float scale = 1 / sqrtf(variance + epsilon);
    for (size_t i = 0; i < n; i += LANES) {
        const vector normal = (load(from + i, n - i) - mean) * scale;
        store(to + i, normal * load(gamma + i, n - i) + load(beta + i, n - i), n - i);
    }
}

static void add(float *to, const float *left, const float *right, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        store(to + i, load(left + i, n - i) + load(right + i, n - i), n - i);
    }
}

static void dequantise(float *to, const int32_t *from, float row_scale, const float *column_scales,
                       const float *bias, size_t n) {
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        to[i] = (float)from[i] * (row_scale * column_scales[i]) + (bias ? bias[i] : 0);
    }
}

static float quantise(int8_t *to, const float *from, const float *smoothing, size_t n) {
    vector tops = {0};
    vector not_finite = {0};
    for (size_t i = 0; i < n; i += LANES) {
        const vector u = load(from + i, n - i) * load(smoothing + i, n - i);
        tops = larger(tops, magnitude(u));
        not_finite += u * 0;
    }
    const float top = largest_lane(tops) + add_lanes(not_finite);
    const float factor = INT8_MAX / top;
    if (!isfinite(factor)) {
        memset(to, 0, n);
        return top / INT8_MAX;
    }
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        to[i] = (int8_t)(int32_t)rintf(from[i] * smoothing[i] * factor);
    }
    return top / INT8_MAX;
}

ALWAYS_INLINE float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The nearest bf16, in the high half. */
ALWAYS_INLINE uint32_t round_to_bf16(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
    return ((bits & INT32_MAX) > 0x7f800000 ? bits | 0x400000 : rounded) & 0xffff0000;
}

static void widen(fl_dtype dtype, float *to, const void *from, size_t n) {
    const uint16_t *halves = from;
    size_t done = 0;
    if (dtype == FL_BF16) {
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            to[i] = from_bits((uint32_t)halves[i] << 16);
        }
        return;
    }
#ifdef __AVX2__
    for (; dtype == FL_FP16 && done + 8 <= n; done += 8) {
        _mm256_storeu_ps(to + done, _mm256_cvtph_ps(_mm_loadu_si128((const void *)&halves[done])));
    }
    for (; dtype == FL_FP16 && done < n; done++) {
        to[done] = _cvtsh_ss(halves[done]);
    }
#endif
    if (done < n) {
        fl_to_floats(dtype, to, from, n);
    }
}

static void narrow(fl_dtype dtype, void *to, const float *from, size_t n) {
    uint16_t *halves = to;
    size_t done = 0;
    if (dtype == FL_BF16) {
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            halves[i] = (uint16_t)(round_to_bf16(from[i]) >> 16);
        }
        return;
    }
#ifdef __AVX2__
    for (; dtype == FL_FP16 && done + 8 <= n; done += 8) {
        _mm_storeu_si128((void *)&halves[done],
                         _mm256_cvtps_ph(_mm256_loadu_ps(from + done), _MM_FROUND_TO_NEAREST_INT));
    }
    for (; dtype == FL_FP16 && done < n; done++) {
        halves[done] = _cvtss_sh(from[done], _MM_FROUND_TO_NEAREST_INT);
    }
#endif
    if (done < n) {
        fl_from_floats(dtype, to, from, n);
    }
}

static const float *round_to(fl_dtype dtype, float *values, size_t n) {
    enum {
        PIECE = 256
    };
    if (dtype == FL_BF16) {
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            values[i] = from_bits(round_to_bf16(values[i]));
        }
        return values;
    }
    uint16_t halves[PIECE];
    for (size_t i = 0; dtype != FL_FP32 && i < n; i += PIECE) {
        const size_t count = n - i < PIECE ? n - i : PIECE;
        narrow(dtype, halves, values + i, count);
        widen(dtype, values + i, halves, count);
    }
    return values;
}

static void widen_to_doubles(fl_dtype dtype, double *to, const void *from, size_t n) {
    const int8_t *bytes = from;
    const int32_t *words = from;
    const float *floats = from;
    /* The compiler makes one loop for each type. */
    for (size_t i = 0; i < n; i++) {
        to[i] = dtype == FL_FP32 ? floats[i] : (double)(dtype == FL_INT8 ? bytes[i] : words[i]);
    }
}

static bool has_nan(fl_dtype dtype, const void *values, size_t n) {
    int found = 0;
    if (dtype == FL_FP32) {
#pragma omp simd reduction(| : found)
        for (size_t i = 0; i < n; i++) {
            found |= isnan(((const float *)values)[i]) != 0;
        }
    } else if (dtype == FL_FP16 || dtype == FL_BF16) {
        const int infinity = dtype == FL_FP16 ? 0x7c00 : 0x7f80;
#pragma omp simd reduction(| : found)
        for (size_t i = 0; i < n; i++) {
            found |= (((const uint16_t *)values)[i] & INT16_MAX) > infinity;
        }
    } else if (!fl_dtype_is_integer(dtype)) {
        for (size_t i = 0; i < n; i++) {
            found |= isnan(fl_value_at(dtype, values, i)) != 0;
        }
    }
    return found;
}

const fl_row_kernels FL_TABLE = {
    .widen = widen,
    .narrow = narrow,
    .widen_to_doubles = widen_to_doubles,
    .round = round_to,
    .has_nan = has_nan,
    .add = add,
    .gelu = gelu,
    .gelu_tanh = gelu_tanh,
    .softmax = softmax,
    .layer_norm = layer_norm,
    .dequantise = dequantise,
    .quantise = quantise,
};
