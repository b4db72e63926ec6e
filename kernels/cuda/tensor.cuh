/* Products of 16-bit matrices on tensor cores, one warp for each *strip* of 16 rows.
 *
 * In PTX's mma.m16n8k16, lane 4 * quad + member holds parts of A's and C's rows `quad` and
 * `quad + 8`, and of B's column `quad`. A sum may take k in any order, and a tile may stand for
 * any eight columns. Both are chosen here so that whatever a lane reads or writes is a chunk. So
 * operands go from the cache straight to registers, and one product's output is the next one's A
 * with no exchange among lanes. */
#pragma once

#include "kernels/cuda/team.cuh"

constexpr unsigned FL_QUAD = 4;
constexpr unsigned FL_QUADS = FL_WARP / FL_QUAD;
constexpr unsigned FL_STRIP_ROWS = 2 * FL_QUADS;
constexpr unsigned FL_QUAD_COLUMNS = FL_QUAD * FL_CHUNK; /* a chunk for each member */
constexpr unsigned FL_WIDE_COLUMNS = FL_QUADS * FL_CHUNK;

/* c += a b, with registers in PTX's order. The last argument only selects the type. */
#ifdef __CUDACC__
#define FL_MMA(type)                                                                               \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                    \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                 \
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

FL_INLINE void fl_mma(float *c, const uint32_t *a, const uint32_t *b, const __half *) {
    FL_MMA("f16");
}

FL_INLINE void fl_mma(float *c, const uint32_t *a, const uint32_t *b, const __nv_bfloat16 *) {
    FL_MMA("bf16");
}
#endif

FL_INLINE unsigned fl_quad() {
    return threadIdx.x % FL_WARP / FL_QUAD;
}

FL_INLINE unsigned fl_member() {
    return threadIdx.x % FL_QUAD;
}

/* The warp's number in a grid of FL_BLOCK threads a block. */
FL_INLINE unsigned fl_warp_index() {
    return blockIdx.x * (FL_BLOCK / FL_WARP) + threadIdx.x / FL_WARP;
}

static inline dim3 fl_warp_grid(size_t warps) {
    return dim3((unsigned)fl_runs(warps, FL_BLOCK / FL_WARP));
}

/* One matrix of an operand. It reads as zeros outside its bounds. */
template <typename T> struct fl_matrix {
    T *data;
    size_t stride;
    unsigned rows;
    unsigned columns;
    bool whole; /* as for fl_load */
};

template <typename T>
FL_INLINE fl_matrix<T> fl_matrix_at(const fl_operand &operand, unsigned index, size_t heads,
                                    size_t rows, size_t columns, bool whole) {
    return {(T *)operand.data + fl_matrix_start(operand, index, heads), operand.row_stride,
            (unsigned)rows, (unsigned)columns, whole};
}

template <typename T>
FL_INLINE fl_chunk<T> fl_load(const fl_matrix<T> &matrix, unsigned row, unsigned column) {
    return fl_load(matrix.data + row * matrix.stride, column,
                   row < matrix.rows ? matrix.columns : 0, matrix.whole);
}

/* A lane's part of FL_QUAD_COLUMNS columns of a strip: a chunk of each of its two rows. */
template <typename T> struct fl_fragment { fl_chunk<T> rows[2]; };

/* The same, as sums. */
typedef struct {
    float rows[2][FL_CHUNK];
} fl_sums;

template <typename T>
FL_INLINE fl_fragment<T> fl_load_fragment(const fl_matrix<T> &a, unsigned row, unsigned k) {
    const unsigned column = k + fl_member() * FL_CHUNK;
    return {{fl_load(a, row + fl_quad(), column), fl_load(a, row + FL_QUADS + fl_quad(), column)}};
}

/* Stores `scale * sums`; `column` is where this lane's chunks start. */
template <typename T>
FL_INLINE void fl_store_sums(const fl_matrix<T> &c, unsigned row, unsigned column, fl_sums sums,
                             float scale) {
#pragma unroll
    for (unsigned side = 0; side < 2; side++) {
        const unsigned own_row = row + side * FL_QUADS + fl_quad();
        fl_scale(sums.rows[side], scale);
        if (own_row < c.rows) {
            fl_store(c.data + own_row * c.stride, column, c.columns, fl_pack<T>(sums.rows[side]),
                     c.whole);
        }
    }
}

/* One tile, over FL_QUAD_COLUMNS values of k; `b` holds this member's k of this quad's column. */
template <typename T>
FL_INLINE void fl_multiply_tile(float *c, const fl_fragment<T> &a, fl_chunk<T> b) {
#pragma unroll
    for (unsigned word = 0; word < 4; word += 2) {
        const uint32_t left[4] = {a.rows[0].words[word], a.rows[1].words[word],
                                  a.rows[0].words[word + 1], a.rows[1].words[word + 1]};
        fl_mma(c, left, b.words + word, (const T *)NULL);
    }
}

/* Adds one step of k to FL_QUAD_COLUMNS columns from `column`, for B stored as [n][k]. The lane's
 * sums are those from column + member * 8. */
template <typename T>
FL_INLINE void fl_multiply_transposed(fl_sums &sums, const fl_fragment<T> &a, const fl_matrix<T> &b,
                                      unsigned column, unsigned k) {
    const unsigned first = column + fl_quad() / 2 * FL_CHUNK + fl_quad() % 2;
    fl_chunk<T> chunks[FL_CHUNK / 2];
#pragma unroll
    for (unsigned tile = 0; tile < FL_CHUNK / 2; tile++) {
        chunks[tile] = fl_load(b, first + 2 * tile, k + fl_member() * FL_CHUNK);
    }
#pragma unroll
    for (size_t tile = 0; tile < FL_CHUNK / 2; tile++) {
        float *upper = sums.rows[0] + 2 * tile;
        float *lower = sums.rows[1] + 2 * tile;
        float c[4] = {upper[0], upper[1], lower[0], lower[1]};
        fl_multiply_tile(c, a, chunks[tile]);
        upper[0] = c[0];
        upper[1] = c[1];
        lower[0] = c[2];
        lower[1] = c[3];
    }
}

/* Adds one step of k to FL_WIDE_COLUMNS columns from `column`, for B stored as [k][n]. Each lane
 * transposes an 8 by 8 square of B. Its sums[i] are those from column + (2 * member + i) * 8. */
template <typename T>
FL_INLINE void fl_multiply_plain(fl_sums *sums, const fl_fragment<T> &a, const fl_matrix<T> &b,
                                 unsigned column, unsigned k) {
    fl_chunk<T> square[FL_CHUNK];
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        square[i] = fl_load(b, k + fl_member() * FL_CHUNK + i, column + fl_quad() * FL_CHUNK);
    }
#pragma unroll
    for (unsigned tile = 0; tile < FL_CHUNK; tile++) {
        fl_chunk<T> chunk;
#pragma unroll
        for (unsigned word = 0; word < 4; word++) {
            chunk.words[word] =
                __byte_perm(square[2 * word].words[tile / 2], square[2 * word + 1].words[tile / 2],
                            tile % 2 ? 0x7632 : 0x5410);
        }
        float c[4] = {sums[0].rows[0][tile], sums[1].rows[0][tile], sums[0].rows[1][tile],
                      sums[1].rows[1][tile]};
        fl_multiply_tile(c, a, chunk);
        sums[0].rows[0][tile] = c[0];
        sums[1].rows[0][tile] = c[1];
        sums[0].rows[1][tile] = c[2];
        sums[1].rows[1][tile] = c[3];
    }
}

template <typename T>
FL_INLINE void fl_store_wide_sums(const fl_matrix<T> &c, unsigned row, unsigned column,
                                  const fl_sums *sums, float scale) {
    fl_store_sums(c, row, column + 2 * fl_member() * FL_CHUNK, sums[0], scale);
    fl_store_sums(c, row, column + (2 * fl_member() + 1) * FL_CHUNK, sums[1], scale);
}
