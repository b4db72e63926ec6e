/* Attention's batched products. They are our own kernels: cuBLAS has one level of strides, and
 * does not promise that a row's bits are the same for every m and batch. */
#include "kernels/cuda/tensor.cuh"

/* fp32 runs on ordinary cores: a block takes a square of C, and a thread 4 by 4 values of it. */
constexpr unsigned SQUARE = 32;
constexpr unsigned PATCH = 4;
constexpr unsigned DEPTH = 16;
constexpr unsigned SQUARE_THREADS = SQUARE * SQUARE / (PATCH * PATCH);

/* Which part of which matrix is piece number `index`, when C is cut into pieces of one size. */
typedef struct {
    unsigned matrix;
    unsigned row;
    unsigned column;
} piece;

FL_INLINE piece piece_at(const fl_product &product, unsigned index, unsigned rows,
                         unsigned columns) {
    const unsigned across = (unsigned)fl_runs(product.n, columns);
    const unsigned down = (unsigned)fl_runs(product.m, rows);
    return {index / across / down, index / across % down * rows, index % across * columns};
}

static size_t count_pieces(const fl_product *product, unsigned rows, unsigned columns) {
    return product->images * product->heads * fl_runs(product->m, rows) *
           fl_runs(product->n, columns);
}

template <typename T, bool TRANSPOSED>
static __global__ void __launch_bounds__(FL_BLOCK) tensor_product(const fl_product product) {
    const piece own = piece_at(product, fl_warp_index(), FL_STRIP_ROWS,
                               TRANSPOSED ? FL_QUAD_COLUMNS : FL_WIDE_COLUMNS);
    const size_t heads = product.heads;
    if (own.matrix >= product.images * heads) {
        return;
    }
    const auto a = fl_matrix_at<T>(product.a, own.matrix, heads, product.m, product.k, false);
    const auto b = fl_matrix_at<T>(product.b, own.matrix, heads, TRANSPOSED ? product.n : product.k,
                                   TRANSPOSED ? product.k : product.n, false);
    const auto c = fl_matrix_at<T>(product.c, own.matrix, heads, product.m, product.n, false);
    fl_sums sums[2] = {};
    for (unsigned k = 0; k < product.k; k += FL_QUAD_COLUMNS) {
        const fl_fragment<T> fragment = fl_load_fragment(a, own.row, k);
        if (TRANSPOSED) {
            fl_multiply_transposed(sums[0], fragment, b, own.column, k);
        } else {
            fl_multiply_plain(sums, fragment, b, own.column, k);
        }
    }
    if (TRANSPOSED) {
        fl_store_sums(c, own.row, own.column + fl_member() * FL_CHUNK, sums[0], product.scale);
    } else {
        fl_store_wide_sums(c, own.row, own.column, sums, product.scale);
    }
}

/* Rows are padded so that transposing writes spread over the banks. */
typedef float panel[DEPTH][SQUARE + PATCH];

/* Fills `to` as [k][line], from a matrix whose lines are its rows or else its columns. */
FL_INLINE void load_panel(panel to, const fl_matrix<float> &from, bool lines_are_rows,
                          unsigned first_line, unsigned first_k) {
#pragma unroll
    for (unsigned step = 0; step < DEPTH * SQUARE / SQUARE_THREADS; step++) {
        const unsigned i = step * SQUARE_THREADS + threadIdx.x;
        const unsigned k = lines_are_rows ? i % DEPTH : i / SQUARE;
        const unsigned line = lines_are_rows ? i / DEPTH : i % SQUARE;
        const unsigned row = lines_are_rows ? first_line + line : first_k + k;
        const unsigned column = lines_are_rows ? first_k + k : first_line + line;
        const bool inside = row < from.rows && column < from.columns;
        to[k][line] = inside ? from.data[row * from.stride + column] : 0;
    }
}

FL_INLINE void add_outer_product(float *__restrict__ sums, const float *left, const float *right) {
#pragma unroll
    for (size_t row = 0; row < PATCH; row++) {
#pragma unroll
        for (size_t column = 0; column < PATCH; column++) {
            sums[row * PATCH + column] = fmaf(left[row], right[column], sums[row * PATCH + column]);
        }
    }
}

static __global__ void __launch_bounds__(SQUARE_THREADS) float_product(const fl_product product) {
    __shared__ __align__(16) panel left;
    __shared__ __align__(16) panel right;
    const piece own = piece_at(product, blockIdx.x, SQUARE, SQUARE);
    const size_t heads = product.heads;
    const bool transposed = product.b_transposed;
    const auto a = fl_matrix_at<float>(product.a, own.matrix, heads, product.m, product.k, false);
    const auto b =
        fl_matrix_at<float>(product.b, own.matrix, heads, transposed ? product.n : product.k,
                            transposed ? product.k : product.n, false);
    const auto c = fl_matrix_at<float>(product.c, own.matrix, heads, product.m, product.n, false);
    const unsigned row = threadIdx.x / (SQUARE / PATCH) * PATCH;
    const unsigned column = threadIdx.x % (SQUARE / PATCH) * PATCH;
    const bool inside = own.row + row < c.rows && own.column + column < c.columns;
    float sums[PATCH * PATCH] = {};
    for (unsigned first_k = 0; first_k < product.k; first_k += DEPTH) {
        load_panel(left, a, true, own.row, first_k);
        load_panel(right, b, transposed, own.column, first_k);
        __syncthreads();
        for (unsigned k = 0; inside && k < DEPTH; k++) {
            add_outer_product(sums, left[k] + row, right[k] + column);
        }
        __syncthreads();
    }
#pragma unroll
    for (unsigned i = 0; i < PATCH * PATCH; i++) {
        const unsigned c_row = own.row + row + i / PATCH;
        const unsigned c_column = own.column + column + i % PATCH;
        if (c_row < c.rows && c_column < c.columns) {
            c.data[c_row * c.stride + c_column] = sums[i] * product.scale;
        }
    }
}

template <typename T> static void launch_on_tensor_cores(fl_cuda *cuda, const fl_product *product) {
    const bool transposed = product->b_transposed;
    const size_t warps =
        count_pieces(product, FL_STRIP_ROWS, transposed ? FL_QUAD_COLUMNS : FL_WIDE_COLUMNS);
    const auto kernel = transposed ? tensor_product<T, true> : tensor_product<T, false>;
    FL_LAUNCH(kernel, fl_warp_grid(warps), dim3(FL_BLOCK), cuda->stream, *product);
}

void fl_cuda_run_product(fl_device *device, const fl_product *product) {
    fl_cuda *cuda = fl_cuda_enter(device);
    const size_t most_pieces = count_pieces(product, FL_STRIP_ROWS, FL_QUAD_COLUMNS);
    if (!cuda || most_pieces == 0 || !fl_countable(cuda, most_pieces)) {
        return;
    }
    if (product->dtype == FL_FP16) {
        launch_on_tensor_cores<__half>(cuda, product);
    } else if (product->dtype == FL_BF16) {
        launch_on_tensor_cores<__nv_bfloat16>(cuda, product);
    } else {
        FL_LAUNCH(float_product, dim3((unsigned)count_pieces(product, SQUARE, SQUARE)),
                  dim3(SQUARE_THREADS), cuda->stream, *product);
    }
    fl_check_launch(cuda);
}
