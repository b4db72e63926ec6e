/* The *chunk*: eight neighbouring elements of a row, which one thread moves in 16-byte accesses.
 * Ragged ends and unaligned rows go element by element, and hold the same elements, so alignment
 * changes no result.
 *
 * Kernels are compiled without contraction and write fma() where they want it, so the same
 * expression gives the same bits in every kernel. */
#pragma once

#include "kernels/cuda/state.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <string.h>

#define FL_INLINE static __device__ __forceinline__

constexpr unsigned FL_CHUNK = 8;

template <typename T> struct alignas(sizeof(T) == 1 ? 8 : 16) fl_chunk {
    uint32_t words[2 * sizeof(T)];
};

static inline FL_HOST_DEVICE bool fl_aligned(const void *pointer, size_t alignment = 16) {
    return (uintptr_t)pointer % alignment == 0;
}

/* The chunk at `column`, with zeros from `columns` on. `whole`, a constant, promises that the row
 * is aligned and that `columns` is a multiple of eight. */
template <typename T>
FL_INLINE fl_chunk<T> fl_load(const T *row, unsigned column, unsigned columns, bool whole = false) {
    fl_chunk<T> chunk = {};
    if (column >= columns) {
        return chunk;
    }
    if (whole || (column + FL_CHUNK <= columns && fl_aligned(row, alignof(fl_chunk<T>)))) {
        return *(const fl_chunk<T> *)(row + column);
    }
    T elements[FL_CHUNK] = {};
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        if (column + i < columns) {
            elements[i] = row[column + i];
        }
    }
    memcpy(chunk.words, elements, sizeof elements);
    return chunk;
}

template <typename T>
FL_INLINE void fl_store(T *row, unsigned column, unsigned columns, fl_chunk<T> chunk,
                        bool whole = false) {
    if (column >= columns) {
        return;
    }
    if (whole || (column + FL_CHUNK <= columns && fl_aligned(row, alignof(fl_chunk<T>)))) {
        *(fl_chunk<T> *)(row + column) = chunk;
        return;
    }
    T elements[FL_CHUNK];
    memcpy((void *)elements, chunk.words, sizeof elements);
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        if (column + i < columns) {
            row[column + i] = elements[i];
        }
    }
}

template <typename T, typename V> FL_INLINE void fl_unpack(V *values, fl_chunk<T> chunk) {
    T elements[FL_CHUNK];
    memcpy((void *)elements, chunk.words, sizeof elements);
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        values[i] = (V)elements[i];
    }
}

template <typename T, typename V>
FL_INLINE void fl_load_values(V *values, const T *row, unsigned column, unsigned columns,
                              bool whole = false) {
    fl_unpack(values, fl_load(row, column, columns, whole));
}

/* A GPU rounds two values to 16 bits in one instruction. int8 values are whole numbers already. */
FL_INLINE void fl_pack_pair(__half *pair, float first, float second) {
    const __half2_raw packed = __floats2half2_rn(first, second);
    memcpy((void *)pair, &packed, sizeof packed);
}

FL_INLINE void fl_pack_pair(__nv_bfloat16 *pair, float first, float second) {
    const __nv_bfloat162_raw packed = __floats2bfloat162_rn(first, second);
    memcpy((void *)pair, &packed, sizeof packed);
}

template <typename T> FL_INLINE void fl_pack_pair(T *pair, float first, float second) {
    pair[0] = (T)first;
    pair[1] = (T)second;
}

template <typename T> FL_INLINE fl_chunk<T> fl_pack(const float *values) {
    T elements[FL_CHUNK];
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i += 2) {
        fl_pack_pair(elements + i, values[i], values[i + 1]);
    }
    fl_chunk<T> chunk;
    memcpy(chunk.words, elements, sizeof elements);
    return chunk;
}

/* Leaves the values as they would be after a store and a load. */
template <typename T> FL_INLINE void fl_round(float *values) {
    fl_unpack(values, fl_pack<T>(values));
}

FL_INLINE void fl_scale(float *values, float factor) {
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        values[i] *= factor;
    }
}

/* Where matrix `index` of an operand starts, in elements, counting each image's heads in turn. */
FL_INLINE size_t fl_matrix_start(const fl_operand &operand, unsigned index, size_t heads) {
    return index / (unsigned)heads * operand.image_stride +
           index % (unsigned)heads * operand.head_stride;
}
