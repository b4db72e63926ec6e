#include "harness/sampling.h"

#include <criterion/criterion.h>
#include <math.h>

static const fl_site sites[] = {{"block.0.qkv", 7, 6, FL_FP32, 0},
                                {"block.0.fc1", 5, 3, FL_FP16, 0},
                                {"head", 3, 1, FL_FP32, 0}};

/* `options` holds names and values in turn, then NULL. */
static fl_sampler *sampler_with(const char *const *options, fl_error *error) {
    g_autoptr(fl_experiment) experiment = fl_experiment_new(FL_COMMAND_INJECT, "test", NULL, NULL);
    for (; *options; options += 2) {
        if (!fl_experiment_set(experiment, options[0], options[1], error)) {
            return NULL;
        }
    }
    return fl_sampler_new(experiment, sites, G_N_ELEMENTS(sites), error);
}

#define SAMPLER(...) sampler_with((const char *const[]){__VA_ARGS__, NULL}, &(fl_error){0})

Test(sampling, a_fault_depends_on_its_number_and_not_on_the_campaign) {
    g_autoptr(fl_sampler) first = SAMPLER("trials", "100");
    g_autoptr(fl_sampler) second =
        SAMPLER("trials", "9000", "protect", "checksum", "naive", "true");
    for (uint64_t trial = 0; trial < 100; trial++) {
        fl_sampler_draw(second, 500 - trial);
        const fl_fault a = fl_sampler_draw(first, trial);
        const fl_fault b = fl_sampler_draw(second, trial);
        cr_assert(a.site == b.site && a.position == b.position && a.mask == b.mask);
    }
}

Test(sampling, each_round_visits_each_site_and_weights_restore_the_shares) {
    g_autoptr(fl_sampler) sampler = SAMPLER("seed", "5");
    double weights[3] = {0};
    for (uint64_t trial = 0; trial < 300; trial++) {
        const fl_fault fault = fl_sampler_draw(sampler, trial);
        cr_assert_lt(fault.position, sites[fault.site].population);
        weights[fault.site] += fault.weight / 300;
    }
    cr_expect(fabs(weights[0] - 0.6) + fabs(weights[1] - 0.3) + fabs(weights[2] - 0.1) < 1e-12);
}

Test(sampling, named_bits_follow_each_sites_type) {
    g_autoptr(fl_sampler) sampler = SAMPLER("bits", "exponent, 0", "fault-model", "bits:3");
    uint64_t seen[3] = {0};
    for (uint64_t trial = 0; trial < 600; trial++) {
        const fl_fault fault = fl_sampler_draw(sampler, trial);
        cr_assert_eq(__builtin_popcountll(fault.mask), 3);
        seen[fault.site] |= fault.mask;
    }
    cr_expect(seen[0] == 0x7f800001 && seen[1] == 0x7c01);
}

Test(sampling, a_given_value_is_written_in_the_sites_type) {
    g_autoptr(fl_sampler) sampler = SAMPLER("fault-model", "value:-2", "sites", "*.fc1");
    const fl_fault fault = fl_sampler_draw(sampler, 9);
    cr_expect(fault.site == 1 && fl_fault_apply(&fault, 0x1234) == 0xc000);
}

Test(sampling, an_exhaustive_campaign_has_every_fault_once) {
    g_autoptr(fl_sampler) sampler = SAMPLER("exhaustive", "true");
    cr_assert_eq(fl_sampler_trials(sampler), 7 * 32 + 5 * 16 + 3 * 32);
    uint64_t seen[3][7] = {{0}};
    for (uint64_t trial = 0; trial < fl_sampler_trials(sampler); trial++) {
        const fl_fault fault = fl_sampler_draw(sampler, trial);
        cr_assert_lt(fault.position, sites[fault.site].population);
        cr_assert_eq(fault.mask >> (8 * fl_dtype_size(sites[fault.site].dtype)), 0);
        cr_assert_eq(seen[fault.site][fault.position] & fault.mask, 0);
        seen[fault.site][fault.position] |= fault.mask;
    }
}

Test(sampling, options_that_select_nothing_or_conflict_are_refused) {
    cr_expect_null(SAMPLER("sites", "head,blcok.*"));
    cr_expect_null(SAMPLER("bits", "20-31"));
    cr_expect_null(SAMPLER("bits", "0-22", "sites", "*.fc1"));
    cr_expect_null(SAMPLER("fault-model", "value:1e6"));
    cr_expect_null(SAMPLER("bits", "9-3"));
    cr_expect_null(SAMPLER("fault-model", "bits:17"));
    cr_expect_null(SAMPLER("trials", "10", "half-width", "0.1"));
    cr_expect_null(SAMPLER("half-width", "1e-5"));
}
