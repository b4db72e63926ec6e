/* The tensors of one or more safetensors files. Only the headers are held in memory. */
#pragma once

#include "base/dtype.h"
#include "base/error.h"

enum {
    FL_MAX_RANK = 8
};

typedef struct {
    size_t rank;
    size_t sides[FL_MAX_RANK];
} fl_tensor_shape;

typedef struct {
    char *name;
    fl_tensor_shape shape;
    size_t count;
    bool used; /* for the caller to set */

    fl_dtype dtype;
    const char *path;
    int descriptor;
    size_t offset;
} fl_tensor;

typedef struct fl_tensors fl_tensors;

fl_tensors *fl_tensors_new(void);
void fl_tensors_free(fl_tensors *tensors);

/* Checks that the file's tensors are F32, F16 or BF16, new by name, and cover its data exactly.
 * `hash` is of the whole file, which stays open. */
bool fl_tensors_add_file(fl_tensors *tensors, const char *path, uint64_t *hash, fl_error *error);

/* Tensors belong to the set. Both give NULL if there is none. */
fl_tensor *fl_tensors_find(const fl_tensors *tensors, const char *name);
fl_tensor *fl_tensors_at(const fl_tensors *tensors, size_t index);

/* Writes `tensor->count` values. Fails if one is not finite. */
bool fl_tensor_read(const fl_tensor *tensor, float *values, fl_error *error);
