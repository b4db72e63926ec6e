#include "reports/model/planner.h"

#include "harness/matrix/plan.h"

#include <inttypes.h>
#include <math.h>

static fl_weights repeated(fl_weights weights, double times) {
    return (fl_weights){(uint64_t)((double)weights.count * times), weights.sum * times,
                        weights.squares * times, weights.largest};
}

/* By how much the trials must grow for the bound to reach the target, if shares stay as seen. With
 * no mismatch yet, it supposes that the next trial is one, and is caught. */
static double growth_needed(const fl_model_tally *tally, fl_selection all, double target) {
    fl_share caught = all.caught;
    if (fl_share_trials(caught) == 0) {
        fl_weights_add(&caught.events, all.largest_weight / fl_run_largest_weight(tally->run));
    }
    double growth = 1;
    while (growth < 1e9) {
        const fl_share grown = {repeated(caught.events, growth), repeated(caught.others, growth)};
        if (fl_coverage_estimate(tally, grown, all.largest_weight).low >= target) {
            break;
        }
        growth *= 1.02;
    }
    return growth;
}

static void explain_shortfall(const fl_choices *choices, fl_selection all, double target,
                              fl_error *error) {
    const fl_run *run = choices->tally->run;
    g_autofree char *seen = g_strdup_printf(
        "with every layer protected, %" PRIu64 " of the %" PRIu64 " mismatches kept for checking "
        "are caught, which puts coverage between %.4g%% and %.4g%%",
        all.caught.events.count, fl_share_trials(all.caught), 100 * all.coverage.low,
        100 * all.coverage.high);
    if (all.coverage.value <= target) {
        fl_error_set(error, all.coverage.high < target ? FL_VERDICT_FAILED : FL_CANNOT_RUN,
                     "%s; at that share no number of trials would support %.6g%%", seen,
                     100 * target);
        return;
    }
    const double trials = (double)run->trial_count * growth_needed(choices->tally, all, target);
    const double step = pow(10, floor(log10(trials)) - 1);
    fl_error_set(error, FL_CANNOT_RUN, "%s; a lower bound of %.6g%% needs %s -n %.0f", seen,
                 100 * target, fl_share_trials(all.caught) ? "about" : "at least",
                 ceil(trials / step) * step);
}

static json_t *planned_layers(const fl_choices *choices, const bool *chosen) {
    const fl_run *run = choices->tally->run;
    const json_t *thresholds = json_object_get(json_object_get(run->facts, "checksums"), "layers");
    json_t *layers = json_array();
    for (size_t site = 0; site < run->site_count; site++) {
        if (chosen[site]) {
            json_array_append_new(layers, choices->method == FL_CHECKSUM
                                              ? json_deep_copy(json_array_get(thresholds, site))
                                              : json_pack("{s:s}", "name", run->sites[site].name));
        }
    }
    return layers;
}

static json_t *not_covered(const fl_choices *choices, const bool *chosen) {
    const fl_run *run = choices->tally->run;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t site = 0; site < run->site_count; site++) {
        if (!chosen[site]) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", run->sites[site].name);
        }
    }
    json_t *gaps = json_array();
    if (names->len) {
        json_array_append_new(gaps, json_sprintf("Faults in the layers left out: %s.", names->str));
    }
    if (g_strcmp0(fl_run_option(run, "layers"), "matmul") != 0) {
        json_array_append_new(gaps, json_string("Faults in attention's two products."));
    }
    json_array_append_new(
        gaps, json_string("Faults in LayerNorm, GELU, softmax and the residual stream."));
    json_array_append_new(gaps,
                          json_string(choices->method == FL_CHECKSUM
                                          ? "Faults smaller than a layer's threshold."
                                          : "Faults in a layer's input, which both copies read."));
    json_array_append_new(
        gaps, json_string("Faults of other kinds than the campaign's, which were not measured."));
    return gaps;
}

static json_t *evidence(const fl_choices *choices, fl_selection selection, double target) {
    const fl_run *run = choices->tally->run;
    const fl_estimate coverage = selection.coverage;
    return json_pack(
        "{s:f, s:f, s:{s:f, s:f, s:f}, s:I, s:I, s:I, s:s?, s:s?, s:s*, s:s?, s:s?, s:f, s:f, s:s}",
        "target", target, "confidence", choices->tally->confidence, "coverage", "value",
        coverage.value, "low", coverage.low, "high", coverage.high, "trials",
        (json_int_t)run->trial_count, "mismatches_checked",
        (json_int_t)fl_share_trials(selection.caught), "mismatches_caught",
        (json_int_t)selection.caught.events.count, "fault_in", fl_run_option(run, "fault-in"),
        "fault_model", fl_run_option(run, "fault-model"), "bits", fl_run_option(run, "bits"),
        "range", fl_run_option(run, "range"), "sampling", fl_run_option(run, "sampling"),
        "estimated_time", selection.time, "memory", selection.memory, "run", run->uuid);
}

static json_t *plan_json(const fl_choices *choices, const bool *chosen, double target) {
    const fl_run *run = choices->tally->run;
    const json_t *checksums =
        choices->method == FL_CHECKSUM ? json_object_get(run->facts, "checksums") : NULL;
    return json_pack(
        "{s:i, s:s, s:O?, s:s?, s:O?, s:s, s:O*, s:O*, s:o, s:o, s:o}", "faultline_plan",
        FL_PLAN_VERSION, "model", run->workload, "model_hash",
        json_object_get(run->facts, "model_hash"), "dtype", fl_run_option(run, "dtype"), "device",
        json_object_get(run->facts, "processor"), "protect", fl_method_name(choices->method),
        "checksum_precision", json_object_get(checksums, "precision"), "checksum_tiles",
        json_object_get(checksums, "tiles"), "evidence",
        evidence(choices, fl_assess_selection(choices, chosen), target), "not_covered",
        not_covered(choices, chosen), "layers", planned_layers(choices, chosen));
}

/* The sets are tested in an order fixed beforehand, and the first failure ends the search. So the
 * chance of accepting any set that misses the target is that of one test. */
json_t *fl_make_plan(const fl_model_tally *tally, fl_protection method, fl_ranking ranking,
                     double target, fl_error *error) {
    g_auto(fl_choices) choices = {0};
    if (!fl_choices_init(&choices, tally, method, ranking, error)) {
        return NULL;
    }
    g_autoptr(GPtrArray) sets = fl_knapsack_frontier(choices.items, tally->run->site_count);
    guint accepted = 0;
    while (accepted < sets->len &&
           fl_assess_selection(&choices, sets->pdata[accepted]).coverage.low >= target) {
        accepted++;
    }
    if (accepted == 0) {
        explain_shortfall(&choices, fl_assess_selection(&choices, sets->pdata[0]), target, error);
        return NULL;
    }
    return plan_json(&choices, sets->pdata[accepted - 1], target);
}
