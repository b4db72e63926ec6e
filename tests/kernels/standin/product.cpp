#include "tests/kernels/standin/product.h"

#include <algorithm>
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

double element(fl_dtype dtype, const void *array, size_t index) {
    switch (dtype) {
    case FL_FP32:
        return ((const float *)array)[index];
    case FL_TF32:
        return __builtin_bit_cast(float, ((const uint32_t *)array)[index] & ~0x1fffU);
    case FL_FP16:
    case FL_BF16:
        return values_of(dtype)[((const uint16_t *)array)[index]];
    default:
        return fl_value_at(dtype, array, index);
    }
}

/* `S` is the type of the sums. The inner loop runs along m, where it vectorises. */
template <typename S>
void multiply_in(const problem &p, const algorithm &how, const void *a, const void *b, void *d) {
    constexpr size_t LANES = 8;
    const fl_dtype input = p.rule->dtype;
    const fl_dtype output = fl_dtype_of_product(input);
    const size_t m = p.d.rows;
    const size_t k = p.a.rows;
    std::vector<S> right(p.d.columns * k);
    for (size_t i = 0; i < right.size(); i++) {
        right[i] = (S)element(input, b, i / k * p.b.stride + i % k);
    }
    std::vector<S> panel(k * LANES);
    for (size_t first = 0; first < m; first += LANES) {
        const size_t lanes = std::min(LANES, m - first);
        for (size_t i = 0; i < lanes * k; i++) {
            panel[i % k * LANES + i / k] =
                (S)element(input, a, (first + i / k) * p.a.stride + i % k);
        }
        for (size_t column = 0; column < p.d.columns; column++) {
            S sums[LANES] = {};
            size_t at = (how.splits == 1 ? how.first_k : p.d.columns + column) % k;
            for (size_t step = 0; step < k; step++, at = at + 1 < k ? at + 1 : 0) {
                const S factor = right[column * k + at];
                for (size_t lane = 0; lane < LANES; lane++) {
                    sums[lane] += panel[at * LANES + lane] * factor;
                }
            }
            for (size_t lane = 0; lane < lanes; lane++) {
                const bool biased = p.what.epilogue == CUBLASLT_EPILOGUE_BIAS;
                const S sum =
                    sums[lane] + (biased ? (S)element(output, p.what.bias, first + lane) : 0);
                fl_set_bits_at(output, d, column * p.d.stride + first + lane,
                               fl_dtype_encode(output, sum));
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
