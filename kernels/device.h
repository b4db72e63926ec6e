/* The device interface: memory, timing, products and the transformer's passes. cpu/ and cuda/
 * implement it, and one conformance suite holds them to this page.
 *
 * Pointers are device memory unless they are called host. Matrices are dense and row-major.
 * Operations run in order and may return before they are done; host arrays and descriptors are
 * read before they return. The first failure is kept, makes later operations do nothing (and
 * downloads give zeros), and is reported by `finish`. An operation on 0 rows does nothing.
 *
 * ROWS ARE INDEPENDENT: in every operation, the bits of an output row depend on that row's
 * inputs alone, not on its place, on the number of rows or images, on the number of threads, or
 * on whether checksums are taken. Fast trials rest on this. Where it hangs on a library's choice
 * of kernel, the backend pins that choice; workloads test it before they rely on it. */
#pragma once

#include "base/dtype.h"
#include "base/error.h"
#include "kernels/checksum_rule.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct fl_device fl_device;

/* A linear layer, Y = X W^T + b, with its weights held in the layout that the device prefers. */
typedef struct fl_linear fl_linear;

typedef struct {
    fl_dtype dtype;      /* of X and W; Y is fl_dtype_of_product(dtype) */
    size_t inputs;       /* K: any size; at most FL_MAX_INT8_INPUTS in int8, which is exact */
    size_t outputs;      /* N: any size */
    size_t typical_rows; /* the M to tune for; any M must work */
    const void *weights; /* host, [outputs][inputs] */
    const float *bias;   /* host, [outputs], values that Y's type holds exactly; or NULL, as it
                          * always is in int8 and fp8 */
} fl_linear_spec;

enum {
    FL_MAX_INT8_INPUTS = 131071
};

/* The checksum of one layer, over `tiles` runs of `tile_columns` outputs (the last may be
 * shorter). The pass that writes X *expects*: it fills `expected` and `input_energy` from the
 * values as stored. The pass that reads Y *observes*: it applies fl_checksum_alarm to each tile. */
typedef struct {
    size_t tiles; /* 1 to FL_MAX_TILES */
    size_t tile_columns;
    fl_dtype precision;      /* sums accumulate in fp64 for FL_FP64, and otherwise in fp32; for
                              * FL_FP16, the two finished sums are then rounded to fp16 */
    const void *weight_sums; /* [tiles][K], double for FL_FP64 and otherwise float */
    const double *bias_sums; /* [tiles], part of `expected` */
    fl_threshold threshold;
    double *expected;      /* [rows][tiles] */
    double *input_energy;  /* [rows]: the sum of squares of X's row */
    uint8_t *alarms;       /* [rows]: observing writes 1 if any tile alarms, and otherwise 0 */
    uint32_t *alarmed;     /* observing sets it to 1 if any row alarms, and never clears it */
    fl_discrepancy *trace; /* [rows][tiles], written by observing; or NULL */
} fl_checksum;

enum {
    FL_MAX_TILES = 64
};

typedef enum {
    FL_NO_ACTIVATION,
    FL_GELU,
    FL_GELU_TANH
} fl_activation;

/* All the elementwise work between two products, as one sweep over each row. The stages run in
 * this order, and a NULL or zero field leaves its stage out. Arithmetic is in fp32, and every
 * stage's result is rounded to `dtype`, as a framework that stores each would. NaN propagates.
 * A pass that only observes or expects takes any type that a linear layer reads or writes, at any
 * width; with other stages, `columns` is at most FL_MAX_PASS_COLUMNS. Outputs overlap nothing. */
typedef struct {
    size_t rows;
    size_t columns;
    fl_dtype dtype; /* fp32, fp16 or bf16, but see above */
    const void *input;

    /* 1. Check `input` as a layer's Y. */
    const fl_checksum *observe;

    /* 2. `input` is int32: v = (float)input * (input_scales[row] * column_scales[column]) + bias */
    const float *input_scales;
    const float *column_scales;
    const float *bias;

    /* 3. */
    fl_activation activation;

    /* 4. v += addend, of the same shape; then v is stored in `sum`, if that is set. */
    const void *addend;
    void *sum;

    /* 5. LayerNorm, with the variance taken about the mean in a second sweep. */
    const float *gamma;
    const float *beta;
    float epsilon;

    /* 6. Store v in `result`. With `result_scales`, store it as int8: u = v * smoothing[column];
     * result_scales[row] = max |u| / 127; result = rint(u * (127 / max |u|)). A row of zeros has
     * scale 0; a row with a NaN or an infinity has scale NaN. Both store zeros. */
    void *result;
    const float *smoothing;
    float *result_scales;

    /* 7. Take the checksum of `result`, or of `input` if there is none, as a layer's X. */
    const fl_checksum *expect;
} fl_pass;

enum {
    FL_MAX_PASS_COLUMNS = 16384
};

/* One matrix for each head of each image. Strides count elements. */
typedef struct {
    void *data;
    size_t row_stride;
    size_t head_stride;
    size_t image_stride;
} fl_operand;

/* C[m][n] = scale * A[m][k] B, accumulated in fp32 and stored as `dtype` (fp32, fp16 or bf16).
 * Memory between the rows of an operand is neither used nor changed. */
typedef struct {
    fl_dtype dtype;
    size_t images;
    size_t heads;
    size_t m;
    size_t n;
    size_t k;
    fl_operand a;
    fl_operand b; /* [n][k] if `b_transposed`, and otherwise [k][n] */
    fl_operand c;
    bool b_transposed;
    float scale;
} fl_product;

/* What compare_rows says of a row. */
enum {
    FL_ROW_DIFFERS = 1,
    FL_ROW_HAS_NAN = 2
};

/* Row `i` is row index[i] of `data`, or row i if `index` is NULL. `index` is a host array. */
typedef struct {
    void *data;
    const uint32_t *index;
} fl_rows;

typedef struct {
    void (*close)(fl_device *device);

    /* Waits for all operations. False if any has failed since the device was opened. */
    bool (*finish)(fl_device *device, fl_error *error);

    /* Whether linear layers take this type. */
    bool (*supports)(fl_device *device, fl_dtype dtype);

    /* Memory is aligned to 64 bytes at least, and not cleared. NULL is a failure of the device,
     * and may be released. Other operations accept pointers to any row within an allocation. */
    void *(*allocate)(fl_device *device, size_t bytes);
    void (*release)(fl_device *device, void *memory);
    void (*upload)(fl_device *device, void *to, const void *host, size_t bytes);
    void (*download)(fl_device *device, void *host, const void *from, size_t bytes); /* waits */

    /* Rows written are distinct, and overlap none that is read. */
    void (*copy_rows)(fl_device *device, fl_rows to, fl_rows from, size_t rows, size_t row_bytes);

    /* flags[i], in device memory, says whether row i of `left` differs in any bit from row i of
     * `right`, and whether it holds a NaN. */
    void (*compare_rows)(fl_device *device, uint8_t *flags, fl_rows left, fl_rows right,
                         size_t rows, size_t columns, fl_dtype dtype);

    /* The device's own seconds for the operations between the two calls. Stopping waits. */
    void (*start_timer)(fl_device *device);
    double (*stop_timer)(fl_device *device);

    /* Nested, named ranges for profilers. */
    void (*push_range)(fl_device *device, const char *name);
    void (*pop_range)(fl_device *device);

    /* NULL is a failure of the device, and may be destroyed. */
    fl_linear *(*create_linear)(fl_device *device, const fl_linear_spec *spec);
    void (*destroy_linear)(fl_device *device, fl_linear *linear);
    void (*run_linear)(fl_device *device, fl_linear *linear, void *y, const void *x, size_t rows);

    /* The K weights of one output, to the host; and one weight, from its bits. */
    void (*read_weights)(fl_device *device, const fl_linear *linear, size_t output, void *host);
    void (*write_weight)(fl_device *device, fl_linear *linear, size_t output, size_t input,
                         uint64_t bits);

    void (*run_pass)(fl_device *device, const fl_pass *pass);

    void (*run_product)(fl_device *device, const fl_product *product);

    /* The checksum of a product, with one tile and fp32 sums; row r of head h of image i is row
     * (i * heads + h) * m + r. Expecting reads A and B: `expected` is scale * A (B 1), and
     * `input_energy` is scale^2 |A's row|^2 |B|^2 / k, with B's Frobenius norm. Observing reads
     * C. `weight_sums` and `bias_sums` are not used. */
    void (*expect_product)(fl_device *device, const fl_product *product, const fl_checksum *sums);
    void (*observe_product)(fl_device *device, const fl_product *product, const fl_checksum *sums);

    /* Rows of `columns` values, `stride` elements apart in both matrices. A row with a NaN or
     * +infinity becomes all NaN. */
    void (*softmax)(fl_device *device, fl_dtype dtype, void *to, const void *from, size_t rows,
                    size_t columns, size_t stride);

    /* `scores`, a softmax over its rows, then `context`, with the bits of those three operations
     * but without touching scores->c or context->a. NULL if the device has no fused form. */
    void (*attend)(fl_device *device, const fl_product *scores, const fl_product *context);

    /* A new handle that works on the calling thread alone, with this device's memory and linear
     * layers. Handles may run at once while none writes what another uses, and must be closed
     * before the device. NULL, like the entry itself on a GPU, if there is none to be had. */
    fl_device *(*split)(fl_device *device);
} fl_device_ops;

/* A backend's own state begins with this. */
struct fl_device {
    const fl_device_ops *ops;
    char id[32];         /* "cpu" or "cuda:N"; the stand-in says "stand-in:N" */
    char name[128];      /* the processor or card */
    char libraries[256]; /* versions of the driver and libraries, and settings that change bits */
    size_t memory_bytes;
    int threads;       /* that it runs on, if it can be split */
    bool asynchronous; /* waiting for it is costly, and it needs large batches */
    void *stream;      /* a GPU's cudaStream_t, for kernels that are launched from elsewhere */
    const struct fl_probes *probes; /* see kernels/probes.h */

    /* Of a GPU. */
    char uuid[37];       /* as NVML spells it after "GPU-" or "MIG-" */
    int multiprocessors; /* 0 on the CPU */
    bool integrated;     /* its memory is the host's */
    bool crashed;        /* its failure came from running work, not from a refused request */
};

/* Opens "cpu", "cuda", "cuda:N" or "auto"; the last takes the CPU only if there is no GPU.
 * `threads` is for the CPU. The caller closes the device with ops->close. */
fl_device *fl_device_open(const char *request, int threads, fl_error *error);

/* The number of GPUs, as fl_backend's `count` gives it: 0 with the reason in `error` if there is
 * none, and -1 if there is one that cannot be used. */
int fl_device_count_gpus(fl_error *error);
