#include "tests/workloads/session.h"
#include "workloads/vit/vit.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static const char trained[] = "model:@/trained";

static char *on_images(const char *options, size_t trials) {
    return g_strdup_printf("images=@/%s trials=%zu %s", test_on_stand_in() ? "pictures" : "images",
                           test_trials(trials), options);
}

static test_session *campaign(const char *options, size_t trials) {
    g_autofree char *uniform = g_strconcat("sampling=uniform ", options, NULL);
    g_autofree char *all = on_images(uniform, trials);
    return test_campaign(&fl_vit_workload, trained, all);
}

static void expect_exact(const char *options, size_t trials) {
    g_autofree char *all = on_images(options, trials);
    test_close(test_fast_equals_naive(&fl_vit_workload, trained, all));
}

static bool is_golden(uint8_t cause) {
    return cause == FL_CAUSE_IDENTICAL;
}

Test(shortcut, gives_the_naive_logits_for_every_layer_and_bit_on_two_threads) {
    g_autofree char *options = on_images("sampling=uniform protect=checksum jobs=2", 5000);
    g_autoptr(test_session) run = test_fast_equals_naive(&fl_vit_workload, trained, options);
    g_autofree uint32_t *bits = g_new0(uint32_t, run->golden.site_count);
    for (size_t i = 0; i < run->count; i++) {
        bits[run->trials[i].fault.site] |= (uint32_t)run->trials[i].fault.mask;
    }
    cr_expect_eq(run->golden.site_count, 14);
    for (size_t site = 0; run->count == 5000 && site < run->golden.site_count; site++) {
        cr_expect_eq(bits[site], UINT32_MAX);
    }
}

Test(shortcut, is_exact_in_every_type_and_target_with_attention) {
    const char *const dtypes[] = {"fp32", "fp16", "bf16", "int8"};
    const char *const targets[] = {"output", "input", "weight"};
    const char *const extras[] = {"protect=checksum", "protect=duplicate",
                                  "protect=checksum range=profiled", "fault-model=random batch=7",
                                  "protect=checksum fault-duration=permanent"};
    for (size_t i = 0; i < 12; i++) {
        g_autofree char *options =
            g_strdup_printf("dtype=%s fault-in=%s layers=%s %s", dtypes[i / 3], targets[i % 3],
                            i % 4 == 3 ? "linear" : "matmul", extras[i % 5]);
        expect_exact(options, 320);
    }
}

Test(shortcut, is_exact_with_two_heads_and_ragged_sizes) {
    g_autofree char *options =
        g_strdup_printf("images=@/pictures protect=checksum trials=%zu", test_trials(1000));
    test_close(test_fast_equals_naive(&fl_vit_workload, "model:@/deit-distilled", options));
}

Test(shortcut, is_exact_when_thresholds_raise_false_alarms) {
    expect_exact("protect=checksum threshold=normal false-alarm-rate=0.9 layers=matmul", 400);
}

Test(trials, faults_do_not_depend_on_protection) {
    g_autoptr(test_session) plain = campaign("range=profiled", 400);
    g_autoptr(test_session) protected = campaign("range=profiled protect=checksum", 400);
    for (size_t i = 0; i < plain->count; i++) {
        const fl_trial *a = &plain->trials[i];
        const fl_trial *b = &protected->trials[i];
        cr_assert(a->fault.position == b->fault.position && a->after == b->after);
        cr_assert_eq(test_cell(plain, a, "logits_hash").bits,
                     test_cell(plain, b, "logits_hash").bits);
    }
}

Test(trials, sites_weigh_their_multiply_adds) {
    g_autoptr(test_session) run = campaign("layers=matmul", 16);
    const fl_site *sites = run->golden.sites;
    /* 17 tokens of width 32; 16 patches of 48 values; 10 classes. */
    cr_expect_eq(sites[0].weight, 16 * 48 * 32);
    cr_expect(strcmp(sites[1].name, "blocks.0.qkv") == 0 && sites[1].weight == 17 * 32 * 96);
    cr_expect(sites[2].weight == 17 * 17 * 32 && sites[3].weight == 17 * 17 * 32);
    cr_expect_eq(sites[run->golden.site_count - 1].weight, 32 * 10);
}

Test(trials, a_logit_raised_by_a_fault_wins_and_raises_the_loss) {
    g_autoptr(test_session) run = campaign("sites=head fault-model=value:1000", 400);
    for (size_t i = 0; i < run->count; i++) {
        const fl_trial *trial = &run->trials[i];
        const double loss = test_cell(run, trial, "delta_loss").real;
        cr_assert_eq(test_cell(run, trial, "top1").integer,
                     test_cell(run, trial, "column").integer);
        cr_assert(trial->cause == FL_CAUSE_WRONG_RESULT ? loss > 900 : loss <= 0);
    }
    cr_expect_gt(test_count_outcome(run, FL_PLAIN, FL_SDC), run->count / 2);
}

Test(trials, in_the_last_mlp_only_the_class_token_matters) {
    g_autoptr(test_session) run = campaign("sites=blocks.2.fc? fault-model=value:nan", 800);
    for (size_t i = 0; i < run->count; i++) {
        const bool read = test_cell(run, &run->trials[i], "token").integer == 0;
        cr_assert_eq(run->trials[i].cause, read ? FL_CAUSE_NOT_FINITE : FL_CAUSE_IDENTICAL);
    }
}

Test(trials, profiled_faults_stay_in_range_and_others_do_not) {
    g_autoptr(test_session) profiled = campaign("range=profiled bits=exponent", 800);
    g_autoptr(test_session) any = campaign("protect=duplicate bits=exponent", 800);
    int64_t outside = 0;
    for (size_t i = 0; i < profiled->count; i++) {
        cr_assert_lt(fabs(fl_dtype_decode(FL_FP32, profiled->trials[i].after)), 100);
        outside += test_cell(any, &any->trials[i], "out_of_range").integer;
    }
    cr_expect_gt(outside, (int64_t)any->count / 16);
}

Test(protection, exact_checksums_catch_every_int8_output_fault_and_replay_restores_the_bits) {
    g_autoptr(test_session) run = campaign("dtype=int8 protect=checksum naive", 480);
    for (size_t i = 0; i < run->count; i++) {
        cr_assert(run->trials[i].detected && is_golden(run->trials[i].protected_cause));
    }
    cr_expect_gt(test_count_outcome(run, FL_PLAIN, FL_SDC), 0);
}

Test(protection, replay_undoes_large_faults_in_every_target_and_product) {
    const char *const targets[] = {"output", "input", "weight"};
    for (size_t t = 0; t < G_N_ELEMENTS(targets); t++) {
        g_autofree char *options = g_strconcat(
            "protect=checksum layers=matmul naive fault-model=value:1e6 fault-in=", targets[t],
            NULL);
        g_autoptr(test_session) run = campaign(options, 320);
        for (size_t i = 0; i < run->count; i++) {
            const fl_trial *trial = &run->trials[i];
            cr_assert(trial->detected && is_golden(trial->protected_cause), "%s of %s", targets[t],
                      run->golden.sites[trial->fault.site].name);
            cr_assert_eq(test_cell(run, trial, "diagnosis").integer, 1);
        }
    }
}

Test(protection, a_permanent_fault_is_told_apart_and_stays) {
    g_autoptr(test_session) run =
        campaign("protect=checksum fault-duration=permanent fault-model=value:50", 320);
    for (size_t i = 0; i < run->count; i++) {
        const fl_trial *trial = &run->trials[i];
        cr_assert_eq(test_cell(run, trial, "diagnosis").integer, 2);
        cr_assert_eq(test_cell(run, trial, "protected_logits_hash").bits,
                     test_cell(run, trial, "logits_hash").bits);
    }
}

/* The protected logits of the first image after a NaN at `site`. */
static uint64_t after_skipping(const char *correction, const char *site) {
    g_autofree char *options = g_strdup_printf(
        "images=@/pictures calibration-images=@/images protect=duplicate fault-model=value:nan "
        "sampling=uniform trials=48 correct=%s sites=%s",
        correction, site);
    g_autoptr(test_session) run = test_campaign(&fl_vit_workload, trained, options);
    const fl_trial *trial = run->trials;
    while (test_cell(run, trial, "image").integer != 0) {
        trial++;
        cr_assert_lt(trial, run->trials + run->count);
    }
    cr_assert_neq(trial->protected_cause, FL_CAUSE_NOT_FINITE);
    cr_assert_neq(trial->protected_cause, FL_CAUSE_IDENTICAL);
    return test_cell(run, trial, "protected_logits_hash").bits;
}

Test(protection, skips_that_leave_out_the_same_work_give_the_same_logits) {
    const uint64_t without_attention = after_skipping("skip-layer", "blocks.1.qkv");
    const uint64_t without_block = after_skipping("skip-block", "blocks.1.qkv");
    const uint64_t without_rest = after_skipping("skip-to-head", "blocks.1.qkv");
    cr_expect(without_attention != without_block && without_block != without_rest);
    cr_expect_eq(after_skipping("skip-layer", "blocks.1.proj"), without_attention);
    cr_expect_eq(after_skipping("skip-layer", "blocks.1.fc1"),
                 after_skipping("skip-block", "blocks.1.fc2"));
    cr_expect_eq(after_skipping("skip-block", "blocks.2.proj"),
                 after_skipping("skip-to-head", "blocks.2.qkv"));
}

Test(protection, a_permanent_fault_in_keys_or_values_survives_every_replay) {
    g_autoptr(test_session) run =
        campaign("protect=checksum fault-duration=permanent layers=matmul "
                 "fault-in=weight sites=*.qk,*.pv bits=30",
                 160);
    for (size_t i = 0; i < run->count; i++) {
        cr_assert_eq(run->trials[i].protected_cause, run->trials[i].cause);
        cr_assert_eq(run->trials[i].before ^ run->trials[i].after, 1U << 30);
    }
    cr_expect_gt(test_count_outcome(run, FL_PROTECTED, FL_SDC), 0);
}

Test(protection, false_alarms_on_other_rows_are_no_detections_and_change_no_fault) {
    g_autoptr(test_session) plain = campaign("layers=matmul range=profiled bits=0", 400);
    g_autoptr(test_session) noisy =
        campaign("layers=matmul range=profiled bits=0 protect=checksum "
                 "threshold=normal false-alarm-rate=0.99 correct=skip-layer",
                 400);
    size_t detected = 0;
    for (size_t i = 0; i < plain->count; i++) {
        cr_assert(plain->trials[i].fault.position == noisy->trials[i].fault.position &&
                  plain->trials[i].before == noisy->trials[i].before);
        detected += noisy->trials[i].detected;
    }
    cr_expect_leq(detected, 1 + plain->count / 25);
}

Test(trials, measured_images_cannot_calibrate) {
    g_autoptr(test_session) run = test_open(&fl_vit_workload, FL_COMMAND_INJECT, trained,
                                            "images=@/images calibration-images=@/images");
    cr_expect(!run->workload && strstr(run->error.message, "among those measured"));
}
