/* The operations of kernels/probes.h. A block takes a tile of words, and each thread an
 * interleaved share of it, which it loads all at once. Threads exchange nothing. */
#include "kernels/cuda/tensor.cuh"
#include "kernels/known_answer.h"

struct alignas(16) word_pair {
    uint64_t words[2];
};

constexpr unsigned SHARE = FL_TILE_WORDS / FL_BLOCK / 2; /* pairs */
static_assert(FL_BLOCK == FL_CHECKSUMS_IN_TILE && FL_BLOCK == FL_ANSWER_LANES,
              "a thread has one checksum, or one lane");

/* The first word of the thread's pair number `index`. */
FL_INLINE size_t share_word(unsigned index) {
    return (size_t)blockIdx.x * FL_TILE_WORDS + size_t{2} * (index * FL_BLOCK + threadIdx.x);
}

FL_INLINE size_t checksum_place() {
    return (size_t)blockIdx.x * FL_BLOCK + threadIdx.x;
}

FL_INLINE void load_share(word_pair *share, const uint64_t *memory, size_t words) {
#pragma unroll
    for (unsigned i = 0; i < SHARE; i++) {
        share[i] =
            share_word(i) < words ? *(const word_pair *)(memory + share_word(i)) : word_pair{};
    }
}

FL_INLINE uint64_t checksum_of(const word_pair *share) {
    uint64_t state = 0;
#pragma unroll
    for (unsigned i = 0; i < SHARE; i++) {
        state = fl_fold(fl_fold(state, share[i].words[0]), share[i].words[1]);
    }
    return state;
}

FL_INLINE void report(const fl_check &check, fl_finding finding, unsigned wrong_words) {
    atomicAdd(&check.log->wrong_words, (unsigned long long)wrong_words);
    const unsigned long long place = atomicAdd(&check.log->offered, 1ULL);
    if (place < FL_MAX_FINDINGS) {
        check.log->findings[place] = finding;
    }
}

/* Reports the share's first wrong word, if it has one. `next` is asked for each pair in turn. */
template <typename Next>
FL_INLINE bool compare_share(const fl_check &check, const word_pair *share, Next next) {
    fl_finding first = {};
    unsigned wrong_words = 0;
#pragma unroll
    for (unsigned i = 0; i < SHARE; i++) {
        const word_pair expected = share_word(i) < check.words ? next(share_word(i)) : word_pair{};
#pragma unroll
        for (unsigned side = 0; side < 2; side++) {
            if (share[i].words[side] != expected.words[side] && wrong_words++ == 0) {
                first = {check.step, check.region, share_word(i) + side, expected.words[side],
                         share[i].words[side]};
            }
        }
    }
    if (wrong_words > 0) {
        report(check, first, wrong_words);
    }
    return wrong_words == 0;
}

FL_INLINE word_pair pattern_pair(fl_pattern pattern, size_t word) {
    return {{fl_pattern_word(pattern, word), fl_pattern_word(pattern, word + 1)}};
}

static __global__ void fill_tiles(uint64_t *memory, size_t words, const fl_pattern pattern) {
    for (unsigned i = 0; i < SHARE && share_word(i) < words; i++) {
        *(word_pair *)(memory + share_word(i)) = pattern_pair(pattern, share_word(i));
    }
}

static __global__ void check_pattern_tiles(const fl_check check, const fl_pattern pattern) {
    word_pair share[SHARE];
    load_share(share, check.actual, check.words);
    compare_share(check, share, [&](size_t word) { return pattern_pair(pattern, word); });
}

static __global__ void sum_tiles(uint64_t *checksums, const uint64_t *memory, size_t words) {
    word_pair share[SHARE];
    load_share(share, memory, words);
    checksums[checksum_place()] = checksum_of(share);
}

static __global__ void check_tiles(const fl_check check, const fl_expected expected) {
    word_pair share[SHARE];
    const uint64_t stored = expected.checksums ? expected.checksums[checksum_place()] : 0;
    load_share(share, check.actual, check.words);
    const uint64_t checksum = expected.checksums ? checksum_of(share) : 1;
    if (checksum == stored) {
        return;
    }
    const size_t stride = size_t{2} * FL_BLOCK % expected.period;
    size_t place = (expected.first + share_word(0)) % expected.period;
    const bool same = compare_share(check, share, [&](size_t) {
        const word_pair pair = *(const word_pair *)(expected.words + place);
        place += stride - (place + stride < expected.period ? 0 : expected.period);
        return pair;
    });
    if (same && expected.checksums) {
        report(check, {check.step, check.region, FL_NO_WORD, stored, checksum}, 1);
    }
}

/* Its numbers need not be contiguous, and a preempted block may go on elsewhere. */
#ifdef __CUDACC__
FL_INLINE int32_t fl_multiprocessor() {
    int32_t id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id) : : "memory");
    return id;
}
#endif

FL_INLINE uint64_t shared_memory_answer(uint64_t question) {
    __shared__ uint64_t words[FL_SHARED_ROWS * FL_ANSWER_LANES];
    for (unsigned place = threadIdx.x; place < FL_SHARED_ROWS * FL_ANSWER_LANES;
         place += FL_ANSWER_LANES) {
        words[place] = fl_scramble(question, place);
    }
    __syncthreads();
    uint64_t state = 0;
    for (unsigned row = 0; row < FL_SHARED_ROWS; row++) {
        state = fl_fold(state, words[fl_shared_place(row, threadIdx.x)]);
    }
    return state;
}

/* The operands are whole numbers of eight bits, so the upper half of a float is their bf16. */
FL_INLINE uint64_t tensor_answer(uint64_t question) {
    float sums[4] = {};
    for (unsigned step = 0; step < FL_TENSOR_STEPS; step++) {
        uint32_t registers[6] = {};
#pragma unroll
        for (unsigned i = 0; i < 12; i++) {
            const float value = (float)fl_tensor_operand(question, step, threadIdx.x, i);
            registers[i / 2] |= __float_as_uint(value) >> 16 << i % 2 * 16;
        }
        fl_mma(sums, registers, registers + 4, (const __nv_bfloat16 *)NULL);
    }
    uint64_t state = 0;
    for (const float sum : sums) {
        state = fl_fold_sum(state, sum);
    }
    return state;
}

static __global__ void answer_blocks(uint64_t *answers, int32_t *places, uint64_t question) {
    const int32_t started_on = fl_multiprocessor();
    auto *const units = (uint64_t(*)[FL_ANSWER_LANES])answers + (size_t)blockIdx.x * FL_UNIT_COUNT;
    const uint64_t start = fl_scramble(question, threadIdx.x);
    units[FL_UNIT_INTEGER][threadIdx.x] = fl_integer_chain(start);
    units[FL_UNIT_FP32][threadIdx.x] = fl_fp32_chain(start);
    units[FL_UNIT_FP64][threadIdx.x] = fl_fp64_chain(start);
    units[FL_UNIT_SHARED_MEMORY][threadIdx.x] = shared_memory_answer(question);
    units[FL_UNIT_TENSOR][threadIdx.x] = tensor_answer(question);
    __syncthreads();
    if (threadIdx.x == 0) {
        places[blockIdx.x] = fl_multiprocessor() == started_on ? started_on : -1;
    }
}

template <typename... Parameters, typename... Arguments>
static void launch_blocks(fl_device *device, void (*kernel)(Parameters...), size_t blocks,
                          Arguments... arguments) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (cuda && blocks > 0 && fl_countable(cuda, blocks)) {
        FL_LAUNCH(kernel, dim3((unsigned)blocks), dim3(FL_BLOCK), cuda->stream, arguments...);
        fl_check_launch(cuda);
    }
}

static void fill_pattern(fl_device *device, uint64_t *memory, size_t words, fl_pattern pattern) {
    launch_blocks(device, fill_tiles, fl_runs(words, FL_TILE_WORDS), memory, words, pattern);
}

static void check_pattern(fl_device *device, const fl_check *check, fl_pattern pattern) {
    launch_blocks(device, check_pattern_tiles, fl_runs(check->words, FL_TILE_WORDS), *check,
                  pattern);
}

static void check_words(fl_device *device, const fl_check *check, const fl_expected *expected) {
    launch_blocks(device, check_tiles, fl_runs(check->words, FL_TILE_WORDS), *check, *expected);
}

static void take_checksums(fl_device *device, uint64_t *checksums, const uint64_t *memory,
                           size_t words) {
    launch_blocks(device, sum_tiles, fl_runs(words, FL_TILE_WORDS), checksums, memory, words);
}

static void answer(fl_device *device, uint64_t *answers, int32_t *places, size_t blocks,
                   uint64_t question) {
    launch_blocks(device, answer_blocks, blocks, answers, places, question);
}

const fl_probes fl_cuda_probes = {
    fl_cuda_free_memory, fill_pattern, check_pattern, check_words,
    take_checksums,      answer,       FL_UNIT_COUNT,
};
