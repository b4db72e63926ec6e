#include "kernels/cpu/onednn_versions.h"

#include <glib.h>

static const dnnl_dims_t unit_strides = {1, 1};
static const dnnl_dims_t no_padding = {0, 0};

#if DNNL_VERSION_MAJOR < 3

fl_layout fl_new_layout(int rank, const dnnl_dims_t sizes, dnnl_data_type_t type,
                        dnnl_format_tag_t tag) {
    fl_layout made = g_new0(dnnl_memory_desc_t, 1);
    dnnl_memory_desc_init_by_tag(made, rank, sizes, type, tag);
    return made;
}

fl_layout fl_chosen_weights_layout(const_dnnl_primitive_desc_t plan) {
    return g_memdup2(dnnl_primitive_desc_query_md(plan, dnnl_query_weights_md, 0),
                     sizeof(dnnl_memory_desc_t));
}

void fl_free_layout(fl_layout layout) {
    g_free(layout);
}

fl_blocking fl_blocking_of(fl_layout packed) {
    const dnnl_blocking_desc_t *blocks = &packed->format_desc.blocking;
    return (fl_blocking){blocks->inner_nblks, blocks->strides, blocks->inner_blks,
                         blocks->inner_idxs};
}

dnnl_status_t fl_describe_product(dnnl_primitive_desc_t *plan, dnnl_engine_t engine,
                                  bool convolution, fl_layout x, fl_layout w, fl_layout b,
                                  fl_layout y, dnnl_primitive_attr_t attributes) {
    union {
        dnnl_convolution_desc_t convolution;
        dnnl_matmul_desc_t matmul;
    } operation;
    const dnnl_status_t status =
        convolution
            ? dnnl_convolution_forward_desc_init(&operation.convolution, dnnl_forward_inference,
                                                 dnnl_convolution_direct, x, w, b, y, unit_strides,
                                                 no_padding, no_padding)
            : dnnl_matmul_desc_init(&operation.matmul, x, w, b, y);
    return status ? status : dnnl_primitive_desc_create(plan, &operation, attributes, engine, NULL);
}

#else

fl_layout fl_new_layout(int rank, const dnnl_dims_t sizes, dnnl_data_type_t type,
                        dnnl_format_tag_t tag) {
    fl_layout made = NULL;
    dnnl_memory_desc_create_with_tag(&made, rank, sizes, type, tag);
    return made;
}

fl_layout fl_chosen_weights_layout(const_dnnl_primitive_desc_t plan) {
    fl_layout copy = NULL;
    dnnl_memory_desc_clone(&copy, dnnl_primitive_desc_query_md(plan, dnnl_query_weights_md, 0));
    return copy;
}

void fl_free_layout(fl_layout layout) {
    dnnl_memory_desc_destroy(layout);
}

fl_blocking fl_blocking_of(fl_layout packed) {
    fl_blocking blocks = {0};
    dnnl_memory_desc_query(packed, dnnl_query_inner_nblks_s32, &blocks.inner_count);
    dnnl_memory_desc_query(packed, dnnl_query_strides, &blocks.strides);
    dnnl_memory_desc_query(packed, dnnl_query_inner_blks, &blocks.inner_sizes);
    dnnl_memory_desc_query(packed, dnnl_query_inner_idxs, &blocks.inner_axes);
    return blocks;
}

dnnl_status_t fl_describe_product(dnnl_primitive_desc_t *plan, dnnl_engine_t engine,
                                  bool convolution, fl_layout x, fl_layout w, fl_layout b,
                                  fl_layout y, dnnl_primitive_attr_t attributes) {
    return convolution ? dnnl_convolution_forward_primitive_desc_create(
                             plan, engine, dnnl_forward_inference, dnnl_convolution_direct, x, w, b,
                             y, unit_strides, no_padding, no_padding, no_padding, attributes)
                       : dnnl_matmul_primitive_desc_create(plan, engine, x, w, b, y, attributes);
}

#endif
