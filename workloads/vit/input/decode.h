/* JPEG and PNG files to upright 8-bit RGB. Alpha is dropped, and colour profiles are ignored. */
#pragma once

#include "base/error.h"
#include "workloads/vit/input/resample.h"

enum {
    FL_SIGNATURE_BYTES = 8,
    FL_MAX_IMAGE_BYTES = 256 << 20,
    FL_MAX_IMAGE_PIXELS = 128 * 1000 * 1000,
    FL_MAX_IMAGE_SIDE = 65500,
};

/* Whether a file starts as a JPEG or a PNG does. */
bool fl_is_image(const uint8_t *bytes, size_t size);

/* Reads only as far as the image's size, and fails as fl_decode would up to there. */
bool fl_check_image_header(const uint8_t *bytes, size_t size, fl_error *error);

/* The caller frees the pixels with g_free. A failure is FL_BAD_INPUT, and does not name the file.
 */
bool fl_decode(const uint8_t *bytes, size_t size, fl_pixels *image, fl_error *error);
