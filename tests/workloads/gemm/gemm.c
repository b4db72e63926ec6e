#include "workloads/gemm/gemm.h"

#include "tests/workloads/session.h"
#include "workloads/gemm/reference.h"

#include <criterion/criterion.h>
#include <math.h>

static const char *const dtypes[] = {"fp32", "fp64", "fp16", "bf16", "int8", "tf32", "fp8"};
static const char shape[] = "gemm:9x37x50";

static bool device_has(const char *dtype) {
    g_autofree char *options = g_strconcat("dtype=", dtype, NULL);
    g_autoptr(test_session) session =
        test_open(&fl_gemm_workload, FL_COMMAND_VERIFY, shape, options);
    return session->workload;
}

Test(gemm, every_type_verifies_on_ragged_shapes) {
    const char *const shapes[] = {"gemm:1x1x1", "gemm:1x300x17", "gemm:67x129x33"};
    for (size_t d = 0; d < G_N_ELEMENTS(dtypes); d++) {
        cr_assert(d > FL_INT8 || device_has(dtypes[d]));
        for (size_t s = 0; s < G_N_ELEMENTS(shapes) && device_has(dtypes[d]); s++) {
            g_autofree char *options = g_strconcat("dtype=", dtypes[d], NULL);
            bool passed = false;
            test_close(test_verification(&fl_gemm_workload, shapes[s], options, &passed));
            cr_expect(passed, "%s %s", shapes[s], dtypes[d]);
        }
    }
}

Test(gemm, the_reference_accepts_the_true_product_and_rejects_a_near_one) {
    const float x[] = {1, 2, 3};
    const float weights[] = {4, 5, 6, -1, 0, 0.5F};
    const fl_linear_spec layer = {FL_FP32, 3, 2, 1, weights, NULL};
    fl_reference *reference = fl_reference_new(&layer, x, 1, 0, &(fl_error){0});
    cr_expect_eq(fl_reference_excess(reference, 0, 0, 32), 0);
    cr_expect_eq(fl_reference_excess(reference, 0, 1, 0.5), 0);
    cr_expect_lt(fl_reference_excess(reference, 0, 0, 32.000004), 1);
    cr_expect_gt(fl_reference_excess(reference, 0, 0, 32.0002), 1);
    cr_expect_gt(fl_reference_excess(reference, 0, 0, NAN), 1);
    fl_reference_free(reference);
}

Test(gemm, fast_trials_equal_naive_ones_in_every_type_target_and_protection) {
    const char *const targets[] = {"output", "input", "weight"};
    const char *const protections[] = {"none", "checksum", "duplicate", "checksum correct=none"};
    for (size_t d = 0; d < G_N_ELEMENTS(dtypes); d++) {
        for (size_t i = 0; i < 6 && device_has(dtypes[d]); i++) {
            g_autofree char *options =
                g_strdup_printf("dtype=%s fault-in=%s protect=%s trials=%zu", dtypes[d],
                                targets[i % 3], protections[(i + d) % 4], test_trials(160));
            test_close(test_fast_equals_naive(&fl_gemm_workload, shape, options));
        }
    }
}

Test(gemm, every_flip_of_an_int8_product_is_an_sdc_that_the_checksum_corrects) {
    g_autoptr(test_session) run =
        test_campaign(&fl_gemm_workload, "gemm:2x40x5", "dtype=int8 protect=checksum exhaustive");
    cr_expect_eq(test_count_outcome(run, FL_PLAIN, FL_SDC), (size_t)2 * 5 * 32);
    cr_expect_eq(test_count_outcome(run, FL_PROTECTED, FL_SUCCESS), (size_t)2 * 5 * 32);
}

Test(gemm, sign_flips_corrupt_and_the_lowest_bit_is_tolerated) {
    g_autoptr(test_session) sign = test_campaign(&fl_gemm_workload, shape, "bits=sign trials=100");
    g_autoptr(test_session) lowest = test_campaign(&fl_gemm_workload, shape, "bits=0 trials=100");
    cr_expect_eq(test_count_outcome(sign, FL_PLAIN, FL_SDC), 100);
    cr_expect_eq(test_count_outcome(lowest, FL_PLAIN, FL_SUCCESS), 100);
}

Test(gemm, duplication_sees_every_output_fault_and_no_input_fault) {
    g_autoptr(test_session) output =
        test_campaign(&fl_gemm_workload, shape, "protect=duplicate trials=64");
    g_autoptr(test_session) input =
        test_campaign(&fl_gemm_workload, shape, "protect=duplicate fault-in=input trials=64");
    for (size_t i = 0; i < 64; i++) {
        cr_assert(output->trials[i].detected && !input->trials[i].detected);
    }
}

Test(gemm, impossible_shapes_are_bad_input) {
    const char *const names[] = {"gemm:3x4", "gemm:0x4x4", "gemm:bert", "gemm:9000000x9000000x9",
                                 "gemm:1x200000x1"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(test_session) run =
            test_open(&fl_gemm_workload, FL_COMMAND_INJECT, names[i], "dtype=int8");
        cr_expect(!test_run_campaign(run) && run->error.status == FL_BAD_INPUT, "%s", names[i]);
    }
}
