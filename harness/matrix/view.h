/* A matrix on a device, and what the host can learn of it. */
#pragma once

#include "base/range.h"
#include "kernels/device.h"

typedef struct {
    void *data;
    fl_dtype dtype;
    size_t rows;
    size_t columns;
    size_t stride; /* elements from one row to the next */
} fl_view;

/* `count` of its rows, from `first`. */
fl_view fl_view_rows(fl_view view, size_t first, size_t count);

/* A new host copy, padding included, for g_free. */
void *fl_download_view(fl_device *device, fl_view view);

/* Grows `range` to hold the view's values. */
void fl_range_of_view(fl_range *range, fl_device *device, fl_view view);
