/* The fused pass. A team reads its row once, keeps it in registers through every stage, and writes
 * it once. Columns past the row's end hold zeros throughout. Checksums are run-time branches of
 * the one kernel, so they cannot change its other results. */
#include "kernels/cuda/checksum.cuh"

typedef struct {
    fl_pass pass;        /* without its two host pointers */
    fl_checksum observe; /* of no tiles, if this kernel does not take it */
    fl_checksum expect;
} pass_job;

/* This thread's part of the row. */
typedef struct {
    float values[FL_THREAD_CHUNKS][FL_CHUNK];
    size_t index;
    size_t start; /* in elements */
    unsigned columns;
    bool whole; /* as for fl_load */
} row_part;

// NOLINTBEGIN(bugprone-macro-parentheses): they declare their arguments

/* Runs the statement that follows for each chunk that this thread holds, if the row reaches it. */
#define FOR_EACH_CHUNK(row, chunk)                                                                 \
    _Pragma("unroll") for (unsigned chunk = 0; chunk < FL_THREAD_CHUNKS;                           \
                           chunk++) if (fl_team_column(chunk) < (row).columns)

#define FOR_EACH_ELEMENT(i) _Pragma("unroll") for (unsigned i = 0; i < FL_CHUNK; i++)

// NOLINTEND(bugprone-macro-parentheses)

/* All loads are issued before any is used. */
template <typename T>
FL_INLINE void fetch(fl_chunk<T> *chunks, const row_part &row, const void *matrix) {
#pragma unroll
    for (unsigned chunk = 0; chunk < FL_THREAD_CHUNKS; chunk++) {
        chunks[chunk] =
            fl_load((const T *)matrix + row.start, fl_team_column(chunk), row.columns, row.whole);
    }
}

template <typename T> FL_INLINE void load(row_part &row, const void *matrix) {
    fl_chunk<T> chunks[FL_THREAD_CHUNKS];
    fetch(chunks, row, matrix);
#pragma unroll
    for (unsigned chunk = 0; chunk < FL_THREAD_CHUNKS; chunk++) {
        fl_unpack(row.values[chunk], chunks[chunk]);
    }
}

template <typename T> FL_INLINE void store(const row_part &row, void *matrix) {
    FOR_EACH_CHUNK(row, chunk) {
        fl_store((T *)matrix + row.start, fl_team_column(chunk), row.columns,
                 fl_pack<T>(row.values[chunk]), row.whole);
    }
}

/* A chunk of a vector with one value a column; zeros if there is no vector. */
FL_INLINE void load_vector(float *values, const row_part &row, unsigned chunk,
                           const float *vector) {
    fl_load_values(values, vector, fl_team_column(chunk), vector ? row.columns : 0, row.whole);
}

FL_INLINE void observe(const row_part &row, const fl_checksum &sums, fl_expectation first) {
    for (unsigned tile = 0; tile < sums.tiles; tile++) {
        const fl_tile span = fl_tile_at(sums, tile, row.columns);
        float totals[2] = {};
        FOR_EACH_CHUNK(row, chunk) {
            fl_add_observed(totals, row.values[chunk], fl_team_column(chunk), span);
        }
        fl_judge_tile(sums, row.index, tile, first, totals);
    }
}

template <typename T> FL_INLINE void dequantise(row_part &row, const fl_pass &pass) {
    const float row_scale = pass.input_scales[row.index];
    FOR_EACH_CHUNK(row, chunk) {
        float scales[FL_CHUNK];
        float bias[FL_CHUNK];
        load_vector(scales, row, chunk, pass.column_scales);
        load_vector(bias, row, chunk, pass.bias);
        FOR_EACH_ELEMENT(i) {
            row.values[chunk][i] = row.values[chunk][i] * (row_scale * scales[i]) + bias[i];
        }
        fl_round<T>(row.values[chunk]);
    }
}

template <typename T> FL_INLINE void activate(row_part &row, fl_activation activation) {
    FOR_EACH_CHUNK(row, chunk) {
        FOR_EACH_ELEMENT(i) {
            const float v = row.values[chunk][i];
            const float gate = activation == FL_GELU
                                   ? erff(v * 0.70710678f)
                                   : tanhf(v * fmaf(v * v, 0.044715f * 0.79788456f, 0.79788456f));
            row.values[chunk][i] = v * fmaf(gate, 0.5f, 0.5f);
        }
        fl_round<T>(row.values[chunk]);
    }
}

template <typename T> FL_INLINE void add(row_part &row, const fl_chunk<T> *addends) {
    FOR_EACH_CHUNK(row, chunk) {
        float addend[FL_CHUNK];
        fl_unpack(addend, addends[chunk]);
        FOR_EACH_ELEMENT(i) {
            row.values[chunk][i] += addend[i];
        }
        fl_round<T>(row.values[chunk]);
    }
}

template <typename T> FL_INLINE void normalise(row_part &row, const fl_pass &pass) {
    float sum[1] = {};
    FOR_EACH_CHUNK(row, chunk) {
        FOR_EACH_ELEMENT(i) {
            sum[0] += row.values[chunk][i];
        }
    }
    fl_team_reduce(FL_SUM, sum);
    const float mean = sum[0] / (float)row.columns;
    float squares[1] = {};
    FOR_EACH_CHUNK(row, chunk) {
        FOR_EACH_ELEMENT(i) {
            float &value = row.values[chunk][i];
            value = row.whole || fl_team_column(chunk) + i < row.columns ? value - mean : 0;
            squares[0] = fmaf(value, value, squares[0]);
        }
    }
    fl_team_reduce(FL_SUM, squares);
    const float inverse_deviation = 1 / sqrtf(squares[0] / (float)row.columns + pass.epsilon);
    FOR_EACH_CHUNK(row, chunk) {
        float gamma[FL_CHUNK];
        float beta[FL_CHUNK];
        load_vector(gamma, row, chunk, pass.gamma);
        load_vector(beta, row, chunk, pass.beta);
        FOR_EACH_ELEMENT(i) {
            row.values[chunk][i] =
                fmaf(row.values[chunk][i] * inverse_deviation, gamma[i], beta[i]);
        }
        fl_round<T>(row.values[chunk]);
    }
}

FL_INLINE void quantise(row_part &row, const fl_pass &pass) {
    /* Magnitudes are compared as bits, where NaN ranks above infinity. */
    unsigned largest_bits[1] = {};
    FOR_EACH_CHUNK(row, chunk) {
        float smoothing[FL_CHUNK];
        load_vector(smoothing, row, chunk, pass.smoothing);
        FOR_EACH_ELEMENT(i) {
            float &value = row.values[chunk][i];
            value = pass.smoothing ? value * smoothing[i] : value;
            largest_bits[0] =
                fl_combine(FL_LARGEST, largest_bits[0], __float_as_uint(fabsf(value)));
        }
    }
    fl_team_reduce(FL_LARGEST, largest_bits);
    const float largest = __uint_as_float(largest_bits[0]);
    const bool finite = largest < INFINITY;
    if (threadIdx.x == 0) {
        pass.result_scales[row.index] = finite ? largest / 127 : NAN;
    }
    /* The factor overflows for the very smallest rows, whose values then saturate. */
    const float factor = 127 / largest;
    FOR_EACH_CHUNK(row, chunk) {
        FOR_EACH_ELEMENT(i) {
            float &value = row.values[chunk][i];
            value = finite && value != 0 ? fminf(fmaxf(rintf(value * factor), -127), 127) : 0;
        }
    }
}

FL_INLINE void expect(const row_part &row, const fl_checksum &sums) {
    for (unsigned tile = 0; tile < sums.tiles; tile++) {
        const float *weight_sums = (const float *)sums.weight_sums + (size_t)tile * row.columns;
        float totals[2] = {};
        FOR_EACH_CHUNK(row, chunk) {
            float weights[FL_CHUNK];
            fl_load_values(weights, weight_sums, fl_team_column(chunk), row.columns, row.whole);
            fl_add_expected(totals, row.values[chunk], weights, tile);
        }
        fl_store_expected(sums, row.index, tile, totals);
    }
}

template <typename T, bool WHOLE>
static __global__ void __launch_bounds__(FL_LARGEST_TEAM) fused_pass(const pass_job job) {
    const fl_pass &pass = job.pass;
    row_part row;
    row.index = fl_team_row();
    row.start = row.index * pass.columns;
    row.columns = (unsigned)pass.columns;
    row.whole = WHOLE;
    if (row.index >= pass.rows) {
        return;
    }
    fl_expectation first = {};
    if (job.observe.tiles) {
        first = fl_load_expectation(job.observe, row.index);
    }
    fl_chunk<T> addends[FL_THREAD_CHUNKS] = {};
    if (pass.addend) {
        fetch(addends, row, pass.addend);
    }
    if (pass.input_scales) {
        load<int32_t>(row, pass.input);
    } else {
        load<T>(row, pass.input);
    }
    observe(row, job.observe, first);
    if (pass.input_scales) {
        dequantise<T>(row, pass);
    }
    if (pass.activation == FL_GELU) {
        activate<T>(row, FL_GELU);
    } else if (pass.activation == FL_GELU_TANH) {
        activate<T>(row, FL_GELU_TANH);
    }
    if (pass.addend) {
        add(row, addends);
    }
    if (pass.sum) {
        store<T>(row, pass.sum);
    }
    if (pass.gamma) {
        normalise<T>(row, pass);
    }
    if (pass.result && pass.result_scales) {
        quantise(row, pass);
        store<int8_t>(row, pass.result);
    } else if (pass.result) {
        store<T>(row, pass.result);
    }
    expect(row, job.expect);
}

static bool has_whole_chunks(const pass_job &job) {
    const fl_pass &pass = job.pass;
    const void *const arrays[] = {
        pass.input, pass.column_scales, pass.bias,   pass.addend,    pass.sum,
        pass.gamma, pass.beta,          pass.result, pass.smoothing, job.expect.weight_sums};
    bool whole = pass.columns % FL_CHUNK == 0;
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        whole = whole && fl_aligned(arrays[i]);
    }
    return whole;
}

template <typename T> static void launch_as(fl_cuda *cuda, const pass_job &job) {
    const dim3 block = fl_team_block(job.pass.columns);
    const auto kernel = has_whole_chunks(job) ? fused_pass<T, true> : fused_pass<T, false>;
    FL_LAUNCH(kernel, fl_team_grid(job.pass.rows, block), block, cuda->stream, job);
    fl_check_launch(cuda);
}

static void launch(fl_cuda *cuda, const pass_job &job) {
    if (job.pass.columns > FL_MAX_PASS_COLUMNS) {
        fl_cuda_fail(cuda, "run a pass", "its rows are too wide");
    } else if (job.pass.dtype == FL_FP32) {
        launch_as<float>(cuda, job);
    } else if (job.pass.dtype == FL_FP16) {
        launch_as<__half>(cuda, job);
    } else if (job.pass.dtype == FL_BF16) {
        launch_as<__nv_bfloat16>(cuda, job);
    } else {
        fl_cuda_fail(cuda, "run a pass", "its type is not fp32, fp16 or bf16");
    }
}

/* Sums in fp64, and those of a pass that stores nothing, take a sweep of their own. */
void fl_cuda_run_pass(fl_device *device, const fl_pass *pass) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (!cuda || pass->rows == 0 || !fl_countable(cuda, pass->rows)) {
        return;
    }
    const bool stores = pass->result || pass->sum;
    const fl_dtype input_dtype = pass->input_scales ? FL_INT32 : pass->dtype;
    pass_job job = {};
    job.pass = *pass;
    job.pass.observe = NULL;
    job.pass.expect = NULL;
    if (pass->observe && stores && pass->observe->precision != FL_FP64) {
        job.observe = *pass->observe;
    } else if (pass->observe) {
        fl_cuda_observe(cuda, pass->observe, input_dtype, pass->input, pass->rows, pass->columns);
    }
    if (pass->expect && pass->result && pass->expect->precision != FL_FP64) {
        job.expect = *pass->expect;
    }
    if (stores) {
        launch(cuda, job);
    }
    if (pass->expect && !job.expect.tiles) {
        const fl_dtype result_dtype = pass->result_scales ? FL_INT8 : pass->dtype;
        fl_cuda_expect(cuda, pass->expect, pass->result ? result_dtype : input_dtype,
                       pass->result ? pass->result : pass->input, pass->rows, pass->columns);
    }
}
