/* The softmax, and attention as one kernel whose scores never leave the registers. A quad of lanes
 * holds a row in both, as the tensor cores leave it, so the two sum in the same order. */
#include "kernels/cuda/tensor.cuh"

constexpr unsigned FUSED_STEPS = 7; /* of FL_QUAD_COLUMNS keys: 224, for ViT's 197 tokens */
constexpr size_t SCORES_SCRATCH_BYTES = 128 << 20;

/* Gives no weight to the columns past the row's end, and returns the largest score so far. A NaN
 * is passed over here, but reaches every column through the total. */
FL_INLINE float find_largest(float largest, float *scores, unsigned column, unsigned columns) {
    if (column + FL_CHUNK > columns) {
#pragma unroll
        for (unsigned i = 0; i < FL_CHUNK; i++) {
            scores[i] = column + i < columns ? scores[i] : -INFINITY;
        }
    }
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        largest = fmaxf(largest, scores[i]);
    }
    return largest;
}

/* Returns the total so far. The quick exponential's error is far below a 16-bit type's. */
template <typename T> FL_INLINE float exponentiate(float total, float *scores, float largest) {
#pragma unroll
    for (unsigned i = 0; i < FL_CHUNK; i++) {
        scores[i] = sizeof(T) == 2 ? __expf(scores[i] - largest) : expf(scores[i] - largest);
        total += scores[i];
    }
    return total;
}

FL_INLINE float quad_reduce(fl_reduction reduction, float value) {
    value = fl_combine(reduction, value, __shfl_xor_sync(FL_ALL_LANES, value, 1));
    return fl_combine(reduction, value, __shfl_xor_sync(FL_ALL_LANES, value, 2));
}

/* Three sweeps, the last two from the cache. `to` may be `from`. */
template <typename T>
static __global__ void __launch_bounds__(FL_BLOCK)
    softmax_rows(T *to, const T *from, size_t rows, unsigned columns, size_t stride) {
    const size_t row = (size_t)fl_warp_index() * FL_QUADS + fl_quad();
    if (row >= rows) {
        return;
    }
    const unsigned first = fl_member() * FL_CHUNK;
    float scores[FL_CHUNK];
    float largest = -INFINITY;
    for (unsigned column = first; column < columns; column += FL_QUAD_COLUMNS) {
        fl_load_values(scores, from + row * stride, column, columns);
        largest = find_largest(largest, scores, column, columns);
    }
    largest = quad_reduce(FL_LARGEST, largest);
    float total = 0;
    for (unsigned column = first; column < columns; column += FL_QUAD_COLUMNS) {
        fl_load_values(scores, from + row * stride, column, columns);
        find_largest(largest, scores, column, columns);
        total = exponentiate<T>(total, scores, largest);
    }
    const float inverse = 1 / quad_reduce(FL_SUM, total);
    for (unsigned column = first; column < columns; column += FL_QUAD_COLUMNS) {
        fl_load_values(scores, from + row * stride, column, columns);
        exponentiate<T>(0, scores, largest);
        fl_scale(scores, inverse);
        fl_store(to + row * stride, column, columns, fl_pack<T>(scores));
    }
}

/* Runs the statement that follows for each step that holds any of the keys. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument
#define FOR_EACH_STEP(step, keys)                                                                  \
    _Pragma("unroll") for (unsigned step = 0; step < FUSED_STEPS;                                  \
                           step++) if (step * FL_QUAD_COLUMNS < (keys))
// NOLINTEND(bugprone-macro-parentheses)

/* Turns the sums of one of the lane's two rows into probabilities. */
template <typename T>
FL_INLINE void weigh(fl_fragment<T> *weights, fl_sums *sums, unsigned side, unsigned keys,
                     float scale) {
    float largest = -INFINITY;
    FOR_EACH_STEP(step, keys) {
        float *scores = sums[step].rows[side];
        fl_scale(scores, scale);
        fl_round<T>(scores);
        largest =
            find_largest(largest, scores, step * FL_QUAD_COLUMNS + fl_member() * FL_CHUNK, keys);
    }
    largest = quad_reduce(FL_LARGEST, largest);
    float total = 0;
    FOR_EACH_STEP(step, keys) {
        total = exponentiate<T>(total, sums[step].rows[side], largest);
    }
    const float inverse = 1 / quad_reduce(FL_SUM, total);
    FOR_EACH_STEP(step, keys) {
        fl_scale(sums[step].rows[side], inverse);
        weights[step].rows[side] = fl_pack<T>(sums[step].rows[side]);
    }
}

template <typename T>
static __global__ void __launch_bounds__(FL_BLOCK, 3)
    fused_attention(const fl_product scores, const fl_product context) {
    const unsigned strips = (unsigned)fl_runs(scores.m, FL_STRIP_ROWS);
    const unsigned matrix = fl_warp_index() / strips;
    const unsigned row = fl_warp_index() % strips * FL_STRIP_ROWS;
    const unsigned keys = (unsigned)scores.n;
    const size_t heads = scores.heads;
    if (matrix >= scores.images * heads) {
        return;
    }
    const auto query = fl_matrix_at<T>(scores.a, matrix, heads, scores.m, scores.k, true);
    const auto key = fl_matrix_at<T>(scores.b, matrix, heads, keys, scores.k, true);
    fl_sums sums[FUSED_STEPS] = {};
    for (unsigned k = 0; k < scores.k; k += FL_QUAD_COLUMNS) {
        const fl_fragment<T> fragment = fl_load_fragment(query, row, k);
        FOR_EACH_STEP(step, keys) {
            fl_multiply_transposed(sums[step], fragment, key, step * FL_QUAD_COLUMNS, k);
        }
    }
    fl_fragment<T> weights[FUSED_STEPS] = {};
    weigh(weights, sums, 0, keys, scores.scale);
    weigh(weights, sums, 1, keys, scores.scale);
    const auto value = fl_matrix_at<T>(context.b, matrix, heads, keys, context.n, true);
    const auto result = fl_matrix_at<T>(context.c, matrix, heads, context.m, context.n, true);
    for (unsigned column = 0; column < context.n; column += FL_WIDE_COLUMNS) {
        fl_sums mixed[2] = {};
        FOR_EACH_STEP(step, keys) {
            fl_multiply_plain(mixed, weights[step], value, column, step * FL_QUAD_COLUMNS);
        }
        fl_store_wide_sums(result, row, column, mixed, context.scale);
    }
}

template <typename T>
static void launch_softmax(fl_cuda *cuda, void *to, const void *from, size_t rows, size_t columns,
                           size_t stride) {
    FL_LAUNCH(softmax_rows<T>, fl_warp_grid(fl_runs(rows, FL_QUADS)), dim3(FL_BLOCK), cuda->stream,
              (T *)to, (const T *)from, rows, (unsigned)columns, stride);
    fl_check_launch(cuda);
}

void fl_cuda_softmax(fl_device *device, fl_dtype dtype, void *to, const void *from, size_t rows,
                     size_t columns, size_t stride) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (cuda && rows > 0 && fl_countable(cuda, rows) && fl_countable(cuda, columns)) {
        const auto launch = dtype == FL_FP16   ? launch_softmax<__half>
                            : dtype == FL_BF16 ? launch_softmax<__nv_bfloat16>
                                               : launch_softmax<float>;
        launch(cuda, to, from, rows, columns, stride);
    }
}

static bool has_whole_chunks(fl_operand operand, size_t columns) {
    return fl_aligned(operand.data) &&
           (columns | operand.row_stride | operand.head_stride | operand.image_stride) % FL_CHUNK ==
               0;
}

static bool can_fuse(const fl_product *scores, const fl_product *context) {
    return scores->dtype != FL_FP32 && fl_runs(scores->n, FL_QUAD_COLUMNS) <= FUSED_STEPS &&
           scores->b_transposed && !context->b_transposed &&
           has_whole_chunks(scores->a, scores->k) && has_whole_chunks(scores->b, scores->k) &&
           has_whole_chunks(context->b, context->n) && has_whole_chunks(context->c, context->n);
}

static void skip_images(fl_operand *operand, size_t images, size_t element_size) {
    operand->data = (char *)operand->data + images * operand->image_stride * element_size;
}

/* The three operations, on as many images at a time as bounded scratch memory holds. */
static void attend_in_steps(fl_cuda *cuda, fl_product scores, fl_product context) {
    const size_t size = fl_dtype_size(scores.dtype);
    const size_t stride = fl_runs(scores.n, FL_CHUNK) * FL_CHUNK;
    const size_t image_rows = scores.heads * scores.m;
    const size_t image_bytes = image_rows * stride * size;
    const size_t batch = fl_least(scores.images, fl_runs(SCORES_SCRATCH_BYTES, image_bytes));
    void *scratch = fl_cuda_scratch(cuda, batch * image_bytes);
    scores.c = {scratch, stride, scores.m * stride, image_rows * stride};
    context.a = scores.c;
    for (size_t left = scores.images; left > 0; left -= scores.images) {
        scores.images = fl_least(left, batch);
        context.images = scores.images;
        fl_cuda_run_product(&cuda->device, &scores);
        fl_cuda_softmax(&cuda->device, scores.dtype, scratch, scratch, scores.images * image_rows,
                        scores.n, stride);
        fl_cuda_run_product(&cuda->device, &context);
        skip_images(&scores.a, batch, size);
        skip_images(&scores.b, batch, size);
        skip_images(&context.b, batch, size);
        skip_images(&context.c, batch, size);
    }
}

void fl_cuda_attend(fl_device *device, const fl_product *scores, const fl_product *context) {
    fl_cuda *cuda = fl_cuda_enter(device);
    const size_t warps = scores->images * scores->heads * fl_runs(scores->m, FL_STRIP_ROWS);
    if (!cuda || warps == 0 || scores->n == 0 || !fl_countable(cuda, warps)) {
        return;
    }
    if (!can_fuse(scores, context)) {
        attend_in_steps(cuda, *scores, *context);
        return;
    }
    const auto kernel =
        scores->dtype == FL_FP16 ? fused_attention<__half> : fused_attention<__nv_bfloat16>;
    FL_LAUNCH(kernel, fl_warp_grid(warps), dim3(FL_BLOCK), cuda->stream, *scores, *context);
    fl_check_launch(cuda);
}
