/* What several runs show together. */
#include "reports/findings.h"

#include "reports/overview.h"
#include "reports/sentences.h"

#include <math.h>

enum {
    FEW = 3 /* runs of one command that each get a sentence */
};

static void say_troubles(fl_prose *prose, fl_collection *collection) {
    const char *suite = collection->dossiers[0].run->suite;
    if (suite && fl_results_suite_is_open(collection->results, suite)) {
        fl_prose_say(prose, "The suite %s is UNFINISHED in this file, so runs may be missing.",
                     suite);
    }
    for (size_t i = 0; i < collection->count; i++) {
        const fl_run *run = collection->dossiers[i].run;
        if (fl_did_not_pass(run) && collection->count > 1) {
            g_ptr_array_extend_and_steal(prose->sentences,
                                         fl_run_findings(&collection->dossiers[i]));
        }
        if (!run->finished) {
            fl_prose_say(prose, "Run %s is UNFINISHED, with %s of %s.", run->id,
                         fl_prose_count(prose, run->trial_count, NULL),
                         fl_prose_count(prose, fl_run_shard_trials(run), "trial"));
        } else if (run->shard.count > 1) {
            fl_prose_say(prose, "Run %s is one of %s; 'faultline merge' joins them.", run->id,
                         fl_prose_count(prose, run->shard.count, "shard"));
        }
    }
}

/* The first finding of each run of this command. */
static void say_each(fl_prose *prose, fl_collection *collection, fl_command command) {
    for (size_t i = 0; i < collection->count; i++) {
        if (collection->dossiers[i].run->command == command) {
            g_autoptr(GPtrArray) findings = fl_run_findings(&collection->dossiers[i]);
            for (guint j = 0; j < (command == FL_COMMAND_TRAIN ? findings->len : 1); j++) {
                fl_prose_say(prose, "%s", (const char *)findings->pdata[j]);
            }
        }
    }
}

/* The row with the highest estimate, or the lowest if `direction` is -1. */
static size_t extreme_row(const fl_table *table, const char *column, double direction) {
    size_t extreme = 0;
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        const double held = direction * fl_table_number(table, extreme, column);
        if (isnan(held) || direction * fl_table_number(table, row, column) > held) {
            extreme = row;
        }
    }
    return extreme;
}

static const char *value_at(fl_prose *prose, const fl_table *table, size_t row,
                            const char *column) {
    return fl_prose_value(prose, fl_table_estimate(table, row, column), "%");
}

static uint64_t total_of(const fl_table *table, const char *column) {
    uint64_t total = 0;
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        total += (uint64_t)fl_table_entry(table, row, column).integer;
    }
    return total;
}

static void say_campaigns(fl_prose *prose, fl_collection *collection) {
    g_autoptr(fl_table) outcomes = fl_outcomes_table(collection);
    if (fl_table_row_count(outcomes) <= FEW) {
        say_each(prose, collection, FL_COMMAND_INJECT);
        return;
    }
    const char *campaigns = fl_prose_count(prose, fl_table_row_count(outcomes), "campaign");
    const char *trials = fl_prose_count(prose, total_of(outcomes, "trials"), "trial");
    const size_t row = extreme_row(outcomes, "sdc_rate", 1);
    if (total_of(outcomes, "sdc") == 0) {
        fl_prose_say(prose, "In %s of %s in all, no fault ended in silent data corruption (SDC).",
                     campaigns, trials);
        return;
    }
    fl_prose_say(prose,
                 "In %s of %s in all, the highest measured rate of silent data corruption (SDC) "
                 "is %s, in %s.",
                 campaigns, trials, value_at(prose, outcomes, row, "sdc_rate"),
                 fl_table_text(outcomes, row, "workload"));
}

static bool protects_by_importance(const fl_collection *collection) {
    for (size_t i = 0; i < collection->count; i++) {
        const fl_run *run = collection->dossiers[i].run;
        if (fl_run_is_protected(run) && fl_run_is_by_importance(run)) {
            return true;
        }
    }
    return false;
}

static void say_protection(fl_prose *prose, fl_collection *collection) {
    g_autoptr(fl_table) coverage = fl_coverage_table(collection);
    const uint64_t misses = total_of(coverage, "misses");
    if (total_of(coverage, "sdc") > 0) {
        fl_prose_say(prose, "In %s, protection missed %s of %s%s.",
                     fl_prose_count(prose, fl_table_row_count(coverage), "protected campaign"),
                     misses ? fl_prose_count(prose, misses, NULL) : "none",
                     fl_prose_count(prose, total_of(coverage, "sdc"), "SDC"),
                     misses && protects_by_importance(collection)
                         ? "; that ratio is no rate, since faults were drawn by importance"
                         : "");
    }
    if (misses > 0) {
        const size_t row = extreme_row(coverage, "coverage", -1);
        fl_prose_say(prose, "The lowest measured coverage is %s, in %s.",
                     value_at(prose, coverage, row, "coverage"),
                     fl_table_text(coverage, row, "workload"));
    }
    for (size_t i = 0; i < collection->count; i++) {
        fl_dossier *dossier = &collection->dossiers[i];
        const fl_table *alarms = fl_dossier_table(dossier, "false-alarms");
        if (fl_table_number(alarms, 0, "alarmed") > 0) {
            fl_prose_say(prose, "With no fault, %s raised the alarm on %.0f of %.0f images.",
                         dossier->label, fl_table_number(alarms, 0, "alarmed"),
                         fl_table_number(alarms, 0, "run"));
        }
    }
}

static void say_timings(fl_prose *prose, fl_collection *collection) {
    if (fl_collection_count(collection, FL_COMMAND_BENCH) <= FEW) {
        say_each(prose, collection, FL_COMMAND_BENCH);
        return;
    }
    fl_estimate clearest = {.low = -INFINITY};
    g_autofree char *name = NULL;
    size_t cases = 0;
    for (size_t i = 0; i < collection->count; i++) {
        fl_dossier *dossier = &collection->dossiers[i];
        const fl_table *timings = fl_dossier_table(dossier, "timings");
        for (size_t row = 0; row < fl_table_row_count(timings); row++, cases++) {
            const fl_estimate overhead = fl_table_estimate(timings, row, "overhead");
            if (overhead.low > clearest.low) {
                g_free(name);
                name = fl_case_name(dossier, row);
                clearest = overhead;
            }
        }
    }
    if (name) {
        fl_prose_say(prose, "Of %s, the clearest overhead of protection is %s, in %s.",
                     fl_prose_count(prose, cases, "timed case"),
                     fl_prose_value(prose, clearest, "%"), name);
    }
}

static void say_verifications(fl_prose *prose, const fl_collection *collection) {
    const size_t count = fl_collection_count(collection, FL_COMMAND_VERIFY);
    size_t passed = 0;
    for (size_t i = 0; i < collection->count; i++) {
        const fl_run *run = collection->dossiers[i].run;
        passed += run->command == FL_COMMAND_VERIFY && run->passed;
    }
    if (count > 0) {
        fl_prose_say(prose, "With no fault, %zu of %s passed.", passed,
                     fl_prose_count(prose, count, "verification"));
    }
}

GPtrArray *fl_overall_findings(fl_collection *collection) {
    fl_prose prose = fl_prose_begin();
    say_troubles(&prose, collection);
    if (collection->count == 1) {
        g_ptr_array_extend_and_steal(prose.sentences, fl_run_findings(collection->dossiers));
    } else {
        say_campaigns(&prose, collection);
        say_protection(&prose, collection);
        say_timings(&prose, collection);
        say_each(&prose, collection, FL_COMMAND_TRAIN);
        if (fl_collection_count(collection, FL_COMMAND_PREDICT) <= FEW) {
            say_each(&prose, collection, FL_COMMAND_PREDICT);
        }
        say_verifications(&prose, collection);
    }
    for (size_t i = 0; i < collection->count; i++) {
        if (fl_has_random_weights(collection->dossiers[i].run)) {
            fl_prose_say(&prose, "Synthetic models have random weights: they serve for timing and "
                                 "regression, and are no evidence about a trained model.");
            break;
        }
    }
    if (prose.sentences->len == 0) {
        fl_prose_say(&prose, "Each of the %zu runs has findings of its own.", collection->count);
    }
    return fl_prose_end(&prose);
}

fl_table *fl_findings_table(fl_collection *collection) {
    g_autoptr(GPtrArray) findings = fl_overall_findings(collection);
    fl_table *table = fl_table_new("findings", "Findings");
    table->caption = fl_intervals_caption(collection);
    fl_table_add_columns(table, &(fl_table_column){.name = "finding"}, 1);
    for (guint i = 0; i < findings->len; i++) {
        fl_table_add(table, fl_text_entry(findings->pdata[i]));
    }
    return table;
}

char *fl_intervals_caption(const fl_collection *collection) {
    const double confidence = fl_shared_confidence(collection);
    return confidence > 0
               ? g_strdup_printf("Intervals and bounds are at %.10g%% confidence.",
                                 100 * confidence)
               : g_strdup("Intervals and bounds are at the confidence that each run states.");
}
