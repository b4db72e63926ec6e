/* Each defect, on the CPU and on the stand-in. faulty.c strikes element 37. */
#include "tests/qualify/fixture.h"

QUALIFY_SUITE(defect);

#define ON_BOTH_BACKENDS(fact)                                                                     \
    static void fact(const char *device);                                                          \
    Test(defect, fact##_on_the_cpu) {                                                              \
        g_autofree char *core = core_name(0);                                                      \
        fact(core);                                                                                \
    }                                                                                              \
    Test(defect, fact##_on_the_stand_in) {                                                         \
        use_stand_in("1");                                                                         \
        fact("cuda:0");                                                                            \
    }                                                                                              \
    static void fact(const char *device)

static uint64_t bits_of(json_t *error, const char *name) {
    return g_ascii_strtoull(text(error, name), NULL, 16);
}

static json_t *only_error(json_t *node, const char *test, const char *persistence) {
    expect_text(node, "verdict", "fail");
    expect_text(node, "devices.0.reasons.0.kind", "wrong-result");
    cr_expect_eq(json_array_size(member(node, "devices.0.errors")), 1);
    json_t *error = member(node, "devices.0.errors.0");
    expect_text(error, "test", test);
    expect_text(error, "persistence", persistence);
    cr_expect_eq(number(error, "element"), 37);
    return error;
}

/* The slice ends at its error, so the long duration is never waited for. */
ON_BOTH_BACKENDS(one_flip_of_the_lowest_bit_is_transient) {
    json_auto_t *node =
        qualify(1, "rare", "--device %s --tests load-bf16-square --duration 5m --seed 9", device);
    json_t *error = only_error(node, "load-bf16-square", "transient");
    cr_expect_eq(bits_of(error, "expected") ^ bits_of(error, "actual"), 1);
    cr_expect_eq(number(error, "step"), 50);
    cr_expect_eq(number(error, "seed"), 9);
}

ON_BOTH_BACKENDS(a_flip_in_the_result_that_others_must_repeat_is_transient_too) {
    json_auto_t *first = qualify(1, "first", "--device %s --tests load-fp32-square", device);
    json_t *error = only_error(first, "load-fp32-square", "transient");
    cr_expect_eq(number(error, "step"), 0);
    json_auto_t *later =
        qualify(1, "rare", "--device %s --tests load-fp32-square --duration 5m", device);
    cr_expect_eq(bits_of(error, "expected"),
                 bits_of(member(later, "devices.0.errors.0"), "expected"));
}

ON_BOTH_BACKENDS(the_same_wrong_bit_every_time_is_permanent_and_its_command_repeats_it) {
    json_auto_t *node =
        qualify(1, "constant", "--device %s --tests exact-fp64-square --seed 4", device);
    json_t *error = only_error(node, "exact-fp64-square", "permanent");
    cr_expect_eq(number(error, "bit"), 0);
    json_auto_t *again = json_of(1, text(error, "command") + strlen("faultline "));
    cr_expect(json_equal(error, member(again, "devices.0.errors.0")));
}

ON_BOTH_BACKENDS(a_wrong_answer_that_repeats_under_load_fails_the_hosts_verification) {
    json_auto_t *node = qualify(1, "gross", "--device %s --tests load-fp32-transformer", device);
    expect_text(only_error(node, "load-fp32-transformer", "permanent"), "kind",
                "outside tolerance");
}

ON_BOTH_BACKENDS(results_whose_lowest_bit_is_always_zero_fail) {
    static const char *const tests[] = {"exact-fp64-square", "exact-fp32-square",
                                        "exact-fp16-square", "exact-bf16-square"};
    json_auto_t *node = qualify(1, "coarse", "--device %s --tests 'exact-*-square'", device);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        bool named = false;
        for (size_t j = 0; j < json_array_size(member(node, "devices.0.errors")); j++) {
            json_t *error = json_array_get(member(node, "devices.0.errors"), j);
            named |= strcmp(text(error, "test"), tests[i]) == 0 && number(error, "bit") == 0;
        }
        cr_expect(named, "%s passed", tests[i]);
    }
}

ON_BOTH_BACKENDS(nan_fails) {
    json_auto_t *node = qualify(1, "nan", "--device %s --tests '*-fp16-square'", device);
    expect_text(node, "devices.0.errors.0.test", "exact-fp16-square");
    expect_text(node, "devices.0.errors.0.kind", "NaN");
    expect_text(node, "devices.0.errors.1.test", "load-fp16-square");
    expect_text(node, "devices.0.errors.1.kind", "NaN");
}

ON_BOTH_BACKENDS(a_product_that_writes_nothing_fails) {
    json_auto_t *node = qualify(1, "idle", "--device %s --tests exact-int8-square", device);
    cr_expect_eq(number(node, "devices.0.errors.0.step"), 1);
    cr_expect_gt(number(node, "devices.0.errors.0.wrong_words"), 100);
}

ON_BOTH_BACKENDS(a_stuck_memory_bit_is_named) {
    json_auto_t *node = qualify(1, "stuck", "--device %s --tests memory", device);
    json_t *error = only_error(node, "memory", "permanent");
    expect_text(error, "kind", "stuck");
    cr_expect_eq(bits_of(error, "actual") - bits_of(error, "expected"), (uint64_t)1 << 41);
}

ON_BOTH_BACKENDS(a_crash_fails_and_a_kill_from_outside_does_not) {
    json_auto_t *crashed = qualify(1, "crash", "--device %s --tests exact-fp32-square", device);
    expect_text(crashed, "devices.0.reasons.0.kind", "crash");
    expect_words(text(crashed, "devices.0.reasons.0.text"),
                 "exact-fp32-square: the worker died of signal 11");
    json_auto_t *killed = qualify(3, "killed", "--device %s --tests exact-fp32-square", device);
    expect_words(text(killed, "devices.0.reasons.0.text"), "signal 9");
}

ON_BOTH_BACKENDS(a_hang_fails) {
    json_auto_t *node =
        qualify(1, "hang", "--device %s --tests exact-fp32-square --timeout 1", device);
    expect_text(node, "devices.0.reasons.0.kind", "hang");
}

ON_BOTH_BACKENDS(a_third_of_the_references_speed_fails) {
    json_decref(qualify(3, "", "--device %s --tests load-fp32-square -o good.h5", device));
    json_auto_t *slow =
        qualify(1, "slow", "--device %s --tests load-fp32-square --reference good.h5", device);
    expect_text(slow, "devices.0.reasons.0.kind", "slow");
    cr_expect_float_eq(number(slow, "devices.0.speed_of_reference"), 1.0 / 3, 1e-9);
}

ON_BOTH_BACKENDS(a_check_that_misses_a_planted_fault_bars_a_pass) {
    json_auto_t *node = qualify(3, "blind", "--device %s --tests exact-bf16-square", device);
    expect_text(node, "devices.0.reasons.0.kind", "detector");
}

ON_BOTH_BACKENDS(a_failed_allocation_is_inconclusive) {
    json_auto_t *node = qualify(3, "full", "--device %s --tests memory", device);
    expect_words(text(node, "devices.0.reasons.0.text"), "out of memory");
    cr_expect_eq(json_array_size(member(node, "devices.0.errors")), 0);
}

Test(defect, one_bad_sm_is_named) {
    use_stand_in("1");
    g_setenv("FAULTLINE_STANDIN_DEFECT", "bad-sm", true);
    json_auto_t *node = qualify(1, "", "--tests known-answer");
    for (size_t i = 0; i < json_array_size(member(node, "devices.0.errors")); i++) {
        cr_expect_eq(number(json_array_get(member(node, "devices.0.errors"), i), "sm"), 7);
    }
    expect_words(text(node, "devices.0.reasons.0.text"), "the tensor core answer of SM 7");
    expect_text(node, "devices.0.errors.0.persistence", "permanent");
}

Test(defect, one_bad_core_is_named) {
    g_autofree char *good = core_name(0);
    g_autofree char *bad = core_name(1);
    if (!bad) {
        cr_skip_test("there is one core");
    }
    g_setenv("FAULTY_DEVICE", bad, true);
    json_auto_t *node =
        qualify(1, "constant", "--device %s,%s --tests exact-fp32-square", good, bad);
    cr_expect_eq(json_array_size(member(node, "devices.0.errors")), 0);
    expect_text(node, "devices.1.id", bad);
    expect_text(node, "devices.1.verdict", "fail");
}

Test(defect, an_illegal_address_on_the_gpu_is_a_crash_and_no_wrong_result) {
    use_stand_in("1");
    g_setenv("FAULTLINE_STANDIN_DEFECT", "illegal-address", true);
    json_auto_t *node = qualify(1, "", "--tests transfer-download");
    expect_text(node, "devices.0.reasons.0.kind", "crash");
    cr_expect_eq(json_array_size(member(node, "devices.0.errors")), 0);
}
