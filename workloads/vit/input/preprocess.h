/* From a decoded image to a model's input, as the checkpoint's own configuration says. */
#pragma once

#include "base/error.h"
#include "base/random.h"
#include "workloads/vit/input/resample.h"

typedef enum {
    FL_RESIZE_NONE,
    FL_RESIZE_EXACT,    /* to the given sides, whatever the image's proportions */
    FL_RESIZE_SHORTEST, /* the shorter side to the given one; the longer is rounded down */
    FL_RESIZE_COVER,    /* the smallest that covers the given sides, rounded to nearest */
} fl_resize;

/* Where the middle is when the margin is odd. */
typedef enum {
    FL_CROP_NONE,
    FL_CROP_ROUND_DOWN, /* transformers */
    FL_CROP_ROUND_EVEN, /* torchvision, and so timm */
} fl_crop;

typedef struct {
    size_t channels; /* 1 or 3 */
    size_t height;   /* of the model's input */
    size_t width;
    size_t patch_height; /* rows and columns past the last whole patch are not seen */
    size_t patch_width;

    /* Resize, crop the middle, then (byte * scale - mean) / deviation. */
    fl_resize resize;
    size_t resize_height;
    size_t resize_width;
    fl_filter filter;
    fl_crop crop;
    double scale;
    float mean[3];
    float deviation[3];
} fl_preprocess;

/* Writes [patches][channels][patch_height][patch_width]. With `random`, a region drawn from it
 * replaces the resize and the crop. For a model of one channel, `image` is turned grey in place. */
bool fl_preprocess_image(const fl_preprocess *steps, fl_pixels *image, fl_random *random,
                         float *patches, fl_error *error);
