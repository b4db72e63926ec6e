/* Checksums in a sweep of their own: of any type and width, and of a product's operands. Sums run
 * in the same order as in the fused pass. */
#include "kernels/cuda/checksum.cuh"

#include <cuda_fp8.h>

/* Matrices of `matrix_rows` rows each, `rows` rows in all. */
typedef struct {
    fl_dtype dtype;
    fl_operand operand;
    size_t heads;
    size_t matrix_rows;
    size_t rows;
    size_t columns;
    size_t element_bytes;
} row_source;

template <typename T, typename S>
FL_INLINE void load_as(S *values, const row_source &source, size_t start, unsigned column) {
    fl_load_values(values, (const T *)source.operand.data + start, column,
                   (unsigned)source.columns);
}

template <typename S>
FL_INLINE void load(S *values, const row_source &source, size_t start, unsigned column) {
    switch (source.dtype) {
    case FL_FP16:
        return load_as<__half>(values, source, start, column);
    case FL_BF16:
        return load_as<__nv_bfloat16>(values, source, start, column);
    case FL_FP8:
        return load_as<__nv_fp8_e4m3>(values, source, start, column);
    case FL_FP64:
        return load_as<double>(values, source, start, column);
    case FL_INT8:
        return load_as<int8_t>(values, source, start, column);
    case FL_INT32:
        return load_as<int32_t>(values, source, start, column);
    default:
        return load_as<float>(values, source, start, column);
    }
}

/* Gives the row's start, in elements. The sweeps wait for one chunk at a time, so the whole row is
 * first sent for. */
FL_INLINE size_t fetch_row(const row_source &source, unsigned row) {
    const unsigned matrix_rows = (unsigned)source.matrix_rows;
    const size_t start = fl_matrix_start(source.operand, row / matrix_rows, source.heads) +
                         row % matrix_rows * source.operand.row_stride;
#ifdef __CUDACC__
    constexpr size_t CACHE_SECTOR = 32;
    const char *bytes = (const char *)source.operand.data + start * source.element_bytes;
    for (size_t offset = threadIdx.x * CACHE_SECTOR; offset < source.columns * source.element_bytes;
         offset += blockDim.x * CACHE_SECTOR) {
        asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(bytes + offset)));
    }
#endif
    return start;
}

template <typename S>
static __global__ void __launch_bounds__(FL_LARGEST_TEAM)
    observe_rows(const row_source source, const fl_checksum sums) {
    const unsigned row = fl_team_row();
    if (row >= source.rows) {
        return;
    }
    const fl_expectation first = fl_load_expectation(sums, row);
    const size_t start = fetch_row(source, row);
    for (unsigned tile = 0; tile < sums.tiles; tile++) {
        const fl_tile span = fl_tile_at(sums, tile, (unsigned)source.columns);
        S totals[2] = {};
        for (unsigned chunk = span.first / (blockDim.x * FL_CHUNK);
             fl_team_column(chunk) < span.end; chunk++) {
            S values[FL_CHUNK];
            load(values, source, start, fl_team_column(chunk));
            fl_add_observed(totals, values, fl_team_column(chunk), span);
        }
        fl_judge_tile(sums, row, tile, first, totals);
    }
}

/* For a product, `sums.weight_sums` has a row for each matrix, and `energies` has each |B|^2. */
template <typename S>
static __global__ void __launch_bounds__(FL_LARGEST_TEAM)
    expect_rows(const row_source source, const fl_checksum sums, const float *energies,
                double scale) {
    const unsigned row = fl_team_row();
    if (row >= source.rows) {
        return;
    }
    const unsigned columns = (unsigned)source.columns;
    const size_t matrix = row / (unsigned)source.matrix_rows;
    const size_t start = fetch_row(source, row);
    const double energy_scale = energies ? scale * scale * energies[matrix] / columns : 1;
    for (unsigned tile = 0; tile < sums.tiles; tile++) {
        const S *weight_sums = (const S *)sums.weight_sums + (matrix + tile) * columns;
        S totals[2] = {};
        for (unsigned chunk = 0; fl_team_column(chunk) < columns; chunk++) {
            S values[FL_CHUNK];
            S weights[FL_CHUNK];
            fl_load_values(weights, weight_sums, fl_team_column(chunk), columns);
            load(values, source, start, fl_team_column(chunk));
            fl_add_expected(totals, values, weights, tile);
        }
        fl_store_expected(sums, row, tile, totals, scale, energy_scale);
    }
}

/* B 1, [matrices][k], and |B|^2, [matrices]. A block takes a matrix, and a thread a value of k. */
template <typename T>
static __global__ void sum_right_operand(const fl_product product, float *sums, float *energies) {
    const T *b = (const T *)product.b.data + fl_matrix_start(product.b, blockIdx.x, product.heads);
    const size_t n_stride = product.b_transposed ? product.b.row_stride : 1;
    const size_t k_stride = product.b_transposed ? 1 : product.b.row_stride;
    float energy[1] = {};
    for (size_t k = threadIdx.x; k < product.k; k += blockDim.x) {
        float sum = 0;
        for (size_t n = 0; n < product.n; n++) {
            const float value = (float)b[n * n_stride + k * k_stride];
            sum += value;
            energy[0] = fmaf(value, value, energy[0]);
        }
        sums[blockIdx.x * product.k + k] = sum;
    }
    fl_team_reduce(FL_SUM, energy);
    if (threadIdx.x == 0) {
        energies[blockIdx.x] = energy[0];
    }
}

static bool has_work(fl_cuda *cuda, const row_source &source) {
    return source.rows > 0 && fl_countable(cuda, source.rows) && fl_countable(cuda, source.columns);
}

static void observe(fl_cuda *cuda, const row_source &source, const fl_checksum &sums) {
    if (has_work(cuda, source)) {
        const dim3 block = fl_team_block(source.columns);
        const auto kernel = sums.precision == FL_FP64 ? observe_rows<double> : observe_rows<float>;
        FL_LAUNCH(kernel, fl_team_grid(source.rows, block), block, cuda->stream, source, sums);
        fl_check_launch(cuda);
    }
}

static void expect(fl_cuda *cuda, const row_source &source, const fl_checksum &sums,
                   const float *energies, double scale) {
    if (has_work(cuda, source)) {
        const dim3 block = fl_team_block(source.columns);
        const auto kernel = sums.precision == FL_FP64 ? expect_rows<double> : expect_rows<float>;
        FL_LAUNCH(kernel, fl_team_grid(source.rows, block), block, cuda->stream, source, sums,
                  energies, scale);
        fl_check_launch(cuda);
    }
}

static row_source dense_source(fl_dtype dtype, const void *matrix, size_t rows, size_t columns) {
    return {dtype, {(void *)matrix, columns, 0, 0}, 1, rows, rows, columns, fl_dtype_size(dtype)};
}

void fl_cuda_observe(fl_cuda *cuda, const fl_checksum *sums, fl_dtype dtype, const void *y,
                     size_t rows, size_t columns) {
    observe(cuda, dense_source(dtype, y, rows, columns), *sums);
}

void fl_cuda_expect(fl_cuda *cuda, const fl_checksum *sums, fl_dtype dtype, const void *x,
                    size_t rows, size_t columns) {
    expect(cuda, dense_source(dtype, x, rows, columns), *sums, NULL, 1);
}

static row_source product_source(const fl_product *product, fl_operand operand, size_t columns) {
    const size_t rows = product->images * product->heads * product->m;
    return {product->dtype,
            operand,
            product->heads,
            product->m,
            rows,
            columns,
            fl_dtype_size(product->dtype)};
}

static fl_checksum product_sums(const fl_product *product, fl_checksum sums,
                                const float *weight_sums) {
    sums.tiles = 1;
    sums.tile_columns = product->n;
    sums.precision = FL_FP32;
    sums.weight_sums = weight_sums;
    sums.bias_sums = NULL;
    return sums;
}

void fl_cuda_expect_product(fl_device *device, const fl_product *product, const fl_checksum *sums) {
    fl_cuda *cuda = fl_cuda_enter(device);
    const row_source source = product_source(product, product->a, product->k);
    if (!cuda || !has_work(cuda, source)) {
        return;
    }
    const size_t matrices = product->images * product->heads;
    float *b_sums = (float *)fl_cuda_scratch(cuda, matrices * (product->k + 1) * sizeof(float));
    if (!b_sums) {
        return;
    }
    float *energies = b_sums + matrices * product->k;
    const auto kernel = product->dtype == FL_FP16   ? sum_right_operand<__half>
                        : product->dtype == FL_BF16 ? sum_right_operand<__nv_bfloat16>
                                                    : sum_right_operand<float>;
    FL_LAUNCH(kernel, dim3((unsigned)matrices), dim3(2 * FL_WARP), cuda->stream, *product, b_sums,
              energies);
    fl_check_launch(cuda);
    expect(cuda, source, product_sums(product, *sums, b_sums), energies, product->scale);
}

void fl_cuda_observe_product(fl_device *device, const fl_product *product,
                             const fl_checksum *sums) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (cuda) {
        observe(cuda, product_source(product, product->c, product->n),
                product_sums(product, *sums, NULL));
    }
}
