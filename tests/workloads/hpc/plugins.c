/* Users' libraries, through the real program. */
#include "tests/cli/driver.h"
#include "workloads/hpc/instructions.h"

#define DECAY FL_BINARY_DIR "/tests/decay.so --set n=200"
#define UNRULY FL_BINARY_DIR "/tests/unruly.so"

static void use_the_real_program(void) {
    enter_scratch();
    g_setenv("PROGRAM", FL_BINARY_DIR "/bin/faultline", true);
}

TestSuite(plugin, .init = use_the_real_program, .fini = leave_scratch);

Test(plugin, the_tutorial_goes_through_every_command) {
    json_auto_t *verified = json_of(0, "verify " DECAY);
    cr_expect(json_is_true(member(verified, "passed")));
    json_auto_t *timed = json_of(0, "bench " DECAY " -j1 --protect duplicate --pairs 2");
    cr_expect_gt(number(timed, "results.0.seconds.value"), 0);
    json_auto_t *injected = json_of(0, "inject " DECAY " -j2 -n 200 --protect invariant");
    cr_expect(number(injected, "counts.sdc") > 10 && number(injected, "misses") == 0);
    g_autofree char *replayed = output_of(0, "replay results.h5 7");
    cr_expect(strstr(replayed, "of 100 steps"), "%s", replayed);
}

#ifdef FL_STANDIN_BACKEND
Test(plugin, the_tutorial_runs_as_cuda_on_the_stand_in) {
    g_setenv("FAULTLINE_CUDA_BACKEND", FL_STANDIN_BACKEND, true);
    json_auto_t *injected =
        json_of(0, "inject " FL_STANDIN_BACKEND " --set n=200 -n 30 --protect invariant");
    cr_expect_str_eq(text(injected, "device"), "stand-in:0");
    cr_expect(number(injected, "counts.sdc") > 0 && number(injected, "misses") == 0);
    json_auto_t *verified = json_of(0, "verify " DECAY);
    cr_expect_str_eq(text(verified, "device"), "cpu");
    expect_message(2, "verify " FL_STANDIN_BACKEND " --device cpu", "for the GPU alone");
}
#endif

Test(plugin, unchecked_wild_writes_give_the_same_trials_fast_naive_and_on_two_workers) {
    json_auto_t *fast = json_of(0, "inject " UNRULY " -n 1000 -j2 --protect duplicate -o fast.h5");
    g_free(output_of(0, "inject " UNRULY " -n 1000 -j1 --protect duplicate --naive -o naive.h5"));
    g_autofree char *fast_trials = trials_of("fast.h5");
    g_autofree char *naive_trials = trials_of("naive.h5");
    cr_expect_str_eq(fast_trials, naive_trials);
    cr_expect_gt(number(fast, "causes.crash.count"), 200);
}

Test(plugin, a_trial_that_ends_or_hangs_its_worker_is_an_interruption) {
    json_auto_t *aborted =
        json_of(0, "inject " UNRULY " --set vice=1 --sites counts --bits 0,31 -n 6 -j1");
    cr_expect(number(aborted, "causes.crash.count") > 0 && number(aborted, "counts.sdc") > 0);
    json_auto_t *hung = json_of(0, "inject " UNRULY " --set vice=1 --sites counts --bits 20 -n 1");
    cr_expect_eq(number(hung, "causes.hang.count"), 1);
}

Test(plugin, a_kernel_that_breaks_its_promises_is_refused) {
    expect_message(2, "inject " UNRULY " --set vice=2", "writes its input 'order'");
    expect_message(2, "inject " UNRULY " --set vice=3", "two fault-free runs differ");
    expect_message(2, "inject " UNRULY " --set vice=5", "resumes from a checkpoint");
    expect_message(2, "inject " UNRULY " --set vice=5 --naive", "resumes from a checkpoint");
    expect_message(1, "inject " UNRULY " --set vice=4", "fails its verification");
    expect_message(2, "inject " UNRULY " --protect invariant", "has no invariant");
}

Test(plugin, a_wrong_library_is_refused) {
    expect_message(2, "verify " FL_BINARY_DIR "/tests/unruly-old.so", "version 0 of faultline.h");
    expect_message(2, "verify ./missing.so", "missing.so: cannot be read");
    write_file("text.so", "no library");
    expect_message(2, "verify text.so", "cannot load");
}

#ifdef HAS_INSTRUCTION_FAULTS
Test(plugin, the_runner_fails_an_infinity_that_verify_ignores_unless_the_golden_run_has_one) {
    g_setenv("PROGRAM", FL_BINARY_DIR "/lib/faultline/faultline-kernel", true);
    g_autofree char *strict = output_of(0, UNRULY " fl_cpu_kernel_plugin small 1 finite vice=6");
    g_autofree char *lenient = output_of(0, UNRULY " fl_cpu_kernel_plugin small 1 any vice=6");
    cr_expect(strstr(strict, "nan or inf") && !strstr(strict, FL_RUNNER_PASSED), "%s", strict);
    cr_expect(strstr(lenient, FL_RUNNER_PASSED), "%s", lenient);
}

Test(plugin, instruction_faults_fall_in_steps_alone_and_agree_with_whole_runs) {
    json_auto_t *fast =
        json_of(0, "inject cg --set n=4 --fault-in instruction -n 40 -j1 -o fast.h5");
    g_free(
        output_of(0, "inject cg --set n=4 --fault-in instruction -n 40 -j1 --naive -o naive.h5"));
    g_autofree char *fast_trials = trials_of("fast.h5");
    g_autofree char *naive_trials = trials_of("naive.h5");
    cr_expect_str_eq(fast_trials, naive_trials);
    cr_expect(strstr(fast_trials, "product") && !strstr(fast_trials, "laplacian") &&
                  !strstr(fast_trials, "verify"),
              "%s", fast_trials);
    cr_expect(number(fast, "counts.sdc") > 0 && number(fast, "counts.interruption") > 0);
    expect_message(2, "inject " DECAY " --fault-in instruction", "must come from faultline-cc");
}
#endif
