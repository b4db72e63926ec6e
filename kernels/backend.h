/* What a GPU backend's shared library exports. It is loaded at run time, so that one installation
 * serves machines with and without a GPU. */
#pragma once

#include "kernels/device.h"

enum {
    FL_BACKEND_VERSION = 2
};

typedef struct {
    int version;

    /* The number of GPUs. It is 0, with the reason in `error`, where there is no driver or no
     * card; and -1, with `error` filled, where there is a card that cannot be used. */
    int (*count)(fl_error *error);

    fl_device *(*open)(int index, fl_error *error);
} fl_backend;

/* The name of the library's `const fl_backend`. */
#define FL_BACKEND_SYMBOL "fl_gpu_backend"
