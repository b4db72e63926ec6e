/* The store when things go wrong: kills, full disks, and files that are not as we left them. */
#include "base/random.h"
#include "tests/harness/store/checks.h"

#include <hdf5.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(faults, .init = enter_scratch_folder, .fini = remove_scratch_folder);

static GBytes *contents_of(const char *path) {
    char *bytes = NULL;
    size_t size = 0;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static void write_start(const char *path, GBytes *bytes, size_t size) {
    cr_assert(g_file_set_contents(path, g_bytes_get_data(bytes, NULL), (gssize)size, NULL));
}

static void flip_byte(const char *path, long offset, int whence) {
    FILE *file = fopen(path, "r+");
    cr_assert(file && fseek(file, offset, whence) == 0);
    const int byte = fgetc(file);
    cr_assert(fseek(file, -1, SEEK_CUR) == 0 && fputc(byte ^ 0x40, file) != EOF);
    fclose(file);
}

static void store_fresh(const char *options, uint64_t end) {
    g_autoptr(fl_run) run = make_campaign(options);
    store_trials(run, end);
}

/* Asserts nothing, so that a forked child can call it. */
static bool perform(fl_run *run, fl_error *error) {
    g_autoptr(fl_store) store = fl_store_open(RESULTS, error);
    g_autoptr(fl_journal) journal = store ? fl_journal_open(store, run, error) : NULL;
    return journal && append_trials(journal, 0, run->planned_trials, 1, error) &&
           fl_journal_finish(journal, error);
}

static size_t finished_runs(void) {
    g_autoptr(fl_results) results = open_results();
    size_t count = 0;
    for (size_t i = 0; i < fl_results_count(results); i++) {
        count += fl_results_outline(results, i)->finished;
    }
    return count;
}

Test(faults, a_kill_at_any_moment_loses_no_run_and_spoils_no_trial) {
    fl_error error;
    fl_random random = fl_random_stream(1, "kills", 0);
    const int64_t start = g_get_monotonic_time();
    store_fresh("trials=5000", 5000);
    const uint64_t duration = (uint64_t)(g_get_monotonic_time() - start);
    size_t finished = 1;
    bool journal_may_be_spent = false; /* the last run was stored, but its writer was killed */
    for (int attempt = 0; attempt < 40; attempt++) {
        g_autoptr(fl_run) run = make_campaign("trials=5000");
        const pid_t child = fork();
        cr_assert_geq(child, 0);
        if (child == 0) {
            _exit(!perform(run, &error));
        }
        g_usleep(fl_random_below(&random, MIN(duration, 100000)));
        int status = 0;
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
        cr_assert(WIFSIGNALED(status) || WEXITSTATUS(status) == 0);
        const size_t now = finished_runs();
        cr_assert(now == finished + 1 ||
                  (now == finished && (WIFSIGNALED(status) || journal_may_be_spent)));
        journal_may_be_spent = WIFSIGNALED(status) && (now > finished || journal_may_be_spent);
        finished = now;
    }
    store_fresh("trials=5000", 5000);
    for (size_t id = finished_runs(); id > 0; id--) {
        g_autofree char *name = g_strdup_printf("%zu", id);
        expect_trials(name, 5000);
    }
    expect_folder(RESULTS);
}

Test(faults, a_journal_that_outlives_the_rename_adds_no_second_run) {
    store_fresh("trials=10", 9);
    g_autofree char *path = only_journal();
    cr_assert_eq(link(path, "kept"), 0);
    store_fresh("trials=10", 10);
    cr_assert_eq(link("kept", path), 0);
    expect_runs("1:10");
    store_fresh("trials=10", 10);
    expect_runs("1:10");

    cr_assert_eq(rename("kept", path), 0);
    store_fresh("trials=4", 4);
    expect_runs("1:10 2:4");
    expect_folder(RESULTS);
}

Test(faults, a_journal_cut_or_damaged_anywhere_resumes_to_the_same_trials) {
    store_fresh("trials=30", 20);
    g_autofree char *path = only_journal();
    g_autoptr(GBytes) whole = contents_of(path);
    const size_t size = g_bytes_get_size(whole);
    write_start(path, whole, size - 1);
    expect_runs("unfinished:19");
    fl_random random = fl_random_stream(1, "cuts", 0);
    for (int attempt = 0; attempt < 24; attempt++) {
        const size_t place = 16 + fl_random_below(&random, size - 16); /* past the version */
        write_start(path, whole, attempt % 2 ? place : size);
        if (attempt % 2 == 0) {
            flip_byte(path, (long)place, SEEK_SET);
        }
        store_fresh("trials=30", 30);
        expect_trials("1", 30);
        expect_folder(RESULTS);
        unlink(RESULTS);
    }
}

/* A limit on file size fails writes part of the way through, as a full disk does. It grows until
 * it has stopped the journal's header, its records, the copy and HDF5's own writes. */
Test(faults, a_full_disk_loses_nothing_and_the_run_resumes) {
    store_fresh("trials=3000", 3000);
    g_autoptr(GBytes) before = contents_of(RESULTS);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    bool stored = false;
    rlim_t size = 0;
    for (; !stored; size += 997) {
        fl_error error;
        g_autoptr(fl_run) run = make_campaign("trials=100");
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, limit.rlim_max});
        stored = perform(run, &error);
        setrlimit(RLIMIT_FSIZE, &limit);
        g_autoptr(GBytes) after = contents_of(RESULTS);
        g_autofree char *names = folder_listing();
        cr_assert(stored || (error.status == FL_CANNOT_RUN && strstr(error.message, "make room")),
                  "%s", error.message);
        cr_assert_neq(g_bytes_equal(before, after), stored);
        cr_assert_null(strstr(names, "faultline-"), "%s", names);
    }
    cr_assert_gt(size, g_bytes_get_size(before) + 2000);
    expect_runs("1:3000 2:100");
    expect_trials("2", 100);
    expect_folder(RESULTS);
}

static void expect_refused_and_untouched(const char *words) {
    fl_error error;
    g_autoptr(GBytes) before = contents_of(RESULTS);
    expect_refusal(RESULTS, FL_BAD_INPUT, words);
    cr_assert_null(fl_results_open(RESULTS, &error));
    cr_assert(strstr(error.message, words), "%s", error.message);
    g_autoptr(GBytes) after = contents_of(RESULTS);
    cr_assert(g_bytes_equal(before, after));
    expect_folder(RESULTS);
}

Test(faults, foreign_and_cut_files_are_refused_and_untouched) {
    H5Fclose(H5Fcreate(RESULTS, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
    expect_refused_and_untouched("not a Faultline results file");
    cr_assert(g_file_set_contents(RESULTS, "my thesis", -1, NULL));
    expect_refused_and_untouched("not a Faultline results file");
    cr_assert_eq(truncate(RESULTS, 0), 0); /* as mktemp leaves it, with nothing to lose */
    store_fresh("trials=10", 10);
    cr_assert_eq(truncate(RESULTS, 3000), 0);
    expect_refused_and_untouched("damaged or cut short");
}

Test(faults, a_newer_format_is_refused_by_name) {
    store_fresh("trials=10", 10);
    const hid_t file = H5Fopen(RESULTS, H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t version = H5Aopen(file, "format_version", H5P_DEFAULT);
    cr_assert_geq(H5Awrite(version, H5T_NATIVE_INT, &(int){2}), 0);
    H5Aclose(version);
    H5Fclose(file);
    expect_refused_and_untouched("format version 2");

    fl_error error;
    unlink(RESULTS);
    store_fresh("trials=10", 5);
    g_autofree char *path = only_journal();
    flip_byte(path, 8, SEEK_SET);
    cr_assert_null(fl_results_open(RESULTS, &error));
    cr_assert(strstr(error.message, "format version 65"), "%s", error.message);
}

Test(faults, a_damaged_trial_is_reported_and_not_read) {
    fl_error error;
    fl_trial trial;
    g_autoptr(fl_run) run = make_campaign("trials=8000");
    store_trials(run, 8000);
    flip_byte(RESULTS, -3000, SEEK_END);
    g_autoptr(fl_results) results = open_results();
    cr_assert_not(fl_results_trial(results, run, 7999, &trial, &error));
    cr_assert(strstr(error.message, "damaged"), "%s", error.message);
}

Test(faults, a_second_writer_is_refused_until_the_first_is_done) {
    fl_store *first = open_store();
    expect_refusal(RESULTS, FL_CANNOT_RUN, "another process is writing to " RESULTS);
    expect_refusal("./" RESULTS, FL_CANNOT_RUN, "another process");
    fl_store_close(first);
    fl_store_close(open_store());
    expect_folder("");
}

Test(faults, bad_paths_are_refused_at_once) {
    g_autofree char *long_name = g_strnfill(240, 'x');
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    expect_refusal("missing/results.h5", FL_BAD_INPUT, "no folder missing");
    expect_refusal(".", FL_BAD_INPUT, "a folder");
    expect_refusal("", FL_BAD_INPUT, "not the name of a file");
    expect_refusal("pipe", FL_BAD_INPUT, "pipe");
    expect_refusal(long_name, FL_BAD_INPUT, "at most");
    expect_folder("pipe");
}

Test(faults, a_read_only_folder_is_refused_at_once) {
    fl_error error;
    const bool root = geteuid() == 0; /* whom permissions do not stop */
    cr_assert_eq(chmod(".", 0555), 0);
    if (root && seteuid(65534) != 0) {
        cr_skip_test("there is no other user to become");
    }
    const fl_store *store = fl_store_open(RESULTS, &error);
    cr_assert((!root || seteuid(0) == 0) && chmod(".", 0700) == 0);
    cr_assert(!store && error.status == FL_CANNOT_RUN);
    cr_assert(strstr(error.message, "cannot write " RESULTS), "%s", error.message);
}
