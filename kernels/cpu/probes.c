/* The operations of kernels/probes.h, on one core. */
#include "kernels/known_answer.h"

#include <glib.h>

enum {
    RUN_WORDS = 512, /* what is made and compared at once, inside the nearest cache */
    CPU_UNITS = FL_UNIT_FP64 + 1
};

static void compare(const fl_check *check, size_t first, const uint64_t *expected, size_t count) {
    if (memcmp(check->actual + first, expected, count * sizeof *expected) == 0) {
        return;
    }
    fl_findings *log = check->log;
    for (size_t i = 0; i < count; i++) {
        const uint64_t actual = check->actual[first + i];
        if (actual == expected[i]) {
            continue;
        }
        if (log->offered < FL_MAX_FINDINGS) {
            log->findings[log->offered] =
                (fl_finding){check->step, check->region, first + i, expected[i], actual};
        }
        log->offered++;
        log->wrong_words++;
    }
}

static void fill_pattern(G_GNUC_UNUSED fl_device *device, uint64_t *memory, size_t words,
                         fl_pattern pattern) {
    for (size_t i = 0; i < words; i++) {
        memory[i] = fl_pattern_word(pattern, i);
    }
}

static void check_pattern(fl_device *device, const fl_check *check, fl_pattern pattern) {
    uint64_t expected[RUN_WORDS];
    for (size_t first = 0; first < check->words; first += RUN_WORDS, pattern.first += RUN_WORDS) {
        const size_t count = MIN(RUN_WORDS, check->words - first);
        fill_pattern(device, expected, count, pattern);
        compare(check, first, expected, count);
    }
}

static void check_words(G_GNUC_UNUSED fl_device *device, const fl_check *check,
                        const fl_expected *expected) {
    for (size_t first = 0; first < check->words;) {
        const size_t place = (expected->first + first) % expected->period;
        const size_t count = MIN(expected->period - place, check->words - first);
        compare(check, first, expected->words + place, count);
        first += count;
    }
}

static void answer(G_GNUC_UNUSED fl_device *device, uint64_t *answers, int32_t *places,
                   size_t blocks, uint64_t question) {
    for (size_t block = 0; block < blocks; block++) {
        fl_known_answers(answers + block * CPU_UNITS * FL_ANSWER_LANES, CPU_UNITS, question);
        places[block] = -1;
    }
}

const fl_probes fl_cpu_probes = {
    .fill_pattern = fill_pattern,
    .check_pattern = check_pattern,
    .check_words = check_words,
    .answer = answer,
    .units = CPU_UNITS,
};
