/* Where oneDNN's matmul cannot keep fp32 weights packed (version 2 below AVX-512), it repacks
 * them on every call, and a row's bits change with the number of rows. The same product as a 1x1
 * convolution has neither fault, so it stands in there. */
#include "kernels/cpu/onednn.h"

#include <glib.h>
#include <omp.h>

/* Each number of rows needs its own compiled kernel. Products are cut into pieces of a multiple of
 * ROW_STEP rows and a remainder, which bounds the kernels that one layer can need. */
enum {
    ROW_STEP = 64,
    MOST_ROWS = 2048
};

typedef dnnl_memory_desc_t
#if DNNL_VERSION_MAJOR < 3
    *
#endif
        layout;

typedef struct {
    dnnl_primitive_t primitive;
    dnnl_memory_t x;
    dnnl_memory_t y;
} kernel;

struct fl_onednn_product {
    const fl_onednn *onednn;
    fl_onednn_shape shape;
    bool convolution;
    layout weights_layout; /* NULL while oneDNN is still to choose */
    dnnl_memory_t weights;
    dnnl_memory_t bias;
    GHashTable *kernels; /* by rows */
};

typedef struct {
    int inner_count;
    const dnnl_dim_t *strides;
    const dnnl_dim_t *inner_sizes;
    const dnnl_dim_t *inner_axes;
} blocking;

static const dnnl_dims_t unit_strides = {1, 1};
static const dnnl_dims_t no_padding = {0, 0};

#if DNNL_VERSION_MAJOR < 3

static layout new_layout(int rank, const dnnl_dims_t sizes, dnnl_data_type_t type,
                         dnnl_format_tag_t tag) {
    layout made = g_new0(dnnl_memory_desc_t, 1);
    dnnl_memory_desc_init_by_tag(made, rank, sizes, type, tag);
    return made;
}

static layout chosen_weights_layout(const_dnnl_primitive_desc_t plan) {
    return g_memdup2(dnnl_primitive_desc_query_md(plan, dnnl_query_weights_md, 0),
                     sizeof(dnnl_memory_desc_t));
}

static void free_layout(layout unused) {
    g_free(unused);
}

static blocking blocking_of(layout packed) {
    const dnnl_blocking_desc_t *blocks = &packed->format_desc.blocking;
    return (blocking){blocks->inner_nblks, blocks->strides, blocks->inner_blks, blocks->inner_idxs};
}

static dnnl_status_t describe(dnnl_primitive_desc_t *plan, const fl_onednn_product *product,
                              layout x, layout w, layout b, layout y) {
    union {
        dnnl_convolution_desc_t convolution;
        dnnl_matmul_desc_t matmul;
    } operation;
    const dnnl_status_t status =
        product->convolution
            ? dnnl_convolution_forward_desc_init(&operation.convolution, dnnl_forward_inference,
                                                 dnnl_convolution_direct, x, w, b, y, unit_strides,
                                                 no_padding, no_padding)
            : dnnl_matmul_desc_init(&operation.matmul, x, w, b, y);
    return status
               ? status
               : dnnl_primitive_desc_create(plan, &operation, NULL, product->onednn->engine, NULL);
}

#else

static layout new_layout(int rank, const dnnl_dims_t sizes, dnnl_data_type_t type,
                         dnnl_format_tag_t tag) {
    layout made = NULL;
    dnnl_memory_desc_create_with_tag(&made, rank, sizes, type, tag);
    return made;
}

static layout chosen_weights_layout(const_dnnl_primitive_desc_t plan) {
    layout copy = NULL;
    dnnl_memory_desc_clone(&copy, dnnl_primitive_desc_query_md(plan, dnnl_query_weights_md, 0));
    return copy;
}

static void free_layout(layout unused) {
    dnnl_memory_desc_destroy(unused);
}

static blocking blocking_of(layout packed) {
    blocking blocks = {0};
    dnnl_memory_desc_query(packed, dnnl_query_inner_nblks_s32, &blocks.inner_count);
    dnnl_memory_desc_query(packed, dnnl_query_strides, &blocks.strides);
    dnnl_memory_desc_query(packed, dnnl_query_inner_blks, &blocks.inner_sizes);
    dnnl_memory_desc_query(packed, dnnl_query_inner_idxs, &blocks.inner_axes);
    return blocks;
}

static dnnl_status_t describe(dnnl_primitive_desc_t *plan, const fl_onednn_product *product,
                              layout x, layout w, layout b, layout y) {
    dnnl_engine_t engine = product->onednn->engine;
    return product->convolution
               ? dnnl_convolution_forward_primitive_desc_create(
                     plan, engine, dnnl_forward_inference, dnnl_convolution_direct, x, w, b, y,
                     unit_strides, no_padding, no_padding, no_padding, NULL)
               : dnnl_matmul_primitive_desc_create(plan, engine, x, w, b, y, NULL);
}

#endif

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(layout, free_layout, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dnnl_primitive_desc_t, dnnl_primitive_desc_destroy, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dnnl_primitive_t, dnnl_primitive_destroy, NULL)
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
        .has_avx2 = has_isa(dnnl_cpu_isa_avx2),
        .has_avx512 = has_isa(dnnl_cpu_isa_avx512_core),
        /* Not AVX2's VNNI: version 2 multiplies there with the instructions that saturate. */
        .has_vnni = has_isa(dnnl_cpu_isa_avx512_core_vnni),
        .has_bf16 = has_isa(dnnl_cpu_isa_avx512_core_bf16),
    };
    return succeeded(dnnl_engine_create(&onednn->engine, dnnl_cpu, 0), error) &&
           succeeded(dnnl_stream_create(&onednn->stream, onednn->engine, dnnl_stream_default_flags),
                     error);
}

void fl_onednn_close(fl_onednn *onednn) {
    dnnl_stream_destroy(onednn->stream);
    dnnl_engine_destroy(onednn->engine);
}

static layout matrix_layout(const fl_onednn_product *product, size_t rows, size_t columns,
                            dnnl_data_type_t type) {
    const dnnl_dim_t m = (dnnl_dim_t)rows;
    const dnnl_dim_t n = (dnnl_dim_t)columns;
    return product->convolution ? new_layout(4, (dnnl_dims_t){1, n, 1, m}, type, dnnl_nhwc)
                                : new_layout(2, (dnnl_dims_t){m, n}, type, dnnl_ab);
}

static layout weights_layout(const fl_onednn_product *product, bool free_choice) {
    const dnnl_dim_t k = (dnnl_dim_t)product->shape.inputs;
    const dnnl_dim_t n = (dnnl_dim_t)product->shape.outputs;
    const dnnl_format_tag_t plain = product->convolution ? dnnl_oihw : dnnl_ba;
    const dnnl_format_tag_t tag = free_choice ? dnnl_format_tag_any : plain;
    return product->convolution
               ? new_layout(4, (dnnl_dims_t){n, k, 1, 1}, product->shape.w_type, tag)
               : new_layout(2, (dnnl_dims_t){k, n}, product->shape.w_type, tag);
}

static layout bias_layout(const fl_onednn_product *product) {
    const size_t n = product->shape.outputs;
    if (!product->shape.bias) {
        return NULL;
    }
    return product->convolution ? new_layout(1, (dnnl_dims_t){(dnnl_dim_t)n}, dnnl_f32, dnnl_a)
                                : matrix_layout(product, 1, n, dnnl_f32);
}

static dnnl_status_t plan_rows(dnnl_primitive_desc_t *plan, const fl_onednn_product *product,
                               size_t rows) {
    const fl_onednn_shape *shape = &product->shape;
    g_auto(layout) x = matrix_layout(product, rows, shape->inputs, shape->x_type);
    g_auto(layout) y = matrix_layout(product, rows, shape->outputs, shape->y_type);
    g_auto(layout) any = weights_layout(product, true);
    g_auto(layout) bias = bias_layout(product);
    return describe(plan, product, x, product->weights_layout ? product->weights_layout : any, bias,
                    y);
}

static bool choose_layout(fl_onednn_product *product, fl_error *error) {
    g_clear_pointer(&product->weights_layout, free_layout);
    g_auto(dnnl_primitive_desc_t) plan = NULL;
    if (!succeeded(plan_rows(&plan, product, product->shape.typical_rows), error)) {
        return false;
    }
    product->weights_layout = chosen_weights_layout(plan);
    return true;
}

static void free_kernel(void *data) {
    kernel *unused = data;
    dnnl_primitive_destroy(unused->primitive);
    dnnl_memory_destroy(unused->x);
    dnnl_memory_destroy(unused->y);
    g_free(unused);
}

fl_onednn_product *fl_onednn_plan(const fl_onednn *onednn, const fl_onednn_shape *shape,
                                  fl_error *error) {
    fl_onednn_product *product = g_new0(fl_onednn_product, 1);
    product->onednn = onednn;
    product->shape = *shape;
    product->shape.typical_rows = MAX(shape->typical_rows, 1);
    product->kernels = g_hash_table_new_full(NULL, NULL, NULL, free_kernel);
    bool planned = choose_layout(product, error);
    if (planned && shape->w_type == dnnl_f32 &&
        blocking_of(product->weights_layout).inner_count == 0) {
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
        dnnl_memory_destroy(product->weights);
        dnnl_memory_destroy(product->bias);
        free_layout(product->weights_layout);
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
    g_auto(layout) plain = weights_layout(product, false);
    g_auto(layout) bias = bias_layout(product);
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
    const blocking blocks = blocking_of(product->weights_layout);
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

static bool bind(dnnl_memory_t *memory, const fl_onednn_product *product,
                 const_dnnl_primitive_desc_t plan, dnnl_query_t which, fl_error *error) {
    return succeeded(dnnl_memory_create(memory, dnnl_primitive_desc_query_md(plan, which, 0),
                                        product->onednn->engine, DNNL_MEMORY_NONE),
                     error);
}

static kernel *kernel_for(fl_onednn_product *product, size_t rows, fl_error *error) {
    kernel *found = g_hash_table_lookup(product->kernels, GSIZE_TO_POINTER(rows));
    if (found) {
        return found;
    }
    kernel *made = g_new0(kernel, 1);
    g_auto(dnnl_primitive_desc_t) plan = NULL;
    if (!succeeded(plan_rows(&plan, product, rows), error) ||
        !succeeded(dnnl_primitive_create(&made->primitive, plan), error) ||
        !bind(&made->x, product, plan, dnnl_query_src_md, error) ||
        !bind(&made->y, product, plan, dnnl_query_dst_md, error)) {
        free_kernel(made);
        return NULL;
    }
    g_hash_table_insert(product->kernels, GSIZE_TO_POINTER(rows), made);
    return made;
}

/* Below AVX2, ragged widths get a general GEMM, whose bits change with the numbers of rows and of
 * threads. It is given one of each. */
static bool is_general_gemm(const fl_onednn_product *product) {
    return product->convolution && blocking_of(product->weights_layout).inner_count == 0;
}

static size_t next_piece(const fl_onednn_product *product, size_t rows) {
    if (is_general_gemm(product)) {
        return 1;
    }
    if (rows == product->shape.typical_rows || rows < ROW_STEP) {
        return rows;
    }
    return MIN(rows / ROW_STEP * ROW_STEP, MOST_ROWS);
}

static bool run_pieces(fl_onednn_product *product, void *y, const void *x, size_t rows,
                       fl_error *error) {
    const size_t x_row = product->shape.inputs * dnnl_data_type_size(product->shape.x_type);
    const size_t y_row = product->shape.outputs * dnnl_data_type_size(product->shape.y_type);
    for (size_t done = 0; done < rows;) {
        const size_t piece = next_piece(product, rows - done);
        const kernel *chosen = kernel_for(product, piece, error);
        if (!chosen) {
            return false;
        }
        dnnl_memory_set_data_handle(chosen->x, (char *)x + done * x_row);
        dnnl_memory_set_data_handle(chosen->y, (char *)y + done * y_row);
        const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_SRC, chosen->x},
                                             {DNNL_ARG_WEIGHTS, product->weights},
                                             {DNNL_ARG_DST, chosen->y},
                                             {DNNL_ARG_BIAS, product->bias}};
        if (!execute(product->onednn, chosen->primitive, product->bias ? 4 : 3, arguments, error)) {
            return false;
        }
        done += piece;
    }
    return true;
}

bool fl_onednn_run(fl_onednn_product *product, void *y, const void *x, size_t rows,
                   fl_error *error) {
    const int threads = omp_get_max_threads();
    omp_set_num_threads(is_general_gemm(product) ? 1 : threads);
    const bool ran = run_pieces(product, y, x, rows, error);
    omp_set_num_threads(threads);
    return ran;
}
