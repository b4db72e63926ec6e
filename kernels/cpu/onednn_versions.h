/* What differs between oneDNN 2 and 3, in one form. */
#pragma once

#include <dnnl.h>
#include <stdbool.h>

/* A memory descriptor on the heap. */
#if DNNL_VERSION_MAJOR < 3
typedef dnnl_memory_desc_t *fl_layout;
#else
typedef dnnl_memory_desc_t fl_layout;
#endif

fl_layout fl_new_layout(int rank, const dnnl_dims_t sizes, dnnl_data_type_t type,
                        dnnl_format_tag_t tag);
fl_layout fl_chosen_weights_layout(const_dnnl_primitive_desc_t plan);
void fl_free_layout(fl_layout layout);

/* How a layout orders its elements. The arrays are the layout's. */
typedef struct {
    int inner_count;
    const dnnl_dim_t *strides;
    const dnnl_dim_t *inner_sizes;
    const dnnl_dim_t *inner_axes;
} fl_blocking;

fl_blocking fl_blocking_of(fl_layout packed);

/* A matmul, or a 1x1 convolution. `b` may be NULL. */
dnnl_status_t fl_describe_product(dnnl_primitive_desc_t *plan, dnnl_engine_t engine,
                                  bool convolution, fl_layout x, fl_layout w, fl_layout b,
                                  fl_layout y, dnnl_primitive_attr_t attributes);
