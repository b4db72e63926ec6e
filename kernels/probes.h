/* Operations that test a device itself. They follow the rules of kernels/device.h. Each leaves what
 * it finds in device memory, so that the host need not wait for every check.
 *
 * A word is 64 bits. Arrays are aligned to 16 bytes, and every count of words is even. */
#pragma once

#include "kernels/device.h"

/* One wrong word. */
typedef struct {
    uint64_t step; /* this and `region` are the check's own */
    uint64_t region;
    uint64_t word; /* FL_NO_WORD if a checksum was wrong and none of its words was */
    uint64_t expected;
    uint64_t actual;
} fl_finding;

#define FL_NO_WORD UINT64_MAX

enum {
    FL_MAX_FINDINGS = 32
};

/* Starts as zeros. It keeps a sample of the wrong words, in no order, and counts them all. */
typedef struct {
    unsigned long long wrong_words;
    unsigned long long offered; /* findings, of which the first FL_MAX_FINDINGS were kept */
    fl_finding findings[FL_MAX_FINDINGS];
} fl_findings;

/* The words to check, and where to report. */
typedef struct {
    const uint64_t *actual;
    size_t words;
    fl_findings *log;
    uint64_t step;
    uint64_t region;
} fl_check;

/* Word i should be words[(first + i) % period]. */
typedef struct {
    const uint64_t *words;
    size_t period;
    size_t first;

    /* Of the words that are expected; or NULL. A GPU then reads `words` only where a checksum
     * differs, which halves its traffic. A change to any one word changes its checksum. */
    const uint64_t *checksums;
} fl_expected;

typedef enum {
    FL_PATTERN_RANDOM,
    FL_PATTERN_ADDRESS,
    FL_PATTERN_CONSTANT,
    FL_PATTERN_WALKING,
    FL_PATTERN_COUNT
} fl_pattern_kind;

typedef struct {
    fl_pattern_kind kind;
    uint64_t mask;  /* every word is XORed with it */
    uint64_t first; /* the number of the array's first word */
} fl_pattern;

typedef struct fl_probes {
    /* The bytes that the device has free. NULL on the CPU. */
    size_t (*free_memory)(fl_device *device);

    void (*fill_pattern)(fl_device *device, uint64_t *memory, size_t words, fl_pattern pattern);
    void (*check_pattern)(fl_device *device, const fl_check *check, fl_pattern pattern);
    void (*check_words)(fl_device *device, const fl_check *check, const fl_expected *expected);

    /* `checksums` has room for fl_checksum_words(words). NULL on a device that needs none. */
    void (*take_checksums)(fl_device *device, uint64_t *checksums, const uint64_t *memory,
                           size_t words);

    /* Each block answers the question of kernels/known_answer.h, in answers[block][unit][lane],
     * and says in places[block] which multiprocessor it ran on, or -1 if that is not known. */
    void (*answer)(fl_device *device, uint64_t *answers, int32_t *places, size_t blocks,
                   uint64_t question);
    size_t units; /* the first so many fl_units are the device's */
} fl_probes;

/* The CPU's. They use the calling thread alone, and take NULL for the device. */
extern const fl_probes fl_cpu_probes;

enum {
    FL_CHECKSUMS_IN_TILE = 128,
    FL_TILE_WORDS = 32 * FL_CHECKSUMS_IN_TILE
};

static inline size_t fl_checksum_words(size_t words) {
    return (words + FL_TILE_WORDS - 1) / FL_TILE_WORDS * FL_CHECKSUMS_IN_TILE;
}

/* One to one in each argument. */
static inline FL_HOST_DEVICE uint64_t fl_fold(uint64_t state, uint64_t word) {
    const uint64_t product = (state ^ word) * 0x9e3779b97f4a7c15U;
    return product ^ product >> 29;
}

static inline FL_HOST_DEVICE uint64_t fl_scramble(uint64_t key, uint64_t index) {
    return fl_fold(fl_fold(key, index), key);
}

static inline FL_HOST_DEVICE uint64_t fl_pattern_word(fl_pattern pattern, uint64_t index) {
    const uint64_t word = pattern.first + index;
    switch (pattern.kind) {
    case FL_PATTERN_RANDOM:
        return pattern.mask ^ fl_scramble(1, word);
    case FL_PATTERN_ADDRESS:
        return pattern.mask ^ word;
    case FL_PATTERN_WALKING:
        return pattern.mask ^ (uint64_t)1 << word % 64;
    default:
        return pattern.mask;
    }
}
