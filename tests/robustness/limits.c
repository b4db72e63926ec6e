/* Inputs past the limits of docs/limits.md, given to a program that may take little memory. */
#include "tests/robustness/program.h"

#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_MEBIBYTES = 384
};

static void set_up(void) {
    enter_with_program();
#ifdef __SANITIZE_ADDRESS__
    /* Its shadow memory would count against a resource limit. */
    g_autofree char *options = g_strdup_printf("hard_rss_limit_mb=%d", MOST_MEBIBYTES);
    g_setenv("ASAN_OPTIONS", options, true);
#else
    const rlim_t bytes = (rlim_t)MOST_MEBIBYTES << 20;
    cr_assert_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes}), 0);
#endif
    g_setenv("OPENBLAS_NUM_THREADS", "1", true); /* it reserves memory for each core */
}

TestSuite(limits, .init = set_up, .fini = leave_scratch);

/* Writes `start`, then `piece` many times with any @ as its count, then `end`. */
static void write_repeated(const char *path, const char *start, const char *piece, int count,
                           const char *end) {
    g_autoptr(GString) text = g_string_new(start);
    const char *mark = strchr(piece, '@');
    for (int i = 0; i < count; i++) {
        if (mark) {
            g_string_append_printf(text, "%.*s%d", (int)(mark - piece), piece, i);
        }
        g_string_append(text, mark ? mark + 1 : piece);
    }
    g_string_append(text, end);
    write_bytes(path, text->str, text->len);
}

/* Puts a sparse file of 20 GiB at `path`, then a pipe, then a file without end. */
static void expect_no_wait_for(const char *path, const char *arguments, const char *words) {
    write_bytes(path, "version", 7);
    cr_assert_eq(truncate(path, (off_t)20 << 30), 0);
    expect_message(2, arguments, words);
    cr_assert(unlink(path) == 0 && mkfifo(path, 0600) == 0);
    expect_message(2, arguments, path);
    cr_assert(unlink(path) == 0 && symlink("/dev/zero", path) == 0);
    expect_message(2, arguments, "");
    unlink(path);
}

Test(limits, no_input_may_be_huge_or_endless_or_a_silent_pipe) {
    expect_no_wait_for("suite.yaml", "run suite.yaml", "1 MiB");
    expect_no_wait_for("a.mtx", VERIFY_KERNEL "--set matrix=a.mtx", "larger than the limit");
    expect_no_wait_for("mine.so", "verify ./mine.so", "limit of 2048 MiB");
    expect_no_wait_for("results.h5", "report results.h5", "not a Faultline results file");
    expect_no_wait_for("plan.json", VERIFY_MODEL "--plan plan.json", "limit of 64 MiB");
    expect_no_wait_for("images/b.png", VERIFY_MODEL, "limit of 256 MiB");
    expect_no_wait_for("images/labels.csv", VERIFY_MODEL, "limit of 128 MiB");
    expect_no_wait_for("model/model.safetensors", VERIFY_MODEL, "limit of 16 MiB");
    expect_no_wait_for("model/config.json", VERIFY_MODEL, "limit of 64 MiB");
}

Test(limits, a_suite_may_not_be_too_deep_or_wide_or_grow_by_aliases) {
    write_repeated("suite.yaml", "", "[", 100000, "");
    expect_message(2, "run suite.yaml", "depth of at most 32");
    write_repeated("suite.yaml", "templates:\n", " k@: 1\n", 80000, "");
    expect_message(2, "run suite.yaml", "line 1002: a mapping has at most 1000 keys");
    write_repeated("suite.yaml", "templates:\n", "- &k@ 1\n", 80000, "");
    expect_message(2, "run suite.yaml", "line 10002: a suite has at most 10000 anchors");
    g_autofree char *long_text = g_strnfill(100000, 'x');
    g_autofree char *start =
        g_strdup_printf("templates: [&a %s, &b {data: [*a, *a, *a]}]\nentries:\n", long_text);
    write_repeated("suite.yaml", start, "- *b\n", 5000, "");
    expect_message(2, "run suite.yaml", "aliases expand");
}

Test(limits, json_may_not_be_too_deep_or_hold_too_many_values) {
    write_repeated("plan.json", "{\"a\":", "[", 100000, "");
    expect_message(2, VERIFY_MODEL "--plan plan.json", "depth");
    write_repeated("plan.json", "{\"a\":[", "{},{},{},{},{},{},{},{},", 400000, "{}]}");
    expect_message(2, VERIFY_MODEL "--plan plan.json", "limit of 500000 JSON values");

    g_autoptr(GBytes) header = read_bytes("plan.json");
    const uint64_t size = g_bytes_get_size(header);
    g_autoptr(GString) weights = g_string_new_len((const char *)&size, sizeof size);
    g_string_append(weights, g_bytes_get_data(header, NULL));
    write_bytes("model/model.safetensors", weights->str, weights->len);
    expect_message(2, VERIFY_MODEL, "limit of 500000 JSON values");
}

Test(limits, commas_in_a_string_are_not_values) {
    write_repeated("plan.json", "{\"a\":\"\\\"", ",,,,,,,,,,", 100000, "\"}");
    expect_message(2, VERIFY_MODEL "--plan plan.json", "was not written by 'faultline plan'");
}

Test(limits, a_table_may_not_have_a_huge_line_or_label) {
    write_repeated("images/labels.csv", "a.png,1", ",,,,,,,,,,", 200000, "");
    expect_message(2, VERIFY_MODEL, "a line over the limit of 1 MiB");
    /* Putting accents in their canonical order takes quadratic time. */
    write_repeated("images/labels.csv", "a.png,a", "\xcc\x81\xcc\xa3", 200000, "");
    expect_message(2, VERIFY_MODEL, "line 1: the label is over the limit");
}

Test(limits, a_matrix_may_not_announce_more_than_its_file_holds) {
    static const char *const cases[][2] = {
        {"coordinate pattern symmetric\n1000000000 1000000000 1\n2 1", "rows without an entry"},
        {"coordinate real symmetric\n1000000000 1000000000 1\n1 1 1", "diagonal has gaps"},
        {"array real general\n1000000000 1000000000\n1", "too short"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_repeated("a.mtx", "%%MatrixMarket matrix ", cases[i][0], 1, "\n");
        expect_message(2, VERIFY_KERNEL "--set matrix=a.mtx", cases[i][1]);
    }
}
