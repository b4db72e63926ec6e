#include "reports/model/tables.h"

#include "reports/model/selection.h"
#include "reports/tables.h"

#include <math.h>

static void add_row(fl_table *table, const char *measure, uint64_t events, uint64_t trials,
                    fl_estimate rate) {
    fl_table_add(table, fl_text_entry(measure));
    fl_table_add(table, fl_count_entry(events));
    fl_table_add(table, fl_count_entry(trials));
    fl_table_add(table, fl_estimate_entry(rate));
}

static void add_share(fl_table *table, const fl_model_tally *tally, const char *measure,
                      fl_share share) {
    add_row(table, measure, share.events.count, fl_share_trials(share),
            fl_caught_estimate(tally, share));
}

static void add_coverage(fl_table *table, const fl_subject *subject) {
    const fl_model_tally *tally = subject->model;
    const fl_rate coverage = fl_summary_coverage(subject->summary, FL_ALL_SITES);
    const double margin =
        json_number_value(json_object_get(subject->run->facts, "near_tie_margin"));
    add_row(table, "coverage", coverage.events, coverage.trials, coverage.estimate);
    if (margin > 0) {
        add_share(table, tally, "coverage, away from near ties", tally->caught_clear_of_ties);
        fl_table_note(table,
                      "A near tie is an image whose top class leads by %.3g or less: the "
                      "head's largest threshold at calibration.",
                      margin);
    }
    add_share(table, tally, "coverage of a range check", tally->caught_by_range);
}

fl_table *fl_model_table(const fl_subject *subject) {
    static const fl_table_column columns[] = {
        {.name = "measure"},
        {.name = "events"},
        {.name = "trials", .heading = "of"},
        {.name = "rate", .unit = "%", .estimates = true},
    };
    const fl_model_tally *tally = subject->model;
    fl_table *table = fl_run_table(subject, "model", "The whole model");
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    const fl_rate here = fl_summary_outcome(subject->summary, FL_ALL_SITES, FL_PLAIN, FL_SDC);
    fl_estimate alike = fl_rate_on_like_images(tally);
    alike.low = fmin(alike.low, here.estimate.low);
    alike.high = fmax(alike.high, here.estimate.high);
    add_row(table, "mismatches, on these images", here.events, here.trials, here.estimate);
    add_row(table, "mismatches, on images like them", here.events, here.trials, alike);
    if (fl_run_is_by_importance(subject->run)) {
        const double ceiling = fl_summary_sdc_ceiling(subject->summary, FL_ALL_SITES);
        add_row(table, "mismatches, whatever the faults seldom drawn do", here.events, here.trials,
                (fl_estimate){here.estimate.value, here.estimate.low, ceiling});
    }
    if (fl_run_is_protected(subject->run)) {
        add_coverage(table, subject);
    }
    fl_note_weights(table, subject->run);
    return table;
}

/* 1 for the largest; equal values share a rank. */
static fl_entry rank_of(const double *values, size_t count, size_t index) {
    uint64_t rank = 1;
    for (size_t i = 0; i < count; i++) {
        rank += values[i] > values[index];
    }
    return fl_count_entry(rank);
}

static bool is_resolved(fl_estimate rate) {
    return fl_half_width(rate) <= rate.value / 2;
}

/* Up to the three digits that a table shows, which would otherwise be the nearest. */
static fl_entry bound_entry(double bound) {
    const double steps = pow(10, 2 - floor(log10(bound)));
    return fl_real_entry(bound > 0 ? ceil(bound * steps) / steps : bound);
}

fl_table *fl_layers_table(const fl_subject *subject) {
    static const fl_table_column columns[] = {
        {.name = "layer"},
        {.name = "v_orig", .heading = "V_orig", .unit = "%"},
        {.name = "p_prop", .heading = "P_prop", .unit = "%", .estimates = true},
        {.name = "resolved"},
        {.name = "p_prop_bound", .heading = "sure bound", .unit = "%"},
        {.name = "v_layer", .heading = "V_layer", .unit = "%"},
        {.name = "rank"},
        {.name = "delta_loss", .heading = "mean |delta loss|"},
        {.name = "v_layer_by_loss", .heading = "V_layer by loss"},
        {.name = "rank_by_loss", .heading = "rank by loss"},
    };
    const fl_run *run = subject->run;
    fl_table *table = fl_run_table(subject, "layers", "Vulnerability by layer");
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    g_autofree double *by_mismatch = g_new(double, run->site_count);
    g_autofree double *by_loss = g_new(double, run->site_count);
    for (size_t site = 0; site < run->site_count; site++) {
        const fl_layer_counts *halves = subject->model->layers[site];
        const double weight =
            run->sites[site].share / (double)(halves[0].trials + halves[1].trials);
        by_mismatch[site] =
            run->sites[site].share *
            fl_summary_outcome(subject->summary, site, FL_PLAIN, FL_SDC).estimate.value;
        by_loss[site] = weight * (halves[0].loss + halves[1].loss);
    }
    for (size_t site = 0; site < run->site_count; site++) {
        const fl_rate rate = fl_summary_outcome(subject->summary, site, FL_PLAIN, FL_SDC);
        if (rate.trials == 0) {
            continue;
        }
        fl_table_add(table, fl_text_entry(run->sites[site].name));
        fl_table_add(table, fl_real_entry(run->sites[site].share));
        fl_table_add(table, fl_estimate_entry(rate.estimate));
        fl_table_add(table, fl_text_entry(is_resolved(rate.estimate) ? "yes" : "unresolved"));
        fl_table_add(table, bound_entry(fl_summary_sdc_ceiling(subject->summary, site)));
        fl_table_add(table, rate.events ? fl_real_entry(by_mismatch[site]) : (fl_entry){0});
        fl_table_add(table,
                     rate.events ? rank_of(by_mismatch, run->site_count, site) : (fl_entry){0});
        fl_table_add(table, fl_real_entry(by_loss[site] / run->sites[site].share));
        fl_table_add(table, fl_real_entry(by_loss[site]));
        fl_table_add(table, rank_of(by_loss, run->site_count, site));
    }
    fl_table_note(table,
                  "A layer is resolved if its bounds lie within 50%% of its P_prop. The sure "
                  "bound holds whatever the faults that are seldom drawn do.");
    fl_table_note(table,
                  "A layer with no mismatch has a bound and no rank. A change in loss counts "
                  "as at most %g nats, and so do logits that are not finite.",
                  FL_LOSS_CAP);
    return table;
}

fl_table *fl_tokens_table(const fl_subject *subject) {
    static const fl_table_column columns[] = {
        {.name = "token"},
        {.name = "trials"},
        {.name = "sdc", .heading = "SDCs"},
        {.name = "sdc_rate", .heading = "SDC rate", .unit = "%", .estimates = true},
    };
    const GArray *tokens = subject->model->tokens;
    fl_table *table = fl_run_table(subject, "tokens", "Rates by token");
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint token = 0; token < tokens->len; token++) {
        const fl_share share = g_array_index(tokens, fl_share, token);
        if (fl_share_trials(share) > 0) {
            fl_table_add(table, fl_count_entry(token));
            fl_table_add(table, fl_count_entry(fl_share_trials(share)));
            fl_table_add(table, fl_count_entry(share.events.count));
            fl_table_add(table, fl_estimate_entry(fl_share_estimate(subject->model, share)));
        }
    }
    fl_table_note(table,
                  tokens->len ? "Token 0 is the class token." : "A weight serves every token.");
    fl_note_weights(table, subject->run);
    return table;
}

/* The required layers come first, and then those with the most benefit for their time. */
static size_t best_unchosen(const fl_choices *choices, const bool *chosen, size_t count) {
    size_t best = 0;
    double best_yield = -1;
    for (size_t site = 0; site < count; site++) {
        const fl_item *item = &choices->items[site];
        const double yield = item->required ? INFINITY : item->benefit / item->cost;
        if (!chosen[site] && yield > best_yield) {
            best = site;
            best_yield = yield;
        }
    }
    return best;
}

static void add_curve(fl_table *table, const fl_model_tally *tally, fl_protection method,
                      fl_ranking ranking) {
    const size_t count = tally->run->site_count;
    g_auto(fl_choices) choices = {0};
    fl_error reason;
    if (!fl_choices_init(&choices, tally, method, ranking, &reason)) {
        if (ranking == FL_BY_MISMATCH) {
            fl_table_note(table, "No curve for %s: %s.", fl_method_name(method), reason.message);
        }
        return;
    }
    g_autofree bool *chosen = g_new0(bool, count);
    for (size_t step = 0; step < count; step++) {
        const size_t site = best_unchosen(&choices, chosen, count);
        chosen[site] = true;
        const fl_selection selection = fl_assess_selection(&choices, chosen);
        fl_table_add(table, fl_text_entry(fl_method_name(method)));
        fl_table_add(table, fl_text_entry(ranking == FL_BY_LOSS ? "loss" : "mismatch"));
        fl_table_add(table, fl_count_entry(selection.layers));
        fl_table_add(table, fl_text_entry(tally->run->sites[site].name));
        fl_table_add(table, fl_estimate_entry(selection.coverage));
        fl_table_add(table, fl_real_entry(selection.time));
        fl_table_add(table, fl_real_entry(selection.memory));
    }
}

fl_table *fl_curves_table(const fl_subject *subject) {
    static const fl_table_column columns[] = {
        {.name = "method"},
        {.name = "ranking"},
        {.name = "layers"},
        {.name = "added"},
        {.name = "coverage", .unit = "%", .estimates = true},
        {.name = "time", .unit = "%"},
        {.name = "memory", .unit = "%"},
    };
    fl_table *table = fl_run_table(subject, "curves", "Coverage against cost");
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (fl_protection method = FL_CHECKSUM; method <= FL_DUPLICATE; method++) {
        add_curve(table, subject->model, method, FL_BY_MISMATCH);
        add_curve(table, subject->model, method, FL_BY_LOSS);
    }
    fl_table_note(table,
                  "Half of the trials order the layers, and the other half give the coverage. "
                  "Time adds up brief timings of single layers; 'bench --plan' measures it.");
    return table;
}
