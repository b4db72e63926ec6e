/* Where oneDNN's matmul cannot keep fp32 weights packed (version 2 below AVX-512), it repacks
 * them on every call, and a row's bits change with the number of rows. The same product as a 1x1
 * convolution has neither fault, so it stands in there. */
#include "kernels/cpu/onednn.h"

#include "kernels/cpu/onednn_versions.h"

#include <glib.h>
#include <omp.h>
#include <string.h>

/* Each number of rows needs its own compiled kernel. Tall products are cut into pieces of a
 * multiple of ROW_STEP rows and a remainder, which bounds the kernels that one layer can need. */
enum {
    ROW_STEP = 64,
    MOST_UNCUT_ROWS = 256,
    MOST_ROWS = 2048,
    MOST_LONE_INPUTS = 1024
};

struct fl_onednn_product {
    const fl_onednn *onednn;
    fl_onednn_shape shape;
    bool convolution;
    fl_layout weights_layout; /* NULL while oneDNN is still to choose */
    dnnl_memory_t weights;
    dnnl_memory_t bias;
    GHashTable *kernels; /* primitives, by rows and threads */
    GMutex lock;         /* of `kernels` */
};

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(fl_layout, fl_free_layout, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dnnl_primitive_desc_t, dnnl_primitive_desc_destroy, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dnnl_primitive_t, dnnl_primitive_destroy, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dnnl_primitive_attr_t, dnnl_primitive_attr_destroy, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dnnl_memory_t, dnnl_memory_destroy, NULL)

static bool succeeded(dnnl_status_t status, fl_error *error) {
    return status == dnnl_success ||
           fl_fail(error, FL_CANNOT_RUN, "oneDNN failed: %s",
                   status == dnnl_out_of_memory ? "out of memory" : "it cannot run this product");
}

static bool has_isa(dnnl_cpu_isa_t wanted) {
    return (dnnl_get_effective_cpu_isa() & wanted) == wanted;
}

bool fl_onednn_open(fl_onednn *onednn, fl_error *error) {
    *onednn = (fl_onednn){
        .owns_engine = true,
        .has_avx2 = has_isa(dnnl_cpu_isa_avx2),
        .has_avx512 = has_isa(dnnl_cpu_isa_avx512_core),
        .has_vnni = has_isa(dnnl_cpu_isa_avx512_core_vnni),
        .has_bf16 = has_isa(dnnl_cpu_isa_avx512_core_bf16),
    };
    return succeeded(dnnl_engine_create(&onednn->engine, dnnl_cpu, 0), error) &&
           succeeded(dnnl_stream_create(&onednn->stream, onednn->engine, dnnl_stream_default_flags),
                     error);
}

bool fl_onednn_share(fl_onednn *onednn, const fl_onednn *owner, fl_error *error) {
    *onednn = *owner;
    onednn->owns_engine = false;
    onednn->single_threaded = true;
    onednn->stream = NULL;
    onednn->scratch = NULL;
    onednn->scratch_bytes = 0;
    return succeeded(dnnl_stream_create(&onednn->stream, onednn->engine, dnnl_stream_default_flags),
                     error);
}

void fl_onednn_close(fl_onednn *onednn) {
    g_aligned_free(onednn->scratch);
    dnnl_stream_destroy(onednn->stream);
    if (onednn->owns_engine) {
        dnnl_engine_destroy(onednn->engine);
    }
}

static fl_layout matrix_layout(const fl_onednn_product *product, size_t rows, size_t columns,
                               dnnl_data_type_t type) {
    const dnnl_dim_t m = (dnnl_dim_t)rows;
    const dnnl_dim_t n = (dnnl_dim_t)columns;
    return product->convolution ? fl_new_layout(4, (dnnl_dims_t){1, n, 1, m}, type, dnnl_nhwc)
                                : fl_new_layout(2, (dnnl_dims_t){m, n}, type, dnnl_ab);
}

static fl_layout weights_layout(const fl_onednn_product *product, bool for_packing) {
    const dnnl_dim_t k = (dnnl_dim_t)product->shape.inputs;
    const dnnl_dim_t n = (dnnl_dim_t)product->shape.outputs;
    const dnnl_format_tag_t plain = product->convolution ? dnnl_oihw : dnnl_ba;
    /* Naming the direct AVX2 kernel's layout keeps version 3 from choosing a kernel whose layout
     * changes with the number of rows. */
    const bool direct = product->convolution && product->onednn->has_avx2;
    const dnnl_format_tag_t packed = direct ? dnnl_OIhw8i8o : dnnl_format_tag_any;
    const dnnl_format_tag_t tag = for_packing ? packed : plain;
    return product->convolution
               ? fl_new_layout(4, (dnnl_dims_t){n, k, 1, 1}, product->shape.type, tag)
               : fl_new_layout(2, (dnnl_dims_t){k, n}, product->shape.type, tag);
}

static fl_layout bias_layout(const fl_onednn_product *product) {
    const size_t n = product->shape.outputs;
    if (!product->shape.bias) {
        return NULL;
    }
    return product->convolution ? fl_new_layout(1, (dnnl_dims_t){(dnnl_dim_t)n}, dnnl_f32, dnnl_a)
                                : matrix_layout(product, 1, n, dnnl_f32);
}

static dnnl_status_t plan_rows(dnnl_primitive_desc_t *plan, const fl_onednn_product *product,
                               size_t rows) {
    const fl_onednn_shape *shape = &product->shape;
    g_auto(fl_layout) x = matrix_layout(product, rows, shape->inputs, shape->type);
    g_auto(fl_layout) y = matrix_layout(product, rows, shape->outputs, shape->type);
    g_auto(fl_layout) wanted = weights_layout(product, true);
    g_auto(fl_layout) bias = bias_layout(product);
    /* With scratch memory of the caller's, a primitive holds no state and threads can share it. */
    g_auto(dnnl_primitive_attr_t) attributes = NULL;
    dnnl_primitive_attr_create(&attributes);
    dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user);
    /* ONEDNN_DEFAULT_FPMATH_MODE, which people set for PyTorch, would turn fp32 into bf16. */
    dnnl_primitive_attr_set_fpmath_mode(attributes, dnnl_fpmath_mode_strict);
    return fl_describe_product(plan, product->onednn->engine, product->convolution, x,
                               product->weights_layout ? product->weights_layout : wanted, bias, y,
                               attributes);
}

static bool choose_layout(fl_onednn_product *product, fl_error *error) {
    g_clear_pointer(&product->weights_layout, fl_free_layout);
    g_auto(dnnl_primitive_desc_t) plan = NULL;
    if (!succeeded(plan_rows(&plan, product, product->shape.typical_rows), error)) {
        return false;
    }
    product->weights_layout = fl_chosen_weights_layout(plan);
    return true;
}

static void free_kernel(void *primitive) {
    dnnl_primitive_destroy(primitive);
}

fl_onednn_product *fl_onednn_plan(const fl_onednn *onednn, const fl_onednn_shape *shape,
                                  fl_error *error) {
    fl_onednn_product *product = g_new0(fl_onednn_product, 1);
    product->onednn = onednn;
    product->shape = *shape;
    product->shape.typical_rows = MAX(shape->typical_rows, 1);
    product->kernels = g_hash_table_new_full(NULL, NULL, NULL, free_kernel);
    g_mutex_init(&product->lock);
    bool planned = choose_layout(product, error);
    if (planned && shape->type == dnnl_f32 &&
        fl_blocking_of(product->weights_layout).inner_count == 0) {
        product->convolution = true;
        planned = choose_layout(product, error);
    }
    if (!planned) {
        fl_onednn_free(product);
        return NULL;
    }
    return product;
}

void fl_onednn_free(fl_onednn_product *product) {
    if (product) {
        g_hash_table_unref(product->kernels);
        g_mutex_clear(&product->lock);
        dnnl_memory_destroy(product->weights);
        dnnl_memory_destroy(product->bias);
        fl_free_layout(product->weights_layout);
        g_free(product);
    }
}

size_t fl_onednn_packed_bytes(const fl_onednn_product *product) {
    return dnnl_memory_desc_get_size(product->weights_layout);
}

static bool execute(const fl_onednn *onednn, dnnl_primitive_t primitive, int count,
                    const dnnl_exec_arg_t *arguments, fl_error *error) {
    return succeeded(dnnl_primitive_execute(primitive, onednn->stream, count, arguments), error) &&
           succeeded(dnnl_stream_wait(onednn->stream), error);
}

bool fl_onednn_pack(fl_onednn_product *product, void *packed, const void *weights,
                    fl_error *error) {
    dnnl_engine_t engine = product->onednn->engine;
    g_auto(fl_layout) plain = weights_layout(product, false);
    g_auto(fl_layout) bias = bias_layout(product);
    g_auto(dnnl_memory_t) source = NULL;
    g_auto(dnnl_primitive_desc_t) plan = NULL;
    g_auto(dnnl_primitive_t) reorder = NULL;
    if ((bias &&
         !succeeded(dnnl_memory_create(&product->bias, bias, engine, (void *)product->shape.bias),
                    error)) ||
        !succeeded(dnnl_memory_create(&source, plain, engine, (void *)weights), error) ||
        !succeeded(dnnl_memory_create(&product->weights, product->weights_layout, engine, packed),
                   error) ||
        !succeeded(dnnl_reorder_primitive_desc_create(&plan, plain, engine, product->weights_layout,
                                                      engine, NULL),
                   error) ||
        !succeeded(dnnl_primitive_create(&reorder, plan), error)) {
        return false;
    }
    const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, product->weights}};
    return execute(product->onednn, reorder, 2, arguments, error);
}

size_t fl_onednn_weight_offset(const fl_onednn_product *product, size_t output, size_t input) {
    const fl_blocking blocks = fl_blocking_of(product->weights_layout);
    size_t place[4] = {0};
    place[product->convolution ? 0 : 1] = output;
    place[product->convolution ? 1 : 0] = input;
    size_t offset = 0;
    size_t stride = 1;
    for (int i = blocks.inner_count - 1; i >= 0; i--) {
        const size_t size = (size_t)blocks.inner_sizes[i];
        offset += place[blocks.inner_axes[i]] % size * stride;
        place[blocks.inner_axes[i]] /= size;
        stride *= size;
    }
    return offset + place[0] * (size_t)blocks.strides[0] + place[1] * (size_t)blocks.strides[1];
}

/* A primitive is made for the number of threads that OpenMP offers at the time. */
static dnnl_primitive_t kernel_for(fl_onednn_product *product, size_t rows, fl_error *error) {
    void *key = GSIZE_TO_POINTER(2 * rows + (omp_get_max_threads() == 1));
    g_mutex_lock(&product->lock);
    dnnl_primitive_t kernel = g_hash_table_lookup(product->kernels, key);
    g_auto(dnnl_primitive_desc_t) plan = NULL;
    if (!kernel && succeeded(plan_rows(&plan, product, rows), error) &&
        succeeded(dnnl_primitive_create(&kernel, plan), error)) {
        g_hash_table_insert(product->kernels, key, kernel);
    }
    g_mutex_unlock(&product->lock);
    return kernel;
}

static bool bind(dnnl_memory_t *memory, const fl_onednn *onednn, const_dnnl_primitive_desc_t plan,
                 dnnl_query_t which, const void *data, fl_error *error) {
    return succeeded(dnnl_memory_create(memory, dnnl_primitive_desc_query_md(plan, which, 0),
                                        onednn->engine, (void *)data),
                     error);
}

static bool run_kernel(fl_onednn *onednn, const fl_onednn_product *product, dnnl_primitive_t kernel,
                       void *y, const void *x, fl_error *error) {
    const_dnnl_primitive_desc_t plan = NULL;
    dnnl_primitive_get_primitive_desc(kernel, &plan);
    const size_t scratch_bytes =
        dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(plan, dnnl_query_scratchpad_md, 0));
    if (scratch_bytes > onednn->scratch_bytes) {
        g_aligned_free(onednn->scratch);
        onednn->scratch = g_aligned_alloc(1, scratch_bytes, 64);
        onednn->scratch_bytes = scratch_bytes;
    }
    g_auto(dnnl_memory_t) source = NULL;
    g_auto(dnnl_memory_t) target = NULL;
    g_auto(dnnl_memory_t) scratch = NULL;
    if (!bind(&source, onednn, plan, dnnl_query_src_md, x, error) ||
        !bind(&target, onednn, plan, dnnl_query_dst_md, y, error) ||
        !bind(&scratch, onednn, plan, dnnl_query_scratchpad_md, onednn->scratch, error)) {
        return false;
    }
    const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_SRC, source},
                                         {DNNL_ARG_WEIGHTS, product->weights},
                                         {DNNL_ARG_DST, target},
                                         {DNNL_ARG_SCRATCHPAD, scratch},
                                         {DNNL_ARG_BIAS, product->bias}};
    return execute(onednn, kernel, product->bias ? 5 : 4, arguments, error);
}

/* Below AVX2, ragged widths get a general GEMM, whose bits change with the numbers of rows and of
 * threads. It is given one of each. */
static bool is_general_gemm(const fl_onednn_product *product) {
    return product->convolution && fl_blocking_of(product->weights_layout).inner_count == 0;
}

static size_t next_piece(const fl_onednn_product *product, size_t rows) {
    if (is_general_gemm(product)) {
        return 1;
    }
    if (rows == product->shape.typical_rows || rows < MOST_UNCUT_ROWS) {
        return rows;
    }
    return MIN(rows / ROW_STEP * ROW_STEP, MOST_ROWS);
}

static bool run_rows(fl_onednn *onednn, fl_onednn_product *product, void *y, const void *x,
                     size_t rows, fl_error *error) {
    dnnl_primitive_t kernel = kernel_for(product, rows, error);
    return kernel && run_kernel(onednn, product, kernel, y, x, error);
}

/* Version 3's matmul sums a long row in another order when it is alone, so it is given twice. */
static bool needs_company(const fl_onednn_product *product) {
    return DNNL_VERSION_MAJOR >= 3 && !product->convolution &&
           product->shape.inputs > MOST_LONE_INPUTS;
}

static bool run_row_twice(fl_onednn *onednn, fl_onednn_product *product, void *y, size_t y_bytes,
                          const void *x, size_t x_bytes, fl_error *error) {
    g_autofree char *x_pair = g_malloc_n(2, x_bytes);
    g_autofree char *y_pair = g_malloc_n(2, y_bytes);
    memcpy(x_pair, x, x_bytes);
    memcpy(x_pair + x_bytes, x, x_bytes);
    const bool ran = run_rows(onednn, product, y_pair, x_pair, 2, error);
    memcpy(y, y_pair, y_bytes);
    return ran;
}

bool fl_onednn_run(fl_onednn *onednn, fl_onednn_product *product, void *y, const void *x,
                   size_t rows, fl_error *error) {
    const size_t x_row = product->shape.inputs * dnnl_data_type_size(product->shape.type);
    const size_t y_row = product->shape.outputs * dnnl_data_type_size(product->shape.type);
    const int threads = omp_get_max_threads();
    omp_set_num_threads(onednn->single_threaded || is_general_gemm(product) ? 1 : threads);
    bool ran = true;
    for (size_t done = 0; ran && done < rows; done += next_piece(product, rows - done)) {
        const size_t piece = next_piece(product, rows - done);
        char *y_piece = (char *)y + done * y_row;
        const char *x_piece = (const char *)x + done * x_row;
        ran = piece == 1 && needs_company(product)
                  ? run_row_twice(onednn, product, y_piece, y_row, x_piece, x_row, error)
                  : run_rows(onednn, product, y_piece, x_piece, piece, error);
    }
    omp_set_num_threads(threads);
    return ran;
}

bool fl_onednn_multiply_integers(int32_t *y, const uint8_t *x, const int8_t *weights,
                                 const int32_t *offsets, size_t rows, size_t inputs, size_t outputs,
                                 fl_error *error) {
    const dnnl_dim_t k = (dnnl_dim_t)inputs;
    const dnnl_dim_t n = (dnnl_dim_t)outputs;
    const int32_t zero = 0;
    return succeeded(dnnl_gemm_u8s8s32('N', 'T', offsets ? 'R' : 'F', (dnnl_dim_t)rows, n, k, 1, x,
                                       k, 0, weights, k, 0, offsets ? 0 : 1, y, n,
                                       offsets ? offsets : &zero),
                     error);
}
