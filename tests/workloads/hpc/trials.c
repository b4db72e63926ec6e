/* Faults in buffers, and protection. */
#include "harness/stepped/adapter.h"
#include "tests/workloads/hpc/tiny.h"
#include "tests/workloads/session.h"
#include "workloads/hpc/hpc.h"

#include <criterion/criterion.h>

static const char *site_of(const test_session *session, const fl_trial *trial) {
    return session->golden.sites[trial->fault.site].name;
}

Test(device, trials_from_checkpoints_equal_whole_runs) {
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(tiny); i++) {
        g_autofree char *options =
            g_strdup_printf("%s trials=%zu protect=%s", tiny[i / 2].settings, test_trials(96),
                            i % 2 ? "invariant" : "duplicate");
        test_close(test_fast_equals_naive(&fl_hpc_workload, tiny[i / 2].name, options));
    }
}

/* The matrix has 125 columns, so an index with a higher bit set is past them. */
Test(device, a_wild_index_is_a_crash_and_leaves_later_trials_alone) {
    g_autoptr(test_session) session =
        test_campaign(&fl_hpc_workload, "cg", "set=n=5 sites=columns,x bits=7-20 trials=24");
    for (size_t i = 0; i < session->count; i++) {
        const fl_trial *trial = &session->trials[i];
        if (strcmp(site_of(session, trial), "columns") == 0) {
            cr_expect(trial->before < 125 && trial->cause == FL_CAUSE_CRASH);
        } else {
            cr_expect_eq(fl_outcome_of(trial->cause), FL_SUCCESS); /* under 2^-31 of an element */
        }
    }
}

static void expect_all_corrected(const char *name, const char *options) {
    g_autoptr(test_session) session = test_campaign(&fl_hpc_workload, name, options);
    cr_expect_gt(test_count_outcome(session, FL_PLAIN, FL_SDC), session->count / 10, "%s", name);
    for (size_t i = 0; i < session->count; i++) {
        const fl_trial *trial = &session->trials[i];
        cr_expect(fl_outcome_of(trial->cause) != FL_SDC ||
                      (trial->detected && trial->protected_cause == FL_CAUSE_IDENTICAL),
                  "%s %s: trial %zu", name, options, i);
    }
}

Test(protection, duplication_restores_the_golden_bits_after_every_sdc) {
    for (size_t i = 0; i < G_N_ELEMENTS(tiny); i++) {
        const bool indices = strcmp(tiny[i].name, "bfs") == 0;
        g_autofree char *options =
            g_strdup_printf("%s trials=120 protect=duplicate fault-model=%s", tiny[i].settings,
                            indices ? "value:1" : "value:37");
        expect_all_corrected(tiny[i].name, options);
    }
}

Test(protection, the_four_algebraic_invariants_do_so_too) {
    for (size_t i = 0; i < 4; i++) {
        g_autofree char *options =
            g_strconcat(tiny[i].settings, " trials=300 protect=invariant", NULL);
        expect_all_corrected(tiny[i].name, options);
    }
}

Test(protection, the_fft_checksum_sees_the_sign_flips_that_parseval_cannot) {
    expect_all_corrected("fft",
                         "set=n=256 sites=real,imaginary bits=sign trials=200 protect=invariant");
}

Test(protection, checksums_at_rest_see_every_flip_in_an_input) {
    g_autoptr(test_session) session = test_campaign(
        &fl_hpc_workload, "nbody", "set=n=24 sites=mass trials=100 protect=invariant");
    for (size_t i = 0; i < session->count; i++) {
        const fl_trial *trial = &session->trials[i];
        const int64_t step = test_cell(session, trial, "step").integer;
        cr_expect(trial->detected && trial->protected_cause == FL_CAUSE_IDENTICAL);
        cr_expect_eq(test_cell(session, trial, "alarm_step").integer, step < 32 ? 32 : 64);
    }
}

Test(protection, changes_no_unprotected_outcome) {
    g_autoptr(test_session) plain = test_campaign(&fl_hpc_workload, "cg", "set=n=6 trials=200");
    g_autoptr(test_session) guarded =
        test_campaign(&fl_hpc_workload, "cg", "set=n=6 trials=200 protect=invariant");
    for (size_t i = 0; i < plain->count; i++) {
        cr_expect(plain->trials[i].cause == guarded->trials[i].cause &&
                  plain->trials[i].after == guarded->trials[i].after);
    }
}

Test(protection, snapshot_bytes_are_reported_only_by_a_run_that_takes_one) {
    for (int steps = 32; steps <= 33; steps++) {
        g_autofree char *options = g_strdup_printf("set=n=8 set=steps=%d protect=invariant", steps);
        g_autoptr(test_session) session =
            test_open(&fl_hpc_workload, FL_COMMAND_BENCH, "nbody", options);
        const fl_case *cases = NULL;
        size_t count = 0;
        cr_assert(fl_stepped_cases(session->workload, &cases, &count, &session->error));
        cr_expect_eq(cases[0].protection_bytes, steps == 32 ? 0 : sizeof(float[8][6]));
    }
}
