#include "tests/kernels/standin/product.h"

#include <algorithm>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <vector>

namespace standin {
namespace {

std::vector<float> tabulate(fl_dtype dtype) {
    std::vector<float> values(size_t{1} << 16);
    for (size_t bits = 0; bits < values.size(); bits++) {
        values[bits] = (float)fl_dtype_decode(dtype, bits);
    }
    return values;
}

/* `S` is the type of the sums throughout. This takes elements from `first` to every `step`th of
 * `to`. */
template <typename S>
void decode(S *to, size_t step, fl_dtype dtype, const void *array, size_t first, size_t count) {
    const float *table = dtype == FL_FP16 || dtype == FL_BF16 ? values_of(dtype) : nullptr;
    const uint32_t kept_bits = dtype == FL_TF32 ? ~0x1fffU : ~0U;
    for (size_t i = first; i < first + count; i++, to += step) {
        if (table) {
            *to = (S)table[((const uint16_t *)array)[i]];
        } else if (dtype == FL_FP32 || dtype == FL_TF32) {
            *to = (S) __builtin_bit_cast(float, ((const uint32_t *)array)[i] & kept_bits);
        } else {
            *to = (S)fl_value_at(dtype, array, i);
        }
    }
}

template <typename S> void store(fl_dtype dtype, void *array, size_t index, S sum) {
    if (dtype == FL_FP16) {
        ((__half *)array)[index] = __float2half((float)sum);
    } else if (dtype == FL_BF16) {
        ((__nv_bfloat16 *)array)[index] = __float2bfloat16((float)sum);
    } else {
        ((S *)array)[index] = sum;
    }
}

constexpr size_t LANES = 32;

/* sums += panel[from..to][LANES] * factors[from..to], which vectorises along the lanes. */
template <typename S>
void accumulate(S *__restrict__ sums, const S *panel, const S *factors, size_t from, size_t to) {
    for (size_t k = from; k < to; k++) {
#pragma GCC unroll 32
        for (size_t lane = 0; lane < LANES; lane++) {
            sums[lane] += panel[k * LANES + lane] * factors[k];
        }
    }
}

template <typename S>
void multiply_in(const problem &p, const algorithm &how, const void *a, const void *b, void *d) {
    const fl_dtype input = p.rule->dtype;
    const fl_dtype output = fl_dtype_of_product(input);
    const bool biased = p.what.epilogue == CUBLASLT_EPILOGUE_BIAS;
    const size_t k = p.a.rows;
    std::vector<S> right(p.d.columns * k);
    for (size_t column = 0; column < p.d.columns; column++) {
        decode(&right[column * k], 1, input, b, column * p.b.stride, k);
    }
    std::vector<S> panel(k * LANES);
    S bias[LANES] = {};
    for (size_t first = 0; first < p.d.rows; first += LANES) {
        const size_t lanes = std::min(LANES, p.d.rows - first);
        for (size_t lane = 0; lane < lanes; lane++) {
            decode(&panel[lane], LANES, input, a, (first + lane) * p.a.stride, k);
        }
        decode(bias, 1, output, p.what.bias, first, biased ? lanes : 0);
        for (size_t column = 0; column < p.d.columns; column++) {
            const size_t start = (how.splits == 1 ? how.first_k : p.d.columns + column) % k;
            S sums[LANES] = {};
            accumulate(sums, panel.data(), &right[column * k], start, k);
            accumulate(sums, panel.data(), &right[column * k], 0, start);
            for (size_t lane = 0; lane < lanes; lane++) {
                store<S>(output, d, column * p.d.stride + first + lane, sums[lane] + bias[lane]);
            }
        }
    }
}

} // namespace

const float *values_of(fl_dtype dtype) {
    static const std::vector<float> fp16 = tabulate(FL_FP16);
    static const std::vector<float> bf16 = tabulate(FL_BF16);
    return (dtype == FL_FP16 ? fp16 : bf16).data();
}

void multiply(const problem &p, const algorithm &how, const void *a, const void *b, void *d) {
    const fl_dtype input = p.rule->dtype;
    const auto run = input == FL_FP64   ? multiply_in<double>
                     : input == FL_INT8 ? multiply_in<int32_t>
                                        : multiply_in<float>;
    run(p, how, a, b, d);
}

} // namespace standin
