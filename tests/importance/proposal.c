#include "base/weighted.h"
#include "tests/workloads/session.h"
#include "workloads/vit/vit.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static test_session *campaign(const char *options, const char *more) {
    g_autofree char *all = g_strdup_printf("images=@/pictures %s %s", options, more);
    return test_campaign(&fl_vit_workload, "model:@/trained", all);
}

static bool is_mismatch(const fl_trial *trial) {
    return fl_outcome_of(trial->cause) == FL_SDC;
}

/* Of one site. Rows are equally likely, and so are the faults that a row keeps. */
static double exhaustive_rate(const char *options, size_t faults_a_row, bool in_range) {
    g_autoptr(test_session) every = campaign(options, "exhaustive protect=duplicate");
    double rate = 0;
    for (size_t first = 0; first < every->count; first += faults_a_row) {
        double kept = 0;
        double mismatches = 0;
        for (const fl_trial *trial = every->trials + first;
             trial < every->trials + first + faults_a_row; trial++) {
            const bool keeps = !in_range || !test_cell(every, trial, "out_of_range").integer;
            kept += keeps;
            mismatches += keeps && is_mismatch(trial);
        }
        rate += mismatches / kept * (double)faults_a_row / (double)every->count;
    }
    return rate;
}

/* Returns how many times less the estimate varies than a uniform one would. */
static double expect_rate(const char *options, const char *more, double truth) {
    g_autoptr(test_session) run = campaign(options, more);
    fl_weights events = {0};
    fl_weights all = {0};
    for (size_t i = 0; i < run->count; i++) {
        fl_weights_add(&all, run->trials[i].fault.weight);
        fl_weights_add(&events, run->trials[i].fault.weight * is_mismatch(&run->trials[i]));
    }
    const double count = (double)run->count;
    cr_expect_gt(truth, 0);
    cr_expect_float_eq(events.sum, truth * count, 4 * sqrt(events.squares), "%s: %g for %g",
                       options, events.sum / count, truth);
    cr_expect_float_eq(all.sum, count, 4 * sqrt(all.squares));
    cr_expect_leq(all.largest,
                  json_number_value(json_object_get(run->context.facts, "largest_weight")) + 1e-9);
    return truth * count / events.squares;
}

Test(proposal, finds_the_exhaustive_rate_within_range_from_far_fewer_trials) {
    const char *options = "sites=blocks.1.proj bits=22-24,31";
    const double truth = exhaustive_rate(options, (size_t)32 * 4, true);
    cr_expect_gt(expect_rate(options, "range=profiled trials=4000", truth), 10);
}

Test(proposal, finds_the_exhaustive_rate_of_int8_inputs_and_of_a_given_value) {
    const char *inputs = "sites=head dtype=int8 fault-in=input";
    expect_rate(inputs, "trials=4000", exhaustive_rate(inputs, 1, false));
    const char *value = "sites=blocks.1.fc1 dtype=fp16 fault-model=value:30";
    expect_rate(value, "trials=3000", exhaustive_rate(value, 1, false));
}

Test(proposal, finds_it_through_the_screen_in_int8_and_fp16) {
    const char *int8 = "sites=blocks.1.fc2 dtype=int8 bits=11-14";
    expect_rate(int8, "range=profiled trials=2000", exhaustive_rate(int8, (size_t)32 * 4, true));
    const char *fp16 = "sites=blocks.0.fc2 dtype=fp16 bits=10-11,15";
    expect_rate(fp16, "range=profiled trials=2000", exhaustive_rate(fp16, (size_t)32 * 3, true));
}

Test(proposal, draws_the_same_faults_whatever_the_size_cores_and_protection) {
    const char *options = "range=profiled dtype=bf16 layers=matmul";
    g_autoptr(test_session) few = campaign(options, "trials=200");
    g_autoptr(test_session) many = campaign(options, "trials=2500 jobs=2 protect=checksum batch=3");
    for (size_t i = 0; i < few->count; i++) {
        const fl_fault *a = &few->trials[i].fault;
        const fl_fault *b = &many->trials[i].fault;
        cr_assert(a->position == b->position && a->mask == b->mask && a->weight == b->weight);
    }
}

Test(proposal, keeps_drawing_faults_that_checksums_miss) {
    g_autoptr(test_session) run = campaign("dtype=bf16 protect=checksum", "trials=2800");
    size_t favoured_and_missed = 0;
    for (size_t i = 0; i < run->count; i++) {
        const fl_trial *trial = &run->trials[i];
        const double share = run->golden.sites[trial->fault.site].weight;
        double all = 0;
        for (size_t site = 0; site < run->golden.site_count; site++) {
            all += run->golden.sites[site].weight;
        }
        const double own = trial->fault.weight / (share / all * (double)run->golden.site_count);
        favoured_and_missed += !trial->detected && own < 1;
    }
    cr_expect_gt(favoured_and_missed, run->count / 50);
}

Test(proposal, what_it_cannot_serve_is_uniform_by_default_and_refused_on_request) {
    const char *const unserved[] = {"fault-in=weight", "fault-model=bits:2", "fault-model=random"};
    for (size_t i = 0; i < G_N_ELEMENTS(unserved); i++) {
        g_autoptr(test_session) run = campaign(unserved[i], "trials=14");
        g_autofree char *notes = json_dumps(json_object_get(run->context.facts, "notes"), 0);
        cr_expect(strstr(notes, "Sampling is uniform") &&
                  !json_object_get(run->context.facts, "largest_weight"));
        g_autofree char *asked =
            g_strconcat("images=@/pictures sampling=importance ", unserved[i], NULL);
        g_autoptr(test_session) refused =
            test_open(&fl_vit_workload, FL_COMMAND_INJECT, "model:@/trained", asked);
        cr_expect(!refused->workload && refused->error.status == FL_BAD_INPUT);
    }
}
