/* The fixtures' expected logits are those of transformers and timm. */
#include "tests/workloads/session.h"
#include "workloads/vit/vit.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static const json_t *logits_of(const json_t *images, const char *file) {
    for (size_t i = 0; i < json_array_size(images); i++) {
        const json_t *image = json_array_get(images, i);
        if (strcmp(json_string_value(json_object_get(image, "file")), file) == 0) {
            return json_object_get(image, "logits");
        }
    }
    return NULL;
}

/* The largest error, over the largest expected logit. */
static double relative_error(const char *model, const char *dtype) {
    g_autofree char *name = g_strconcat("model:@/", model, NULL);
    g_autofree char *options = g_strconcat("images=@/images dtype=", dtype, NULL);
    bool passed = false;
    g_autoptr(test_session) run = test_verification(&fl_vit_workload, name, options, &passed);
    g_autofree char *path =
        g_strconcat(run->experiment->workload + strlen("model:"), "/expected.json", NULL);
    json_auto_t *expected = json_load_file(path, 0, NULL);
    const json_t *images = json_object_get(run->context.facts, "images");
    double error = 0;
    double largest = 0;
    for (size_t i = 0; i < json_array_size(images); i++) {
        const json_t *image = json_array_get(images, i);
        const json_t *wanted = logits_of(json_object_get(expected, "images"),
                                         json_string_value(json_object_get(image, "file")));
        for (size_t j = 0; j < json_array_size(wanted); j++) {
            const double value = json_number_value(json_array_get(wanted, j));
            const json_t *found = json_array_get(json_object_get(image, "logits"), j);
            error =
                fmax(error, json_is_real(found) ? fabs(json_real_value(found) - value) : INFINITY);
            largest = fmax(largest, fabs(value));
        }
    }
    return error / largest;
}

Test(forward, fp32_logits_match_the_references) {
    cr_expect_lt(relative_error("trained", "fp32"), 1e-5);
    cr_expect_lt(relative_error("deit-distilled", "fp32"), 1e-5);
    cr_expect_lt(relative_error("timm-distilled", "fp32"), 1e-5);
}

Test(forward, narrow_types_stay_within_their_rounding) {
    cr_expect_lt(relative_error("deit-distilled", "fp16"), 0.005);
    cr_expect_lt(relative_error("deit-distilled", "bf16"), 0.04);
    cr_expect_lt(relative_error("deit-distilled", "int8"), 0.06);
}

Test(forward, protection_changes_no_bit_and_raises_no_alarm) {
    const char *const variants[] = {"", "protect=checksum layers=matmul",
                                    "protect=duplicate layers=matmul"};
    json_t *images[G_N_ELEMENTS(variants)];
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autofree char *options = g_strconcat("images=@/images dtype=fp16 ", variants[i], NULL);
        bool passed = false;
        g_autoptr(test_session) run =
            test_verification(&fl_vit_workload, "model:@/trained", options, &passed);
        cr_expect(passed);
        cr_expect_eq(json_integer_value(json_object_get(run->context.facts, "false_alarms")), 0);
        images[i] = json_incref(json_object_get(run->context.facts, "images"));
    }
    cr_expect(json_equal(images[0], images[2]));
    cr_expect_gt(json_array_size(images[1]), 50);
    for (size_t i = 0; i < json_array_size(images[1]); i++) {
        const json_t *image = json_array_get(images[1], i);
        cr_assert(
            json_equal(json_object_get(image, "logits"),
                       logits_of(images[0], json_string_value(json_object_get(image, "file")))));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        json_decref(images[i]);
    }
}

Test(forward, a_model_that_guesses_is_refused) {
    g_autoptr(test_session) run =
        test_open(&fl_vit_workload, FL_COMMAND_INJECT, "model:@/deit-distilled", "images=@/images");
    cr_expect_not(test_run_campaign(run));
    cr_expect(run->error.status == FL_BAD_INPUT && strstr(run->error.message, "near chance"));
}
