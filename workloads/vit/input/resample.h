/* Antialiased resizing that gives the bytes that Pillow gives. Checkpoints are trained and
 * published on Pillow's pixels, and no C library reproduces its rounding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    FL_PIXEL_BYTES = 4 /* red, green, blue, and one that means nothing */
};

typedef struct {
    size_t height;
    size_t width;
    uint8_t *bytes; /* [height][width][FL_PIXEL_BYTES] */
} fl_pixels;

typedef enum {
    FL_BILINEAR,
    FL_BICUBIC
} fl_filter;

/* Along one axis: `size` pixels from `first` on become `resized` pixels, and of those only `kept`
 * from `first_kept` on are computed. */
typedef struct {
    size_t first;
    size_t size;
    size_t resized;
    size_t first_kept;
    size_t kept;
} fl_axis;

/* Returns [rows->kept][columns->kept][FL_PIXEL_BYTES], for the caller to free with g_free. */
uint8_t *fl_resample(const fl_pixels *image, const fl_axis *rows, const fl_axis *columns,
                     fl_filter filter);
