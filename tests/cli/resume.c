/* The toy's --mischief is not keyed, so a campaign that stalled resumes without it. It reports
 * backwards: stalling at trial 7 of 1,000 leaves 992 done. */
#include "tests/cli/driver.h"

#include <signal.h>
#include <sys/wait.h>

#define JOURNAL "results.h5.[0-9a-f]+.journal "

/* Temporary files would then show among the others. */
static void set_up(void) {
    enter_scratch();
    g_setenv("TMPDIR", g_getenv("SCRATCH"), true);
}

TestSuite(resume, .init = set_up, .fini = leave_scratch);

static void expect_unbroken_trials(const char *campaign, const char *results) {
    g_autofree char *arguments = g_strconcat(campaign, " -o unbroken.h5", NULL);
    g_free(output_of(0, arguments));
    g_autofree char *unbroken = trials_of("unbroken.h5");
    g_autofree char *resumed = trials_of(results);
    cr_expect(strcmp(resumed, unbroken) == 0);
}

static background stall(void) {
    background process = start("exec toy-faultline inject toy -n 1000 --mischief stall");
    g_free(await_message(&process, "stalled"));
    return process;
}

/* Until the journal holds that many trials. */
static void await_saved(const char *count) {
    for (int tries = 0; tries < 600; tries++) {
        g_autofree char *runs = NULL;
        cr_assert(g_spawn_command_line_sync("sh -c 'toy-faultline list results.h5 2>&1'", &runs,
                                            NULL, NULL, NULL));
        if (strstr(runs, count)) {
            return;
        }
        g_usleep(50000);
    }
    cr_assert_fail("%s trials were never saved", count);
}

Test(resume, a_burst_of_trials_is_saved_while_a_silent_one_runs) {
    background process = start("exec toy-faultline inject toy -n 1000 --mischief hang");
    await_saved(" 992");
    kill(process.pid, SIGKILL);
    await_end(&process);
    expect_message(0, "inject toy -n 1000 -j 1", "Resuming: 992 of 1000");
    expect_unbroken_trials("inject toy -n 1000", "results.h5");
}

Test(resume, kills_at_any_moment_change_no_trial) {
    const char *campaign = "inject fragile -n 30000 -j 2";
    g_autofree char *command = g_strconcat("exec toy-faultline ", campaign, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 12 && !g_file_test("results.h5", G_FILE_TEST_EXISTS); i++) {
        background process = start(command);
        g_free(await_message(&process, "a stray print"));
        g_usleep((gulong)g_rand_int_range(random, 0, 25000));
        kill(process.pid, SIGKILL);
        await_end(&process);
    }
    g_free(output_of(0, campaign));
    expect_files(".", "results.h5 ");
    expect_unbroken_trials(campaign, "results.h5 --run 1");
}

Test(resume, ctrl_c_says_how_to_resume_and_ends_by_its_signal) {
    background process = stall();
    await_saved(" 992");
    kill(-process.pid, SIGINT);
    g_autofree char *advice = await_message(&process, "interrupted");
    cr_expect(strstr(advice, "992 of 1000 trials are saved; the same command resumes"));
    const int status = await_end(&process);
    cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    expect_files(".", JOURNAL);
}

Test(resume, a_second_writer_is_refused_and_costs_the_first_nothing) {
    background process = stall();
    await_saved(" 992");
    expect_message(3, "inject toy -n 1000", "another process is writing to results.h5");
    kill(process.pid, SIGKILL);
    await_end(&process);
    expect_message(0, "inject toy -n 1000", "Resuming: 992 of 1000");
    expect_files(".", "results.h5 ");
}

Test(resume, a_worker_that_dies_loses_no_trial_that_it_reported) {
    expect_message(3, "inject toy -n 1000 --mischief crash", "died of signal 11");
    expect_files(".", JOURNAL);
    expect_message(0, "inject toy -n 1000", "Resuming: ");
    expect_unbroken_trials("inject toy -n 1000", "results.h5");
}

Test(resume, a_campaign_with_other_inputs_starts_afresh) {
    write_file("input", "one");
    expect_message(3, "inject toy -n 1000 --data input --mischief skip", "999 of 1000");
    write_file("input", "two");
    expect_message(3, "inject toy -n 1000 --data input --mischief skip --at 8", "trial 8");
    write_file("input", "one");
    expect_message(0, "inject toy -n 1000 --data input --mischief skip --at 8", "Resuming: 999");
}

Test(resume, a_full_disk_gives_one_message_and_loses_nothing) {
    g_free(output_of(0, "verify toy"));
    background process = start("ulimit -f 400; exec toy-faultline inject toy -n 20000");
    g_autofree char *message = await_message(&process, "faultline: ");
    cr_expect(strstr(message, "the same command resumes"), "%s", message);
    cr_expect_eq(fgetc(process.messages), EOF);
    const int status = await_end(&process);
    cr_expect(WIFEXITED(status) && WEXITSTATUS(status) == 3);
    expect_files(".", "results.h5 " JOURNAL);
    expect_message(0, "inject toy -n 20000", "Resuming");
    expect_unbroken_trials("inject toy -n 20000", "results.h5");
    g_free(output_of(0, "report results.h5 --run 1"));
}

Test(resume, a_suite_skips_the_entries_that_it_finished) {
    write_file("suite.yaml", "defaults: {command: inject, workload: toy}\n"
                             "entries: [{n: 5}, {n: 1000}]\n");
    background process = start("exec toy-faultline run suite.yaml --mischief stall");
    g_free(await_message(&process, "stalled"));
    kill(process.pid, SIGTERM);
    g_free(await_message(&process, "resumes the suite from entry 2"));
    await_end(&process);
    expect_message(0, "run suite.yaml", "this entry is done");
    g_free(output_of(0, "report results.h5 --run 2"));
    g_free(output_of(2, "report results.h5 --run 3"));
}
