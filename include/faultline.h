/* Faultline's public interface: stepped kernels.
 *
 * A kernel keeps its sizes, its scalars and the pointers to its buffers in one struct, its state.
 * `setup` fills the state, `step` advances it, and `verify` judges the result. Faultline supplies
 * faults, checkpoints, duplication and rollback, and so moves and copies the state as it needs:
 * the state holds no pointers but those declared with fl_buffer, and nothing that changes is kept
 * anywhere else. A run must give the same bits every time.
 *
 * A C compiler builds a kernel for the CPU, and `nvcc -x cu` builds the same source for the GPU.
 * Neither needs a library: `cc -O3 -shared -fPIC mine.c -o mine.so -lm`. */
#ifndef FAULTLINE_H
#define FAULTLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A library works only with the Faultline whose header has the same version. */
#define FL_API_VERSION 1

enum {
    FL_MAX_BUFFERS = 32,
    FL_MAX_PARTIAL_SUMS = 1024
};

/* --- Setting up --- */

typedef enum {
    FL_F32,
    FL_F64,
    FL_I32,
    FL_I64
} fl_element;

/* Faults hit the first three roles, which are live from one step to the next. */
typedef enum {
    FL_ROLE_INPUT,    /* never written after `setup` */
    FL_ROLE_STATE,    /* carried from step to step */
    FL_ROLE_RESULT,   /* the same, and judged by `verify` */
    FL_ROLE_SCRATCH,  /* each step writes whatever it reads here, whatever the data */
    FL_ROLE_CHECKSUM, /* the invariant's own; written by `setup`, or by `check` at step 0 */
    FL_ROLE_REFERENCE /* stays on the host, for `verify` alone */
} fl_role;

typedef struct fl_setup fl_setup;

struct fl_setup {
    bool large; /* the workload's name ends in ":large" */

    /* `setup` may change these. The costs are means, and serve only in reports. */
    size_t check_every; /* steps between two checks of the protected variant */
    double step_operations;
    double step_bytes; /* read and written */
    double check_operations;

    /* Called through the functions below. */
    void (*buffer)(fl_setup *, void *, const char *, fl_element, size_t, fl_role);
    void *(*temporary)(fl_setup *, size_t);
    double (*number)(fl_setup *, const char *, double, double, double, bool);
    const char *(*file)(fl_setup *, const char *, size_t *);
    double (*uniform)(fl_setup *);
    void (*remark)(fl_setup *, const char *);
    void (*refuse)(fl_setup *, const char *, ...) __attribute__((noreturn, format(printf, 2, 3)));
};

/* Ends `setup` with a message for the user, as printf would format it. The functions below end it
 * in the same way when they fail, so none of them has an error to check. */
#define fl_refuse(setup, ...) (setup)->refuse(setup, __VA_ARGS__)

/* Declares a buffer. `pointer` is the address of a pointer in the state, which then points to
 * `count` zeros on the host, for `setup` to fill. A step may swap two such pointers if their
 * buffers have one size, and each is state, result or scratch. */
static inline void fl_buffer(fl_setup *setup, void *pointer, const char *name, fl_element element,
                             size_t count, fl_role role) {
    setup->buffer(setup, pointer, name, element, count, role);
}

/* Zeroed host memory that is freed when `setup` ends. */
static inline void *fl_temporary(fl_setup *setup, size_t bytes) {
    return setup->temporary(setup, bytes);
}

/* The value of `--set NAME=VALUE`, or else `usual`. Both limits are allowed. */
static inline double fl_real(fl_setup *setup, const char *name, double usual, double lowest,
                             double highest) {
    return setup->number(setup, name, usual, lowest, highest, false);
}

static inline size_t fl_size(fl_setup *setup, const char *name, size_t usual, size_t lowest,
                             size_t highest) {
    return (size_t)setup->number(setup, name, (double)usual, (double)lowest, (double)highest, true);
}

/* The contents of the file in `--set NAME=PATH`, followed by a zero, until `setup` ends; or NULL
 * if NAME is not set. Its hash is stored with the run. */
static inline const char *fl_file(fl_setup *setup, const char *name, size_t *bytes) {
    return setup->file(setup, name, bytes);
}

/* The next random number between `low` and `high`, from the stream that --seed fixes. */
static inline double fl_uniform(fl_setup *setup, double low, double high) {
    return low + (high - low) * setup->uniform(setup);
}

/* A sentence to print above the results. */
static inline void fl_remark(fl_setup *setup, const char *sentence) {
    setup->remark(setup, sentence);
}

/* --- Running --- */

typedef struct fl_stepper fl_stepper;

/* Runs the indices from `begin` to `end`, and returns their sum if they have one. */
typedef double fl_loop(size_t begin, size_t end, size_t columns, const void *arguments);

struct fl_stepper {
    size_t step; /* the number of steps done */

    /* The rest belongs to this header. */
    const char *stopped;
    const char *launch_failure;
    double (*spread)(fl_stepper *, fl_loop *, size_t count, size_t columns, const void *);
    int gpu;
    void *stream;
    double *partial_sums; /* on the GPU, as is `wild` */
    int32_t *wild;
    double (*add_partial_sums)(fl_stepper *, size_t count);
    size_t input_count;
    struct {
        const uint32_t *words;
        size_t pairs;
        uint64_t checksum;
    } inputs[FL_MAX_BUFFERS];
};

/* For `return fl_stop(run, "...")` from a step that cannot go on. In a trial that is an
 * interruption; with no fault, the input is refused with `reason`, which is a constant. */
static inline bool fl_stop(fl_stepper *run, const char *reason) {
    run->stopped = reason;
    return false;
}

typedef struct {
    int version; /* FL_API_VERSION */
    size_t state_bytes;
    const char *criterion; /* what `verify` accepts, in a few words */

    /* Fills the state, which starts as zeros. */
    void (*setup)(fl_setup *setup, void *state);

    /* Runs one step, and says whether another follows. Buffers are device memory here, so only
     * bodies may touch them. */
    bool (*step)(fl_stepper *run, void *state);

    /* The error over its tolerance: at most 1 passes, and NaN fails. It runs on the host, and
     * sees the state as `setup` left it, except that the results are the run's. Those may hold
     * anything, so indices among them must be checked.
     *
     * If the fault-free result is finite, a trial whose result holds a NaN or an infinity is an SDC
     * and `verify` is not asked. That goes for faults in buffers and in instructions alike. */
    double (*verify)(const void *state);

    /* Whether the algorithm's invariant holds; may be NULL. It is called as `step` is: at step 0,
     * when it may keep what it needs in the state, then every `check_every` steps, and at the end.
     * It changes nothing that a step reads. */
    bool (*check)(fl_stepper *run, void *state);
} fl_kernel;

/* --- Bodies ---
 *
 * A body does the work of one index, on either device. Indices run in any order and at once, so
 * they write apart, or through the atomics. One of these macros then defines a function that runs
 * the body over a range, given a struct of arguments, which is usually the state:
 *
 *   FL_BODY void name(size_t i, const type *a)         FL_MAP(name, type)
 *       map_name(run, count, a)
 *   FL_BODY void name(size_t row, size_t column, const type *a)        FL_MAP_2D(name, type)
 *       map_name(run, rows, columns, a)
 *   FL_BODY double name(size_t i, const type *a)       FL_SUM(name, type)
 *       sum_name(run, count, a)
 *
 * Neighbouring indices, or columns, share a vector on the CPU and a warp on the GPU. Sums are
 * taken in an order that depends on `count` alone. Bodies may call other FL_BODY functions, and:
 *
 *   fl_index(index, count)       `index`, which was read from a buffer; the run crashes unless it
 *                                is from 0 to count - 1
 *   fl_atomic_min(target, value), fl_atomic_add(target, value)     on int32_t; give the old value
 *
 * A library exports its kernel with `FL_KERNEL = {.version = FL_API_VERSION, ...};`. */

#define FL_KERNEL FL_NAMED_KERNEL(plugin)

#ifdef __cplusplus
#define FL_EXPORTED extern "C" __attribute__((visibility("default")))
#else
#define FL_EXPORTED __attribute__((visibility("default")))
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot stand in parentheses

#if defined(__CUDACC__) || defined(FL_LAUNCH)

// clang-format off
#ifndef FL_LAUNCH
#define FL_LAUNCH(kernel, grid, block, stream, ...) (kernel)<<<grid, block, 0, stream>>>(__VA_ARGS__)
#endif
// clang-format on

#define FL_NAMED_KERNEL(name) FL_EXPORTED const fl_kernel fl_gpu_kernel_##name
#define FL_BODY static __device__ inline

enum {
    FL_BLOCK_THREADS = 128
};

/* Every thread stores the same pointer here before it runs a body. */
FL_BODY int32_t **fl_wild_flag() {
    __shared__ int32_t *flag;
    return &flag;
}

/* A trap would cost the process its use of CUDA, so the crash is only reported. */
FL_BODY size_t fl_index(int64_t index, size_t count) {
    if ((uint64_t)index >= count) {
        **fl_wild_flag() = 1;
        return 0;
    }
    return (size_t)index;
}

FL_BODY int32_t fl_atomic_min(int32_t *target, int32_t value) {
    return atomicMin(target, value);
}

FL_BODY int32_t fl_atomic_add(int32_t *target, int32_t value) {
    return atomicAdd(target, value);
}

FL_BODY size_t fl_first_index(int32_t *wild) {
    *fl_wild_flag() = wild;
    return (size_t)blockIdx.x * FL_BLOCK_THREADS + threadIdx.x;
}

FL_BODY void fl_store_block_sum(double *partial_sums, double value) {
    __shared__ double values[FL_BLOCK_THREADS];
    values[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned i = 1; i < FL_BLOCK_THREADS; i++) {
            value += values[i];
        }
        partial_sums[blockIdx.x] = value;
    }
}

/* Returns the number of blocks. */
template <typename Arguments>
static unsigned fl_launch(fl_stepper *run,
                          void (*kernel)(size_t, size_t, Arguments, int32_t *, double *),
                          size_t count, size_t columns, size_t most_blocks, const Arguments *a) {
    const size_t needed = (count + FL_BLOCK_THREADS - 1) / FL_BLOCK_THREADS;
    const unsigned blocks = (unsigned)(needed < most_blocks ? needed : most_blocks);
    if (blocks > 0) {
        cudaSetDevice(run->gpu);
        FL_LAUNCH(kernel, blocks, (unsigned)FL_BLOCK_THREADS, (cudaStream_t)run->stream, count,
                  columns, *a, run->wild, run->partial_sums);
        const cudaError_t status = cudaGetLastError();
        if (status != cudaSuccess) {
            run->launch_failure = cudaGetErrorString(status);
        }
    }
    return blocks;
}

#define FL_MAP_CALL(name, type, call)                                                              \
    static __global__ void fl_loop_##name(size_t count, size_t columns, type a, int32_t *wild,     \
                                          double *) {                                              \
        const size_t i = fl_first_index(wild);                                                     \
        (void)columns;                                                                             \
        if (i < count) {                                                                           \
            call;                                                                                  \
        }                                                                                          \
    }

#define FL_MAP_LOOP(name, type) FL_MAP_CALL(name, type, name(i, &a))
#define FL_MAP_2D_LOOP(name, type) FL_MAP_CALL(name, type, name(i / columns, i % columns, &a))

#define FL_SUM_LOOP(name, type)                                                                    \
    static __global__ void fl_loop_##name(size_t count, size_t, type a, int32_t *wild,             \
                                          double *partial_sums) {                                  \
        const size_t threads = (size_t)gridDim.x * FL_BLOCK_THREADS;                               \
        double sum = 0;                                                                            \
        for (size_t i = fl_first_index(wild); i < count; i += threads) {                           \
            sum += name(i, &a);                                                                    \
        }                                                                                          \
        fl_store_block_sum(partial_sums, sum);                                                     \
    }

#define FL_RUN_MAP(name, count, columns)                                                           \
    fl_launch(run, fl_loop_##name, count, columns, INT32_MAX, a)
#define FL_RUN_SUM(name, count)                                                                    \
    run->add_partial_sums(run, fl_launch(run, fl_loop_##name, count, 0, FL_MAX_PARTIAL_SUMS, a))

#else /* the CPU */

#define FL_NAMED_KERNEL(name) FL_EXPORTED const fl_kernel fl_cpu_kernel_##name
#define FL_BODY static inline __attribute__((always_inline))

enum {
    FL_SUM_LANES = 64
};

FL_BODY size_t fl_index(int64_t index, size_t count) {
    if ((uint64_t)index >= count) {
        __builtin_trap();
    }
    return (size_t)index;
}

FL_BODY int32_t fl_atomic_min(int32_t *target, int32_t value) {
    int32_t old = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (value < old && !__atomic_compare_exchange_n(target, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED)) {
    }
    return old;
}

FL_BODY int32_t fl_atomic_add(int32_t *target, int32_t value) {
    return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

FL_BODY double fl_add_lanes(const double *lanes) {
    double sums[4] = {0};
    for (size_t first = 0; first < FL_SUM_LANES; first += 4) {
        for (size_t i = 0; i < 4; i++) {
            sums[i] += lanes[first + i];
        }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

#ifdef __clang__
#define FL_INDEPENDENT
#else
#define FL_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* The arguments are copied, so that the compiler knows that no body changes them. */
#define FL_LOOP_FOR(prefix, name, type, target)                                                    \
    target static double prefix##name(size_t begin, size_t end, size_t columns, const void *a) {   \
        const type copy = *(const type *)a;                                                        \
        return fl_range_##name(begin, end, columns, &copy);                                        \
    }

/* Each loop is compiled for AVX2 too, unless FL_BASELINE_ONLY is defined. */
#if defined(__x86_64__) && !defined(FL_BASELINE_ONLY)
#define FL_LOOPS(name, type)                                                                       \
    FL_LOOP_FOR(fl_loop_, name, type, )                                                            \
    FL_LOOP_FOR(fl_avx2_loop_, name, type, __attribute__((target("avx2,fma"))))
#define FL_BEST_LOOP(name)                                                                         \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? fl_avx2_loop_##name         \
                                                                     : fl_loop_##name)
#else
#define FL_LOOPS(name, type) FL_LOOP_FOR(fl_loop_, name, type, )
#define FL_BEST_LOOP(name) fl_loop_##name
#endif

#define FL_MAP_LOOP(name, type)                                                                    \
    FL_BODY double fl_range_##name(size_t begin, size_t end, size_t columns, const type *a) {      \
        (void)columns;                                                                             \
        FL_INDEPENDENT for (size_t i = begin; i < end; i++) {                                      \
            name(i, a);                                                                            \
        }                                                                                          \
        return 0;                                                                                  \
    }                                                                                              \
    FL_LOOPS(name, type)

#define FL_MAP_2D_LOOP(name, type)                                                                 \
    FL_BODY double fl_range_##name(size_t begin, size_t end, size_t columns, const type *a) {      \
        size_t first = begin % columns;                                                            \
        for (size_t row = begin / columns; row * columns < end; row++, first = 0) {                \
            const size_t last = end - row * columns < columns ? end - row * columns : columns;     \
            FL_INDEPENDENT for (size_t column = first; column < last; column++) {                  \
                name(row, column, a);                                                              \
            }                                                                                      \
        }                                                                                          \
        return 0;                                                                                  \
    }                                                                                              \
    FL_LOOPS(name, type)

#define FL_SUM_LOOP(name, type)                                                                    \
    FL_BODY double fl_range_##name(size_t begin, size_t end, size_t columns, const type *a) {      \
        (void)columns;                                                                             \
        double lanes[FL_SUM_LANES] = {0};                                                          \
        for (; begin < end; begin += FL_SUM_LANES) {                                               \
            const size_t count = end - begin < FL_SUM_LANES ? end - begin : FL_SUM_LANES;          \
            FL_INDEPENDENT for (size_t lane = 0; lane < count; lane++) {                           \
                lanes[lane] += name(begin + lane, a);                                              \
            }                                                                                      \
        }                                                                                          \
        return fl_add_lanes(lanes);                                                                \
    }                                                                                              \
    FL_LOOPS(name, type)

#define FL_RUN_MAP(name, count, columns) run->spread(run, FL_BEST_LOOP(name), count, columns, a)
#define FL_RUN_SUM(name, count) FL_RUN_MAP(name, count, 0)

#endif

#define FL_MAP(name, type)                                                                         \
    FL_MAP_LOOP(name, type)                                                                        \
    static inline void map_##name(fl_stepper *run, size_t count, const type *a) {                  \
        FL_RUN_MAP(name, count, 0);                                                                \
    }

#define FL_MAP_2D(name, type)                                                                      \
    FL_MAP_2D_LOOP(name, type)                                                                     \
    static inline void map_##name(fl_stepper *run, size_t rows, size_t columns, const type *a) {   \
        const size_t count = rows * columns;                                                       \
        FL_RUN_MAP(name, count, columns);                                                          \
    }

#define FL_SUM(name, type)                                                                         \
    FL_SUM_LOOP(name, type)                                                                        \
    static inline double sum_##name(fl_stepper *run, size_t count, const type *a) {                \
        return FL_RUN_SUM(name, count);                                                            \
    }

// NOLINTEND(bugprone-macro-parentheses)

/* --- Checksums on buffers at rest --- */

typedef struct {
    const uint32_t *words;
} fl_words;

/* The factor keeps a flip in one word from cancelling a flip in the other. */
FL_BODY double fl_word_pair(size_t i, const fl_words *a) {
    return (double)(int32_t)a->words[2 * i] + 3.0 * (double)(int32_t)a->words[2 * i + 1];
}
FL_SUM(fl_word_pair, fl_words)

/* For `check`: whether every input buffer still has the checksum that it had at step 0. */
static inline bool fl_inputs_unchanged(fl_stepper *run) {
    const size_t piece = (size_t)1 << 20; /* so many pairs sum exactly in a double */
    bool unchanged = true;
    for (size_t i = 0; i < run->input_count; i++) {
        uint64_t checksum = 0;
        for (size_t done = 0; done < run->inputs[i].pairs; done += piece) {
            const size_t left = run->inputs[i].pairs - done;
            const fl_words rest = {run->inputs[i].words + 2 * done};
            checksum +=
                (uint64_t)(int64_t)sum_fl_word_pair(run, left < piece ? left : piece, &rest);
        }
        if (run->step == 0) {
            run->inputs[i].checksum = checksum;
        }
        unchanged = unchanged && checksum == run->inputs[i].checksum;
    }
    return unchanged;
}

#endif
