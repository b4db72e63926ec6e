/* The CUDA device's state, and what the backend's files offer one another. Functions that take an
 * `fl_device *` are the operations of kernels/device.h. */
#pragma once

#include <cuda_runtime_api.h>
#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "kernels/probes.h"

enum {
    FL_STAGING_SLOTS = 4,
    FL_STAGING_SLOT_BYTES = 4 << 20,
    FL_WORKSPACE_BYTES = 32 << 20 /* what the cuBLAS manual recommends for Hopper */
};

/* A ring of pinned memory, through which host data reaches the stream with no wait. */
typedef struct {
    char *pinned;
    char *mirror;                           /* device memory of the same size */
    cudaEvent_t consumed[FL_STAGING_SLOTS]; /* follows the last copy out of each slot */
    size_t slot;
    size_t used;
} fl_staging;

typedef struct {
    fl_device device;
    int index;
    int capability; /* 90 for sm_90 */
    cudaStream_t stream;
    cudaEvent_t started;
    cudaEvent_t stopped;
    struct cublasLtContext *blas;
    void *workspace; /* cuBLASLt's */
    void *scratch;
    size_t scratch_bytes;
    fl_staging staging;
    fl_error failure; /* the first; its status is FL_OK until then */
} fl_cuda;

/* device.c */

/* The state with its GPU made current, or NULL once the device has failed. */
fl_cuda *fl_cuda_enter(fl_device *device);

/* Keeps the failure if it is the first. `action` completes "failed to ...". Returns false. */
bool fl_cuda_fail(fl_cuda *cuda, const char *action, const char *reason);
bool fl_cuda_check(fl_cuda *cuda, cudaError_t status, const char *action);

/* memory.c */

bool fl_cuda_open_staging(fl_cuda *cuda);
void fl_cuda_close_staging(fl_cuda *cuda);

/* A device copy of at most FL_STAGING_SLOT_BYTES of host data, or NULL after a failure. It lasts
 * for operations that are queued before the third call after this one. */
const void *fl_cuda_stage(fl_cuda *cuda, const void *host, size_t bytes);

/* Device memory for one operation's own use, valid until the next call; NULL after a failure. */
void *fl_cuda_scratch(fl_cuda *cuda, size_t bytes);

size_t fl_cuda_free_memory(fl_device *device);
void *fl_cuda_allocate(fl_device *device, size_t bytes);
void fl_cuda_release(fl_device *device, void *memory);
void fl_cuda_upload(fl_device *device, void *to, const void *host, size_t bytes);
void fl_cuda_download(fl_device *device, void *host, const void *from, size_t bytes);

/* algorithm.c */

/* As fl_cuda_check, for a cublasStatus_t. */
bool fl_cuda_check_blas(fl_cuda *cuda, unsigned status, const char *action);

/* linear.c */

bool fl_cuda_supports(fl_device *device, fl_dtype dtype);
fl_linear *fl_cuda_create_linear(fl_device *device, const fl_linear_spec *spec);
void fl_cuda_destroy_linear(fl_device *device, fl_linear *linear);
void fl_cuda_run_linear(fl_device *device, fl_linear *linear, void *y, const void *x, size_t rows);
void fl_cuda_read_weights(fl_device *device, const fl_linear *linear, size_t output, void *host);
void fl_cuda_write_weight(fl_device *device, fl_linear *linear, size_t output, size_t input,
                          uint64_t bits);

/* rows.cu */

void fl_cuda_copy_rows(fl_device *device, fl_rows to, fl_rows from, size_t rows, size_t row_bytes);
void fl_cuda_compare_rows(fl_device *device, uint8_t *flags, fl_rows left, fl_rows right,
                          size_t rows, size_t columns, fl_dtype dtype);

/* probes.cu */

extern const fl_probes fl_cuda_probes;

/* sums.cu: checksums in a sweep of their own, over a dense matrix or a product's operands. */

void fl_cuda_observe(fl_cuda *cuda, const fl_checksum *sums, fl_dtype dtype, const void *y,
                     size_t rows, size_t columns);
void fl_cuda_expect(fl_cuda *cuda, const fl_checksum *sums, fl_dtype dtype, const void *x,
                    size_t rows, size_t columns);
void fl_cuda_expect_product(fl_device *device, const fl_product *product, const fl_checksum *sums);
void fl_cuda_observe_product(fl_device *device, const fl_product *product, const fl_checksum *sums);

/* pass.cu, product.cu and attention.cu */

void fl_cuda_run_pass(fl_device *device, const fl_pass *pass);
void fl_cuda_run_product(fl_device *device, const fl_product *product);
void fl_cuda_softmax(fl_device *device, fl_dtype dtype, void *to, const void *from, size_t rows,
                     size_t columns, size_t stride);
void fl_cuda_attend(fl_device *device, const fl_product *scores, const fl_product *context);

/* The runs of `run` items that hold `count` items. */
static inline FL_HOST_DEVICE size_t fl_runs(size_t count, size_t run) {
    return (count + run - 1) / run;
}

static inline FL_HOST_DEVICE size_t fl_least(size_t left, size_t right) {
    return left < right ? left : right;
}

#ifdef __cplusplus
}
#endif
