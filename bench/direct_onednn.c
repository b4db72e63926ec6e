/* oneDNN's matmul, with the weights reordered once into the layout that it asks for. */
#include "bench/direct.h"

#include <dnnl.h>
#include <glib.h>
#include <string.h>

const char fl_direct_library[] = "oneDNN matmul";
const char fl_direct_device[] = "cpu";

struct fl_direct {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_desc_t plan;
    dnnl_primitive_t matmul;
    dnnl_memory_t x;
    dnnl_memory_t weights;
    dnnl_memory_t y;
    size_t y_bytes;
};

static bool succeeded(dnnl_status_t status, fl_error *error) {
    return status == dnnl_success ||
           fl_fail(error, FL_CANNOT_RUN, "oneDNN cannot run this product here (status %d)", status);
}

static dnnl_data_type_t type_of(fl_dtype dtype) {
    static const dnnl_data_type_t types[FL_DTYPE_COUNT] = {[FL_FP32] = dnnl_f32,
                                                           [FL_FP16] = dnnl_f16,
                                                           [FL_BF16] = dnnl_bf16,
                                                           [FL_INT8] = dnnl_s8,
                                                           [FL_INT32] = dnnl_s32};
    return types[dtype];
}

typedef struct {
    dnnl_dims_t sizes;
    dnnl_data_type_t type;
    dnnl_format_tag_t tag;
} matrix;

enum {
    X,
    ANY_WEIGHTS,
    Y,
    PLAIN_WEIGHTS,
    MATRICES
};

/* Sets direct->plan, and wraps the caller's weights as `plain`. */
static bool plan(fl_direct *direct, const matrix *matrices, dnnl_memory_t *plain,
                 const void *weights, fl_error *error) {
    dnnl_memory_desc_t layouts[MATRICES] = {0};
#if DNNL_VERSION_MAJOR < 3
    for (size_t i = 0; i < MATRICES; i++) {
        dnnl_memory_desc_init_by_tag(&layouts[i], 2, matrices[i].sizes, matrices[i].type,
                                     matrices[i].tag);
    }
    dnnl_matmul_desc_t matmul;
    return succeeded(dnnl_matmul_desc_init(&matmul, &layouts[X], &layouts[ANY_WEIGHTS], NULL,
                                           &layouts[Y]),
                     error) &&
           succeeded(dnnl_primitive_desc_create(&direct->plan, &matmul, NULL, direct->engine, NULL),
                     error) &&
           succeeded(
               dnnl_memory_create(plain, &layouts[PLAIN_WEIGHTS], direct->engine, (void *)weights),
               error);
#else
    for (size_t i = 0; i < MATRICES; i++) {
        dnnl_memory_desc_create_with_tag(&layouts[i], 2, matrices[i].sizes, matrices[i].type,
                                         matrices[i].tag);
    }
    const bool planned =
        succeeded(dnnl_matmul_primitive_desc_create(&direct->plan, direct->engine, layouts[X],
                                                    layouts[ANY_WEIGHTS], NULL, layouts[Y], NULL),
                  error) &&
        succeeded(
            dnnl_memory_create(plain, layouts[PLAIN_WEIGHTS], direct->engine, (void *)weights),
            error);
    for (size_t i = 0; i < MATRICES; i++) {
        dnnl_memory_desc_destroy(layouts[i]);
    }
    return planned;
#endif
}

static bool allocate(fl_direct *direct, dnnl_memory_t *memory, dnnl_query_t which,
                     fl_error *error) {
    return succeeded(dnnl_memory_create(memory,
                                        dnnl_primitive_desc_query_md(direct->plan, which, 0),
                                        direct->engine, DNNL_MEMORY_ALLOCATE),
                     error);
}

static bool pack(fl_direct *direct, dnnl_memory_t plain, fl_error *error) {
#if DNNL_VERSION_MAJOR < 3
    const dnnl_memory_desc_t *from = NULL;
#else
    const_dnnl_memory_desc_t from = NULL;
#endif
    dnnl_memory_get_memory_desc(plain, &from);
    dnnl_primitive_desc_t reorder_plan = NULL;
    dnnl_primitive_t reorder = NULL;
    const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, plain}, {DNNL_ARG_TO, direct->weights}};
    const bool packed =
        succeeded(dnnl_reorder_primitive_desc_create(
                      &reorder_plan, from, direct->engine,
                      dnnl_primitive_desc_query_md(direct->plan, dnnl_query_weights_md, 0),
                      direct->engine, NULL),
                  error) &&
        succeeded(dnnl_primitive_create(&reorder, reorder_plan), error) &&
        succeeded(dnnl_primitive_execute(reorder, direct->stream, 2, arguments), error) &&
        succeeded(dnnl_stream_wait(direct->stream), error);
    dnnl_primitive_destroy(reorder);
    dnnl_primitive_desc_destroy(reorder_plan);
    return packed;
}

static void *data_of(dnnl_memory_t memory) {
    void *data = NULL;
    dnnl_memory_get_data_handle(memory, &data);
    return data;
}

fl_direct *fl_direct_open(const fl_linear_spec *spec, const void *x, fl_error *error) {
    const dnnl_dim_t m = (dnnl_dim_t)spec->typical_rows;
    const dnnl_dim_t k = (dnnl_dim_t)spec->inputs;
    const dnnl_dim_t n = (dnnl_dim_t)spec->outputs;
    const fl_dtype y_dtype = fl_dtype_of_product(spec->dtype);
    const matrix matrices[MATRICES] = {
        [X] = {{m, k}, type_of(spec->dtype), dnnl_ab},
        [ANY_WEIGHTS] = {{k, n}, type_of(spec->dtype), dnnl_format_tag_any},
        [Y] = {{m, n}, type_of(y_dtype), dnnl_ab},
        [PLAIN_WEIGHTS] = {{k, n}, type_of(spec->dtype), dnnl_ba},
    };
    fl_direct *direct = g_new0(fl_direct, 1);
    direct->y_bytes = spec->typical_rows * spec->outputs * fl_dtype_size(y_dtype);
    dnnl_memory_t plain = NULL;
    const bool opened =
        (type_of(spec->dtype) != dnnl_data_type_undef || succeeded(dnnl_unimplemented, error)) &&
        succeeded(dnnl_engine_create(&direct->engine, dnnl_cpu, 0), error) &&
        succeeded(dnnl_stream_create(&direct->stream, direct->engine, dnnl_stream_default_flags),
                  error) &&
        plan(direct, matrices, &plain, spec->weights, error) &&
        succeeded(dnnl_primitive_create(&direct->matmul, direct->plan), error) &&
        allocate(direct, &direct->x, dnnl_query_src_md, error) &&
        allocate(direct, &direct->weights, dnnl_query_weights_md, error) &&
        allocate(direct, &direct->y, dnnl_query_dst_md, error) && pack(direct, plain, error);
    dnnl_memory_destroy(plain);
    if (!opened) {
        fl_direct_close(direct);
        return NULL;
    }
    memcpy(data_of(direct->x), x, spec->typical_rows * spec->inputs * fl_dtype_size(spec->dtype));
    return direct;
}

void fl_direct_close(fl_direct *direct) {
    dnnl_memory_destroy(direct->x);
    dnnl_memory_destroy(direct->weights);
    dnnl_memory_destroy(direct->y);
    dnnl_primitive_destroy(direct->matmul);
    dnnl_primitive_desc_destroy(direct->plan);
    dnnl_stream_destroy(direct->stream);
    dnnl_engine_destroy(direct->engine);
    g_free(direct);
}

bool fl_direct_run(fl_direct *direct, size_t calls, fl_error *error) {
    const dnnl_exec_arg_t arguments[] = {
        {DNNL_ARG_SRC, direct->x}, {DNNL_ARG_WEIGHTS, direct->weights}, {DNNL_ARG_DST, direct->y}};
    for (size_t call = 0; call < calls; call++) {
        if (!succeeded(dnnl_primitive_execute(direct->matmul, direct->stream, 3, arguments),
                       error)) {
            return false;
        }
    }
    return succeeded(dnnl_stream_wait(direct->stream), error);
}

bool fl_direct_read(fl_direct *direct, void *y, G_GNUC_UNUSED fl_error *error) {
    memcpy(y, data_of(direct->y), direct->y_bytes);
    return true;
}
