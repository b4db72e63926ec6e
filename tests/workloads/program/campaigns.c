/* Shortcuts against their reference, threads, replay and timing. */
#include "tests/workloads/program/build.h"

#include <sys/inotify.h>
#include <unistd.h>

PROGRAM_SUITE(program_campaigns);

/* It reads and writes as it goes, uses the heap, recurses, and forgets most of what it computes. */
static const char busy[] =
    "static int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }\n"
    "int main(void) {\n"
    "    FILE *log = fopen(\"log.txt\", \"w\");\n"
    "    unsigned *table = calloc(4096, sizeof *table), seed, best = 0;\n"
    "    setvbuf(stdin, NULL, _IONBF, 0);\n"
    "    while (scanf(\"%u\", &seed) == 1) {\n"
    "        for (unsigned i = 0; i < 400000; i++) {\n"
    "            unsigned x = (seed + i) * 2654435761u;\n"
    "            if (table[x >> 20] < (x & 1023)) table[x >> 20] = x & 1023;\n"
    "            best = best > x ? best : x;\n"
    "        }\n"
    "        printf(\"%u %d\\n\", best, depth(18));\n"
    "        for (int i = 0; i < 600; i++) fprintf(stderr, \"%u\\n\", table[i]);\n"
    "        fprintf(log, \"%u\\n\", table[seed]);\n"
    "        fflush(log);\n"
    "    }\n"
    "    fclose(fopen(\"finish-line\", \"r\"));\n"
    "}\n";

static char *campaign(const char *options) {
    g_autofree char *command = g_strdup_printf("inject -n 100 --stdin input %s -- ./p", options);
    g_free(output_of(0, command));
    return trials_of("results.h5");
}

static void build_busy(const char *options) {
    build(options, busy);
    write_file("input", "1 22 333 44\n");
    write_file("finish-line", "");
}

static size_t count_openings(int watcher) {
    size_t count = 0;
    for (struct inotify_event event; read(watcher, &event, sizeof event) > 0;) {
        count += (event.mask & IN_OPEN) != 0;
    }
    return count;
}

Test(program_campaigns, forked_trials_that_stop_early_agree_with_naive_ones_for_any_j) {
    build_busy("-O2");
    const int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    cr_assert(inotify_add_watch(watcher, "finish-line", IN_OPEN | IN_CLOSE) >= 0);
    g_autofree char *naive = campaign("--naive -j 1");
    const size_t naive_finishes = count_openings(watcher);
    g_autofree char *forked = campaign("-j 1");
    cr_expect_lt(count_openings(watcher), naive_finishes, "no trial stopped early");
    close(watcher);
    g_setenv("ANOTHER_SHELL", "has other variables", true);
    g_autofree char *parallel = campaign("-j 3");
    cr_expect_str_eq(forked, naive);
    cr_expect_str_eq(parallel, naive);
    cr_expect(strstr(naive, ",sdc,") && strstr(naive, ",crash,") && strstr(naive, ",identical,"));
    cr_expect(!g_file_test("log.txt", G_FILE_TEST_EXISTS));
}

Test(program_campaigns, a_program_that_cannot_be_forked_is_run_anew) {
    build("-O2", "#include <sys/mman.h>\n"
                 "int main(void) {\n"
                 "    volatile int *sum = mmap(0, 4, PROT_READ | PROT_WRITE, MAP_SHARED | "
                 "MAP_ANON, -1, 0);\n"
                 "    int ends[2];\n"
                 "    for (int i = 0; i < 50; i++) *sum += i;\n"
                 "    int total = *sum, copy = 0;\n"
                 "    munmap((void *)sum, 4);\n"
                 "    if (pipe(ends) || write(ends[1], &total, 4) != 4) abort();\n"
                 "    for (volatile int i = 0; i < 50; i++) {}\n"
                 "    if (read(ends[0], &copy, 4) == 4) printf(\"%d\\n\", copy);\n"
                 "}\n");
    write_file("input", "");
    g_autofree char *forked = campaign("--bits 0-3 --classes integer");
    g_autofree char *naive = campaign("--bits 0-3 --classes integer --naive");
    cr_expect_str_eq(forked, naive);
}

Test(program_campaigns, a_protected_build_has_the_faults_of_the_plain_one) {
    build_busy("-O2");
    g_free(campaign("--fault-in output"));
    json_auto_t *plain = latest_trials();
    build_busy("-O2 --duplicate");
    g_free(campaign("--fault-in output"));
    json_auto_t *protected = latest_trials();
    for (size_t i = 0; i < 100; i++) {
        for (const char *const *column =
                 (const char *[]){"position", "mask", "line", "class", NULL};
             *column; column++) {
            cr_expect_str_eq(text(json_array_get(plain, i), *column),
                             text(json_array_get(protected, i), *column));
        }
    }
    cr_expect_gt(count_where(protected, "detected", "true"), 50);
    cr_expect_eq(count_where(plain, "detected", "true"), 0);
}

Test(program_campaigns, faults_reach_every_thread_and_the_output_warns_about_replay) {
    build("-O2 -pthread",
          "#include <pthread.h>\n"
          "volatile unsigned input = 7;\n"
          "unsigned results[2];\n"
          "static void *first(void *unused) { results[0] = input; return 0; }\n"
          "static void *second(void *unused) { results[1] = input & 0xff; return 0; }\n"
          "int main(void) {\n"
          "    pthread_t threads[2];\n"
          "    pthread_create(&threads[0], 0, first, 0);\n"
          "    pthread_create(&threads[1], 0, second, 0);\n"
          "    pthread_join(threads[0], 0), pthread_join(threads[1], 0);\n"
          "    printf(\"%u %u\\n\", results[0], results[1]);\n"
          "}\n");
    expect_rates("--exhaustive --functions first,second --classes load -- ./p", (1 + 0.25) / 2, 0);
    g_autofree char *shown = output_of(0, "inject -n 10 --functions second -- ./p");
    cr_expect(strstr(shown, "Replay may not be exact"), "%s", shown);
}

Test(program_campaigns, every_fault_is_delivered_when_openmp_shares_work_dynamically) {
    build("-O2 -fopenmp",
          "int main(void) {\n"
          "    static unsigned rows[64];\n"
          "#pragma omp parallel for schedule(dynamic) num_threads(3)\n"
          "    for (int i = 0; i < 64; i++)\n"
          "        for (unsigned j = 0; j < 5000; j++) rows[i] = rows[i] * 31 + (j ^ i);\n"
          "    for (int i = 0; i < 64; i++) printf(\"%u\\n\", rows[i]);\n"
          "}\n");
    json_auto_t *run = json_of(
        0, "inject -n 40 --functions main --classes logic --fault-in output --bits 0-7 -- ./p");
    cr_expect(json_is_false(member(run, "exact_replay")));
    cr_expect_geq(number(run, "counts.sdc"), 30); /* nothing masks a term of this hash */
    json_auto_t *trials = latest_trials();
    for (size_t i = 0; i < 40; i++) {
        cr_expect_str_neq(text(json_array_get(trials, i), "before"),
                          text(json_array_get(trials, i), "after"));
    }
}

static const char doubles[] = "volatile int input = 21;\n"
                              "int main(void) {\n"
                              "    int value = input;\n"
                              "    printf(\"answer %d\\n\", 2 * value);\n"
                              "}\n";

Test(program_campaigns, replay_shows_the_line_the_values_and_the_difference) {
    build("-O2", doubles);
    g_free(output_of(0, "inject --exhaustive --classes load -- ./p"));
    g_autofree char *shown = output_of(0, "replay results.h5 3");
    for (const char *const *words =
             (const char *[]){"in main at p.c:3", "int value = input;", "was 21 and became 29",
                              "- answer 42", "+ answer 58", NULL};
         *words; words++) {
        cr_expect(strstr(shown, *words), "no '%s' in:\n%s", *words, shown);
    }
    build("-O1", doubles);
    expect_message(2, "replay results.h5 3", "inputs have changed");
}

Test(program_campaigns, replay_stops_in_gdb_at_the_fault) {
    g_autofree char *gdb = g_find_program_in_path("gdb");
    if (!gdb) {
        cr_skip_test("gdb is not installed");
    }
    build("-O2 -g", doubles);
    g_free(output_of(0, "inject --exhaustive --classes load -- ./p"));
    write_file("commands", "backtrace\ncontinue\nquit\n");
    expect_message(0, "replay results.h5 3 --gdb <commands", "in main () at p.c:");
}

Test(program_campaigns, bench_pairs_a_protected_build_with_its_baseline) {
    build("-O2 --no-injection", doubles);
    shell("faultline-cc -include stdio.h -O2 --no-injection --duplicate p.c -o protected");
    json_auto_t *run = json_of(0, "bench --pairs 4 --seconds 0.01 --baseline p -- ./protected");
    cr_expect_gt(number(run, "results.0.protected_seconds.value"), 0);
    expect_message(2, "bench --protect duplicate -- ./protected", "--baseline");
    expect_message(2, "inject -- ./protected", "not built with faultline-cc");
}

Test(program_campaigns, bench_says_so_if_the_program_that_it_times_fails) {
    build("-O2", "int main(void) { fputs(\"no input\\n\", stderr); return 4; }\n");
    json_auto_t *run = json_of(0, "bench --pairs 4 --seconds 0.01 -- ./p");
    cr_expect(strstr(text(run, "notes.0"), "status 4; its last line is \"no input\""));
}
