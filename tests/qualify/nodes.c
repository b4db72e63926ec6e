/* Whole nodes: passes, devices side by side, telemetry, and what is written. */
#include "tests/qualify/fixture.h"

#include <signal.h>

QUALIFY_SUITE(node);

static void expect_proved_pass(json_t *node, size_t test_count) {
    expect_text(node, "verdict", "pass");
    json_t *tests = member(node, "devices.0.tests");
    size_t passed = 0;
    for (size_t i = 0; i < json_array_size(tests); i++) {
        json_t *test = json_array_get(tests, i);
        if (strcmp(text(test, "result"), "pass") == 0) {
            passed++;
            cr_expect_geq(number(test, "single_bit_planted"), 16);
            cr_expect_eq(number(test, "single_bit_caught"), number(test, "single_bit_planted"));
            cr_expect_geq(number(test, "multi_bit_caught"), 8);
        }
    }
    cr_expect_eq(passed, test_count);
}

Test(node, a_healthy_core_passes_with_every_planted_fault_caught) {
    g_autofree char *core = core_name(0);
    json_auto_t *node = qualify(0, "", "--device %s", core);
    expect_proved_pass(node, 5 * 4 + 12);
    expect_text(node, "devices.0.not_tested.1",
                "Speed: there was nothing like it to compare with.");
    g_autofree char *untested = output_of(0, "report results.h5 --table untested");
    expect_words(untested, "Types that it lacks: tf32, fp8.");
    json_auto_t *listed = json_of(0, "list results.h5");
    expect_text(listed, "tables.0.rows.0.state", "passed");
}

Test(node, a_healthy_gpu_passes_and_report_writes_the_same_documents) {
    use_stand_in("1");
    g_setenv("MOCK_NVML", "worn", true); /* none of which is new, or uncorrectable */
    json_auto_t *node = qualify(0, "", "--junit live.xml --certificate live.html");
    expect_proved_pass(node, 7 * 4 + 12);
    expect_text(node, "devices.0.uuid", "GPU-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0");
    expect_text(node, "devices.0.driver", "0.0-mock");
    cr_expect_eq(json_array_size(member(node, "devices.0.notes")), 3);
    cr_expect_eq(number(node, "devices.0.telemetry.1.power_w"), 690);
    cr_expect_eq(number(node, "devices.0.telemetry.1.memory_mhz"), 2619);

    const char *const documents[][3] = {
        {"live.xml", "report results.h5 --format junit", "failures=\"0\""},
        {"live.html", "report results.h5 --format html", "Not tested"}};
    for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
        g_autofree char *live = NULL;
        g_autofree char *stored = output_of(0, documents[i][1]);
        cr_assert(g_file_get_contents(documents[i][0], &live, NULL, NULL));
        cr_expect_str_eq(live, stored);
        expect_words(live, documents[i][2]);
        cr_expect_null(strstr(live, "<mock>"));
    }
}

/* A device's `libraries` name each of these that its process has. */
Test(node, settings_that_swap_one_type_for_another_do_not_reach_the_gpu) {
    use_stand_in("1");
    g_setenv("NVIDIA_TF32_OVERRIDE", "1", true);
    g_setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1", true);
    json_auto_t *node = qualify(3, "", "--tests exact-fp32-square");
    cr_expect(g_str_has_suffix(text(node, "devices.0.libraries"), " SMs"));
}

Test(node, the_other_gpus_finish_when_one_dies) {
    use_stand_in("3");
    g_setenv("FAULTY_DEVICE", "stand-in:1", true);
    json_auto_t *node = qualify(1, "crash", "--tests exact-fp64-square");
    expect_text(node, "devices.0.tests.0.result", "pass");
    expect_text(node, "devices.1.tests.0.result", "fail");
    expect_text(node, "devices.2.tests.0.result", "pass");
    expect_text(node, "devices.2.serial", "<mock>0000002");
}

Test(node, a_gpu_that_is_slower_than_its_peers_fails_unless_it_is_shared) {
    use_stand_in("2");
    g_setenv("FAULTY_DEVICE", "stand-in:1", true);
    json_auto_t *alone = qualify(1, "slow", "--tests load-fp8-square");
    expect_words(text(alone, "devices.1.reasons.0.text"),
                 "33% of the speed of the node's other GPUs");
    expect_text(alone, "devices.0.verdict", "inconclusive");
    g_setenv("MOCK_NVML", "shared", true);
    json_decref(qualify(3, "slow", "--tests load-fp8-square"));
}

static json_t *with_nvml(int status, const char *story) {
    g_setenv("MOCK_NVML", story, true);
    return qualify(status, "", "--tests exact-fp16-square");
}

Test(node, what_nvml_reports_fails_the_gpu_that_has_its_uuid) {
    use_stand_in("2");
    const char *const stories[][2] = {{"ecc", "ecc"}, {"remap", "ecc"}, {"lost", "lost"}};
    for (size_t i = 0; i < G_N_ELEMENTS(stories); i++) {
        json_auto_t *node = with_nvml(1, stories[i][0]);
        expect_text(node, "devices.0.verdict", "inconclusive");
        expect_text(node, "devices.1.reasons.0.kind", stories[i][1]);
    }
}

Test(node, what_nvml_lacks_is_listed_and_its_absence_bars_a_pass) {
    use_stand_in("1");
    json_auto_t *desktop = with_nvml(3, "desktop");
    expect_words(text(desktop, "devices.0.not_tested.1"), "ECC counts");
    cr_expect_eq(json_array_size(member(desktop, "devices.0.reasons")), 1); /* for --tests */
    json_auto_t *mig = with_nvml(3, "mig");
    expect_words(text(mig, "devices.0.uuid"), "MIG-a0");
    cr_expect_eq(number(mig, "devices.0.telemetry.0.uncorrected"), 0);
    json_auto_t *absent = with_nvml(3, "no-driver");
    expect_words(text(absent, "devices.0.reasons.1.text"), "Driver Not Loaded");
}

Test(node, no_gpu_is_inconclusive_and_too_few_fail) {
    use_stand_in("0");
    json_auto_t *none = qualify(3, "", "--device auto");
    cr_expect_eq(json_array_size(member(none, "devices")), 0);
    json_decref(qualify(1, "", "--expect-devices 1"));
    use_stand_in("1");
    json_auto_t *few = qualify(1, "", "--expect-devices 8 --tests exact-fp16-square");
    expect_text(few, "reasons.0.text", "It shows 1 of the 8 GPUs expected.");
}

Test(node, too_little_work_is_inconclusive) {
    g_autofree char *core = core_name(0);
    json_auto_t *node = qualify(3, "instant", "--device %s", core);
    expect_text(node, "devices.0.reasons.0.kind", "too-little-work");
}

Test(node, a_reference_of_other_sizes_is_no_comparison) {
    g_autofree char *core = core_name(0);
    json_decref(
        qualify(3, "", "--device %s --tests load-fp32-square --memory 1M -o other.h5", core));
    json_auto_t *node =
        qualify(3, "slow", "--device %s --tests load-fp32-square --reference other.h5", core);
    expect_text(node, "devices.0.reasons.1.kind", "reference");
}

Test(node, an_interrupted_run_is_stored_under_its_hosts_name) {
    background running = start("exec faulty-faultline qualify --device cpu --memory 64M");
    g_free(await_message(&running, "Qualifying"));
    kill(running.pid, SIGINT);
    g_autofree char *path = await_message(&running, "Stored as run 1 of ");
    await_end(&running);
    expect_words(path, g_get_host_name());
    g_autofree char *arguments = g_strconcat("report ", g_strchomp(path), NULL);
    g_autofree char *report = output_of(0, arguments);
    expect_words(report, "INCONCLUSIVE");
}

Test(node, a_report_on_merged_files_ranks_the_fleet) {
    use_stand_in("1");
    json_decref(qualify(1, "nan", "--tests load-fp32-square -o a.h5"));
    json_decref(qualify(3, "slow", "--tests load-fp32-square -o b.h5"));
    json_decref(qualify(3, "", "--tests load-fp32-square -o c.h5"));
    g_free(output_of(0, "merge a.h5 b.h5 c.h5 -o fleet.h5"));
    json_auto_t *report = json_of(0, "report fleet.h5");
    json_t *rows = member(report, "tables.0.rows");
    cr_expect_float_eq(number(rows, "0.speed_of_fleet"), 1.5, 1e-9);
    cr_expect_float_eq(number(rows, "1.speed_of_fleet"), 0.5, 1e-9);
    expect_text(rows, "2.verdict", "fail");
}

Test(node, wrong_usage_is_refused_before_any_work) {
    expect_message(2, "qualify --duration 10x", "such as 90s");
    expect_message(2, "qualify --memory 4096", "such as 512M");
    expect_message(2, "qualify --tests memory,lod", "no test matches 'lod'");
    expect_message(2, "qualify --certificate absent/page.html", "cannot write");
    expect_message(2, "qualify --reference absent.h5", "absent.h5");
}
