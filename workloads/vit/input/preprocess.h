/* From a decoded image to a model's input, as the checkpoint's own configuration says. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t channels;
    size_t height; /* of the model's input */
    size_t width;
    size_t patch_height;
    size_t patch_width;
} fl_preprocess;
