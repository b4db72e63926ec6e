/* The operations of kernels/probes.h. */
#include "kernels/known_answer.h"
#include "tests/kernels/fixture.h"

CONFORMANCE_SUITE(probes);

enum {
    WORDS = 2 * FL_TILE_WORDS + 6
};

static const size_t places[] = {0, 257, FL_TILE_WORDS - 1, FL_TILE_WORDS, WORDS - 1};

static array new_log(void) {
    const array log = blank_array(FL_INT64, sizeof(fl_findings) / 8);
    *(fl_findings *)log.host = (fl_findings){0};
    push(log);
    return log;
}

static void flip(array words, size_t place, uint64_t bits) {
    ((uint64_t *)words.host)[place] ^= bits;
    push(words);
}

static fl_findings check(array words, const fl_expected *expected, fl_pattern pattern) {
    const array log = new_log();
    const fl_check all = {words.data, WORDS, log.data, 7, 3};
    if (expected) {
        device->probes->check_words(device, &all, expected);
    } else {
        device->probes->check_pattern(device, &all, pattern);
    }
    pull(log);
    return *(fl_findings *)log.host;
}

static void require_each_flip_named(array words, const fl_expected *expected, fl_pattern pattern) {
    cr_assert_eq(check(words, expected, pattern).wrong_words, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const uint64_t right = ((uint64_t *)words.host)[places[i]];
        const uint64_t bit = (uint64_t)1 << (i % 2 ? 63 : i);
        flip(words, places[i], bit);
        const fl_findings found = check(words, expected, pattern);
        const fl_finding wanted = {7, 3, places[i], right, right ^ bit};
        cr_assert_eq(found.wrong_words, 1);
        cr_assert_arr_eq(&found.findings[0], &wanted, sizeof wanted);
        flip(words, places[i], bit);
    }
}

Test(probes, a_flip_in_a_pattern_is_named) {
    const array words = blank_array(FL_INT64, WORDS + 2);
    const fl_pattern addresses = {FL_PATTERN_ADDRESS, UINT64_MAX, 1000};
    device->probes->fill_pattern(device, words.data, WORDS, addresses);
    pull(words);
    for (size_t i = 0; i < WORDS; i++) {
        require(((uint64_t *)words.host)[i] == ~(1000 + i), "word %zu", i);
    }
    cr_assert(is_blank(words, WORDS));
    require_each_flip_named(words, NULL, addresses);
    cr_assert_eq(check(words, NULL, (fl_pattern){FL_PATTERN_ADDRESS, 0, 1000}).wrong_words, WORDS);
}

Test(probes, a_flip_is_named_against_words_of_any_period_and_against_checksums) {
    const size_t periods[] = {6, 256, 1002, WORDS};
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++) {
        const array right = random_array(FL_FP64, periods[i], 1);
        const array words = blank_array(FL_INT64, WORDS);
        for (size_t j = 0; j < WORDS; j++) {
            ((uint64_t *)words.host)[j] = ((uint64_t *)right.host)[(j + 4) % periods[i]];
        }
        push(words);
        fl_expected expected = {right.data, periods[i], 4, NULL};
        if (device->probes->take_checksums && i % 2) {
            uint64_t *checksums = blank_array(FL_INT64, fl_checksum_words(WORDS)).data;
            device->probes->take_checksums(device, checksums, words.data, WORDS);
            expected.checksums = checksums;
        }
        require_each_flip_named(words, &expected, (fl_pattern){0});
    }
}

Test(probes, every_block_gives_the_known_answer) {
    const size_t blocks = 4;
    const size_t words = device->probes->units * FL_ANSWER_LANES;
    const array answers = blank_array(FL_INT64, blocks * words);
    const array where = blank_array(FL_INT32, blocks);
    uint64_t known[FL_UNIT_COUNT * FL_ANSWER_LANES];
    fl_known_answers(known, device->probes->units, 12345);
    device->probes->answer(device, answers.data, where.data, blocks, 12345);
    pull(answers);
    pull(where);
    for (size_t block = 0; block < blocks; block++) {
        cr_expect_arr_eq((uint64_t *)answers.host + block * words, known, 8 * words);
        cr_expect_not(is_blank(where, block));
    }
}
