/* The samples were written by `faultline plan` at version 1, and must never be written again. */
#include "harness/matrix/plan.h"
#include "tests/robustness/program.h"

PROGRAM_SUITE(plans);

static fl_plan *read_sample(const char *path) {
    fl_error error;
    fl_plan *plan = fl_plan_read(path, &error);
    cr_assert(plan, "%s", error.message);
    cr_assert_eq(plan->layer_count, 4);
    cr_expect_str_eq(plan->layers[3].name, "head");
    cr_expect_str_eq(plan->dtype, "fp32");
    return plan;
}

/* The sample for checksums with one member set, as plan.json. */
static void write_changed(const char *name, json_t *value) {
    json_auto_t *plan = json_load_file(FIXTURES "format-1/plan-checksum.json", 0, NULL);
    json_object_set_new(plan, name, value);
    cr_assert_eq(json_dump_file(plan, "plan.json", 0), 0);
}

Test(plans, version_1_is_read) {
    fl_plan *plan = read_sample(FIXTURES "format-1/plan-checksum.json");
    cr_expect(plan->protection == FL_CHECKSUM && plan->checksums.tiles == 1);
    cr_expect_eq(plan->layers[3].threshold.relative, 1.5842824027374812e-6);
    cr_expect_eq(plan->layers[3].threshold.input_gain, 0.51268562090272662);
    fl_plan_free(plan);
    plan = read_sample(FIXTURES "format-1/plan-duplicate.json");
    cr_expect_eq(plan->protection, FL_DUPLICATE);
    fl_plan_free(plan);
}

/* So the hash of a checkpoint and the names of its layers are part of the format. */
Test(plans, version_1_still_protects_its_model) {
    json_auto_t *offer = json_of(0, "list");
    write_changed("device", json_incref(member(offer, "devices.0.name")));
    json_auto_t *result = json_of(0, VERIFY_MODEL "--plan plan.json");
    cr_expect_eq(number(result, "false_alarms"), 0);
}

Test(plans, a_newer_version_is_refused_by_name) {
    write_changed("faultline_plan", json_real(2));
    expect_message(2, VERIFY_MODEL "--plan plan.json",
                   "plan.json: has format version 2, and Faultline " FL_VERSION
                   " reads up to version 1");
}
