#include "harness/matrix/view.h"

#include "kernels/arena.h"

static size_t row_bytes(fl_view view) {
    return view.stride * fl_dtype_size(view.dtype);
}

fl_view fl_view_rows(fl_view view, size_t first, size_t count) {
    view.data = fl_offset(view.data, first * row_bytes(view));
    view.rows = count;
    return view;
}

void *fl_download_view(fl_device *device, fl_view view) {
    void *host = g_malloc_n(view.rows, row_bytes(view));
    device->ops->download(device, host, view.data, view.rows * row_bytes(view));
    return host;
}

void fl_range_of_view(fl_range *range, fl_device *device, fl_view view) {
    g_autofree char *host = fl_download_view(device, view);
    const bool dense = view.stride == view.columns;
    for (size_t row = 0; row < view.rows; row += dense ? view.rows : 1) {
        fl_range_include(range, view.dtype, host + row * row_bytes(view),
                         dense ? view.rows * view.columns : view.columns);
    }
}
