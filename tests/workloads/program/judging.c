/* What counts as a success, and which programs are refused. Faults fall in `input` alone: one
 * 32-bit load, of which a test decides how many bits matter. */
#include "tests/workloads/program/build.h"

PROGRAM_SUITE(program_judging);

#define INPUT "volatile unsigned cell = 5;\nstatic unsigned input(void) { return cell; }\n"
#define EVERY_BIT "--exhaustive --functions input "

Test(program_judging, stderr_files_and_the_exit_status_are_compared_with_no_set_up) {
    build(
        "-O2", INPUT
        "#include <sys/stat.h>\n"
        "int main(void) {\n"
        "    unsigned x = input();\n"
        "    fprintf(stderr, \"%u\\n\", x & 1);\n"
        "    FILE *old = fopen(\"old.txt\", \"a\");\n"
        "    fprintf(old, \"%u\\n\", x & 6), fclose(old);\n"
        "    char name[] = \"partXXXXXX\";\n"
        "    unsigned char byte[2] = {0, x >> 8};\n"
        "    if (mkdir(\"out\", 0777) || chdir(\"out\") || write(mkstemp(name), byte, 2) != 2 ||\n"
        "        rename(name, \"../out/new.bin\") || unlink(\"../doomed\") ||\n"
        "        access(\"../doomed\", F_OK) == 0) abort();\n"
        "    return x >> 30;\n"
        "}\n");
    write_file("old.txt", "kept\n");
    write_file("doomed", "kept\n");
    expect_rates(EVERY_BIT "-- ./p", (1 + 2 + 8) / 32.0, 2 / 32.0);
    expect_rates(EVERY_BIT "--ignore-file '*.bin' --ignore-file stderr -- ./p", 2 / 32.0, 2 / 32.0);
    expect_rates(EVERY_BIT "--check-command 'printf \"kept\\n4\\n\" | cmp - old.txt' -- ./p",
                 2 / 32.0, 2 / 32.0);
    g_autofree char *left = shell_output("cat old.txt doomed; test ! -e out");
    cr_expect_str_eq(left, "kept\nkept\n");
}

Test(program_judging, timing_lines_are_no_corruption_but_a_result_beside_them_is) {
    build("-O2", INPUT
          "#include <time.h>\n"
          "int main(void) {\n"
          "    time_t began = time(0);\n"
          "    srand(began);\n"
          "    clock_t start = clock();\n"
          "    unsigned x = input();\n"
          "    for (unsigned i = 0; i < (x >> 8 & 15); i++) clock(), time(0);\n"
          "    printf(\"%u in %g s\\n\", x & 3, (double)(clock() - start) / CLOCKS_PER_SEC);\n"
          "    printf(\"%ld\\n%d\\n\", time(0) - began + (x >> 31), rand());\n"
          "    for (volatile int i = 0; i < 100; i++) {}\n"
          "}\n");
    expect_rates(EVERY_BIT "-- ./p", 2 / 32.0, 0);
}

Test(program_judging, results_that_follow_a_seed_from_the_clock_are_still_compared) {
    build("-O2", INPUT
          "#include <time.h>\n"
          "int main(void) { time(0); srand(time(0)); printf(\"%u\\n\", rand() ^ input()); }\n");
    expect_rates(EVERY_BIT "-- ./p", 1, 0);
}

/* The second number stands in for noise that shows only when the clock runs at another pace. */
Test(program_judging, a_result_that_barely_changes_with_the_clock_is_no_duration) {
    build("-O2", INPUT "#include <time.h>\n"
                       "int main(void) {\n"
                       "    clock_t start = clock();\n"
                       "    printf(\"%ld\\n\", 1000000000000 + input() + (clock() - start));\n"
                       "}\n");
    expect_rates(EVERY_BIT "-- ./p", 1, 0);
}

Test(program_judging, a_declared_verification_decides_whatever_the_exit_status) {
    build("-O2", INPUT
          "int main(void) {\n"
          "    unsigned x = input();\n"
          "    printf(\"%u\\nVerification = %sSUCCESSFUL\\r\\n\", x, x > 255 ? \"UN\" : \"\");\n"
          "    return x > 255 || x == 4;\n"
          "}\n");
    expect_rates(EVERY_BIT "--fail UNSUCCESSFUL -- ./p", 24 / 32.0, 1 / 32.0);
    expect_rates(EVERY_BIT "--pass '= SUCCESSFUL$' -- ./p", 24 / 32.0, 1 / 32.0);
    expect_rates(EVERY_BIT "--check-command 'read x; test $x -lt 256' -- ./p", 24 / 32.0, 1 / 32.0);
    expect_rates(EVERY_BIT "--pass SUCCESSFUL -- ./p", 24 / 32.0, 1 / 32.0);
    json_auto_t *trials = latest_trials();
    cr_expect_eq(count_where(trials, "cause", "tolerated"), 7);
    g_autofree char *table = output_of(0, "report results.h5 --table classes");
    cr_expect(strstr(table, "Criterion: the output has 'SUCCESSFUL'"), "%s", table);

    expect_message(1, "inject --pass SUCCESS -- ./p", "fails its verification with no fault");
    json_auto_t *verdict = json_of(1, "verify --fail SUCCESSFUL -- ./p");
    cr_expect(json_is_false(member(verdict, "passed")));
    expect_message(2, "inject --pass '(' -- ./p", "--pass");
}

Test(program_judging, runs_that_differ_are_refused_with_the_lines_and_the_remedy) {
    build("-O2",
          INPUT "int main(void) { printf(\"%u\\nprocess %d\\n\", input() & 15, getpid()); }\n");
    expect_message(2, "inject -- ./p", "--ignore REGEX");
    expect_message(2, "inject -- ./p", "- process ");
    expect_rates(EVERY_BIT "--ignore '^process' -- ./p", 4 / 32.0, 0);
}

Test(program_judging, a_blocked_trial_is_a_hang) {
    build("-O2", INPUT "int main(void) { if (input() == 4) pause(); puts(\"done\"); }\n");
    expect_rates(EVERY_BIT "--bits 0-1 -- ./p", 0, 0.5);
    json_auto_t *trials = latest_trials();
    cr_expect_eq(count_where(trials, "cause", "hang"), 1);
}

Test(program_judging, programs_that_cannot_be_studied_get_a_message_that_says_why) {
    build("-O2", INPUT "int main(int count, char **words) {\n"
                       "    if (count == 2) fputs(\"bad input\\n\", stderr), abort();\n"
                       "    while (count == 3) cell++;\n"
                       "    if (count == 4) pause();\n"
                       "    printf(\"%u\\n\", input());\n"
                       "}\n");
    expect_message(2, "inject -- true", "not built with faultline-cc");
    expect_message(2, "inject -- ./missing", "there is no program ./missing");
    expect_message(2, "inject -- ./p 1", "crashes with no fault: it dies of signal 6");
    expect_message(2, "inject -- ./p 1", "bad input");
    expect_message(2, "inject --timeout 0.1 -- ./p 1 2", "did not end");
    expect_message(2, "inject --timeout 0.1 -- ./p 1 2 3", "did not end");
    expect_message(2, "inject --functions inptu -- ./p", "nothing matches 'inptu'");
    expect_message(2, "inject --classes float -- ./p", "no operand");
    expect_message(2, "inject --stdin absent -- ./p", "absent");
}

Test(program_judging, a_script_may_start_the_program) {
    build("-O2", INPUT "int main(void) { printf(\"%u\\n\", input() & 15); }\n");
    expect_rates(EVERY_BIT "-- sh -c './p >middle; cat middle; rm middle'", 4 / 32.0, 0);
}

Test(program_judging, a_script_hides_neither_a_crash_nor_an_exit_status) {
    build("-O2", INPUT "int main(void) {\n"
                       "    unsigned x = input();\n"
                       "    if (x & 0x18) abort();\n"
                       "    if (x & 0x20) exit(1);\n"
                       "    if (x & 0x40) _exit(2);\n"
                       "    puts(x & 1 ? \"good\" : \"bad\");\n"
                       "}\n");
    expect_rates(EVERY_BIT "--bits 0-7 -- sh -c './p | cat'", 1 / 8.0, 4 / 8.0);
    json_auto_t *trials = latest_trials();
    cr_expect_eq(count_where(trials, "cause", "crash"), 2);
    expect_rates(EVERY_BIT "--bits 0-7 --pass good -- sh -c './p; exit $?'", 3 / 8.0, 2 / 8.0);
}

Test(program_judging, opening_stdout_or_stderr_by_name_loses_no_earlier_output) {
    build("-O2", INPUT "#include <fcntl.h>\n"
                       "int main(void) {\n"
                       "    unsigned x = input();\n"
                       "    printf(\"%u\\n\", x & 1), fflush(stdout);\n"
                       "    fprintf(stderr, \"%u\\n\", x & 6);\n"
                       "    fputs(\"done\\n\", fopen(\"/dev/stdout\", \"w\"));\n"
                       "    fputs(\"done\\n\", freopen(\"/dev/fd/1\", \"w\", stdout));\n"
                       "    dprintf(creat(\"/dev/stderr\", 0666), \"done\\n\");\n"
                       "}\n");
    expect_rates(EVERY_BIT "--bits 0-7 -- ./p", 3 / 8.0, 0);
}

Test(program_judging, verdicts_that_earlier_runs_left_in_a_log_do_not_count) {
    build("-O2",
          INPUT "int main(int count, char **words) {\n"
                "    fputs(input() & 2 ? \"bad\\n\" : \"good\\n\", fopen(\"log\", words[1]));\n"
                "}\n");
    write_file("log", "good\n");
    expect_rates(EVERY_BIT "--bits 0-3 --pass good -- ./p a", 1 / 4.0, 0);
    expect_rates(EVERY_BIT "--bits 0-3 --pass good -- ./p w", 1 / 4.0, 0);
    write_file("log", "bad\n");
    expect_rates(EVERY_BIT "--bits 0-3 --fail bad -- ./p a", 1 / 4.0, 0);
}

Test(program_judging, a_check_command_that_empties_a_file_leaves_the_golden_one_whole) {
    build("-O2", INPUT "int main(void) { fprintf(fopen(\"out\", \"w\"), \"%u\", input() & 3); }\n");
    expect_rates(EVERY_BIT "--bits 0-3 --check-command 'grep 1 out && : >out' -- ./p", 2 / 4.0, 0);
}
