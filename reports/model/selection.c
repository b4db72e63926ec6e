#include "reports/model/selection.h"

#include <math.h>

const char *fl_method_name(fl_protection method) {
    return method == FL_CHECKSUM ? "checksum" : "duplicate";
}

static bool was_run_with(const fl_run *run, fl_protection method) {
    return g_strcmp0(fl_run_option(run, "protect"), fl_method_name(method)) == 0;
}

/* A duplicate differs from any changed output, so that needs no trial to show it. */
static fl_share caught_by(const fl_choices *choices, const fl_layer_counts *counts) {
    fl_share caught = counts->caught;
    if (!was_run_with(choices->tally->run, choices->method)) {
        fl_weights_join(&caught.events, caught.others, 1);
        caught.others = (fl_weights){0};
    }
    return caught;
}

static bool check_run(const fl_model_tally *tally, fl_protection method, fl_error *error) {
    const fl_run *run = tally->run;
    const bool in_outputs = g_strcmp0(fl_run_option(run, "fault-in"), "output") == 0;
    if (fl_run_option(run, "plan")) {
        return fl_fail(error, FL_BAD_INPUT, "run %s followed a plan, and left layers unprotected",
                       run->id);
    }
    if (!was_run_with(run, method) && !(method == FL_DUPLICATE && in_outputs)) {
        return fl_fail(error, FL_BAD_INPUT, "run %s was not made with --protect %s%s", run->id,
                       fl_method_name(method),
                       in_outputs ? "; it can give a plan with --protect duplicate" : "");
    }
    if (fl_run_is_exhaustive(run) && run->trial_count < run->planned_trials) {
        return fl_fail(error, FL_BAD_INPUT, "part of an exhaustive run is no sample of its faults");
    }
    if (fl_run_is_lopsided(run)) {
        return fl_fail(error, FL_BAD_INPUT, "run %s is unfinished, and so is no fair sample",
                       run->id);
    }
    for (size_t site = 0; site < run->site_count; site++) {
        if (run->sites[site].share == 0) {
            return fl_fail(error, FL_BAD_INPUT, "--sites left %s out of run %s",
                           run->sites[site].name, run->id);
        }
        if (tally->layers[site][FL_CHOOSING].trials == 0 ||
            tally->layers[site][FL_CHECKING].trials == 0) {
            return fl_fail(error, FL_CANNOT_RUN, "run %s has fewer than two trials in %s", run->id,
                           run->sites[site].name);
        }
    }
    return true;
}

/* Within its layer, in the choosing half; 1 under uniform sampling. */
static double mean_weight_of_a_mismatch(const fl_model_tally *tally) {
    fl_weights all = {0};
    for (size_t site = 0; site < tally->run->site_count; site++) {
        fl_weights_join(&all, tally->layers[site][FL_CHOOSING].caught.events, 1);
        fl_weights_join(&all, tally->layers[site][FL_CHOOSING].caught.others, 1);
    }
    return all.count ? all.sum / (double)all.count : 1;
}

/* One added mismatch keeps a layer that has shown none from counting as safe. */
static double benefit(const fl_choices *choices, size_t site, fl_ranking ranking, double added) {
    const fl_layer_counts *counts = &choices->tally->layers[site][FL_CHOOSING];
    const double trials = (double)counts->trials;
    const double harm = ranking == FL_BY_LOSS
                            ? counts->loss / trials
                            : (caught_by(choices, counts).events.sum + added) / (trials + 2);
    return choices->tally->run->sites[site].share * harm;
}

bool fl_choices_init(fl_choices *choices, const fl_model_tally *tally, fl_protection method,
                     fl_ranking ranking, fl_error *error) {
    const fl_run *run = tally->run;
    *choices = (fl_choices){tally, method, g_new0(fl_item, run->site_count),
                            g_new0(double, run->site_count)};
    if (!check_run(tally, method, error)) {
        return false;
    }
    /* Rows hold a layer's name, then time and memory for duplication, and for checksums. */
    const json_t *costs = json_object_get(json_object_get(run->facts, "tables"), "costs");
    const size_t time_column = method == FL_DUPLICATE ? 1 : 3;
    const double added = mean_weight_of_a_mismatch(tally);
    for (size_t site = 0; site < run->site_count; site++) {
        const json_t *row = json_array_get(json_object_get(costs, "rows"), site);
        const json_t *time = json_array_get(row, time_column);
        if (!(json_number_value(time) > 0)) {
            return fl_fail(error, FL_BAD_INPUT, "run %s has no cost for %s", run->id,
                           run->sites[site].name);
        }
        choices->items[site] =
            (fl_item){benefit(choices, site, ranking, added), json_number_value(time),
                      g_str_has_prefix(run->sites[site].name, "head")};
        choices->memory[site] = json_number_value(json_array_get(row, time_column + 1));
    }
    return true;
}

void fl_choices_clear(fl_choices *choices) {
    g_free(choices->items);
    g_free(choices->memory);
}

fl_selection fl_assess_selection(const fl_choices *choices, const bool *chosen) {
    const fl_run *run = choices->tally->run;
    fl_selection selection = {0};
    fl_share *caught = &selection.caught;
    for (size_t site = 0; site < run->site_count; site++) {
        const fl_layer_counts *counts = &choices->tally->layers[site][FL_CHECKING];
        const double weight = run->sites[site].share / (double)counts->trials;
        const fl_share here = caught_by(choices, counts);
        selection.largest_weight =
            fmax(selection.largest_weight, weight * fl_run_largest_weight(run));
        fl_weights_join(chosen[site] ? &caught->events : &caught->others, here.events, weight);
        fl_weights_join(&caught->others, here.others, weight);
        if (chosen[site]) {
            selection.layers++;
            selection.time += choices->items[site].cost;
            selection.memory += choices->memory[site];
        }
    }
    selection.coverage = fl_coverage_estimate(choices->tally, *caught, selection.largest_weight);
    return selection;
}
