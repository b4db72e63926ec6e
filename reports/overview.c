#include "reports/overview.h"

#include "harness/store/differences.h"
#include "harness/timing/estimates.h"
#include "reports/findings.h"
#include "reports/trends.h"

#include <string.h>

const fl_overview_kind fl_overview_kinds[] = {
    {"findings", fl_findings_table}, {"outcomes", fl_outcomes_table},
    {"coverage", fl_coverage_table}, {"selective", fl_selective_table},
    {"trends", fl_trends_table},     {0},
};

/* A table that is being filled, with the distinct values that its caption will list. */
typedef struct {
    fl_table *table;
    GPtrArray *models;
    GPtrArray *devices;
    GPtrArray *levels;
} overview;

static overview begin_overview(const char *name, const char *title, const fl_table_column *columns,
                               size_t count) {
    static const fl_table_column identity[] = {
        {.name = "run"}, {.name = "workload"}, {.name = "trials"}};
    fl_table *table = fl_table_new(name, title);
    fl_table_add_columns(table, identity, G_N_ELEMENTS(identity));
    fl_table_add_columns(table, columns, count);
    return (overview){table, g_ptr_array_new_with_free_func(g_free),
                      g_ptr_array_new_with_free_func(g_free),
                      g_ptr_array_new_with_free_func(g_free)};
}

/* Takes `text`. */
static void add_distinct(GPtrArray *texts, char *text) {
    if (g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL)) {
        g_free(text);
    } else {
        g_ptr_array_add(texts, text);
    }
}

/* Whether every campaign on the dossier's workload has these limits. */
static bool is_shared(const fl_dossier *dossier, const char *limits) {
    g_autofree char *workload = fl_short_workload_label(dossier->run);
    for (size_t i = 0; i < dossier->collection->count; i++) {
        const fl_run *other = dossier->collection->dossiers[i].run;
        g_autofree char *other_workload = fl_short_workload_label(other);
        g_autofree char *other_limits = fl_fault_limits(other);
        if (other->command == FL_COMMAND_INJECT && strcmp(other_workload, workload) == 0 &&
            g_strcmp0(other_limits, limits) != 0) {
            return false;
        }
    }
    return true;
}

static void begin_row(overview *sheet, const fl_dossier *dossier) {
    const fl_run *run = dossier->run;
    const double confidence = dossier->subject.confidence;
    fl_table_add(sheet->table, fl_text_entry(run->id));
    fl_table_add(sheet->table, fl_text_entry(dossier->label));
    fl_table_add(sheet->table, fl_count_entry(run->trial_count));
    add_distinct(sheet->models, fl_fault_model_label(run));
    add_distinct(sheet->devices, g_strdup(fl_run_device(run)));
    add_distinct(sheet->levels, g_strdup_printf("%.10g%%", 100 * confidence));
    sheet->table->confidence = sheet->levels->len == 1 ? confidence : 0;
    g_autofree char *limits = fl_fault_limits(run);
    if (limits) {
        g_autofree char *workload = fl_short_workload_label(run);
        add_distinct(sheet->table->notes,
                     g_strdup_printf("In %s, faults are limited to %s.",
                                     is_shared(dossier, limits) ? workload : dossier->label,
                                     limits));
    }
    if (fl_run_is_by_importance(run)) {
        add_distinct(sheet->table->notes,
                     g_strdup_printf("In %s, faults were drawn by importance, so a ratio of counts "
                                     "is no rate.",
                                     dossier->label));
    }
    if (run->shard.count > 1) {
        add_distinct(sheet->table->notes, g_strdup_printf("Run %s is one shard.", run->id));
    }
    if (fl_has_random_weights(run)) {
        add_distinct(sheet->table->notes,
                     g_strdup("Synthetic models have random weights, and are no evidence about "
                              "trained ones."));
    }
}

static char *take_joined(GPtrArray *texts, const char *separator) {
    g_autoptr(GPtrArray) owned = texts;
    return fl_join_phrases(owned, separator);
}

static fl_table *end_overview(overview *sheet) {
    g_autofree char *models = take_joined(sheet->models, "; or ");
    g_autofree char *devices = take_joined(sheet->devices, " or ");
    g_autofree char *levels = take_joined(sheet->levels, " or ");
    sheet->table->caption = g_strdup_printf("On %s. Fault model %s. Intervals at %s confidence.",
                                            devices, models, levels);
    return sheet->table;
}

fl_table *fl_outcomes_table(fl_collection *collection) {
    static const fl_table_column columns[] = {
        {.name = "sdc", .heading = "SDCs"},
        {"success_rate", "success", "%", true},
        {"sdc_rate", "SDC", "%", true},
        {"interruption_rate", "interruption", "%", true},
    };
    overview sheet =
        begin_overview("outcomes", "Outcome rates, unprotected", columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < collection->count; i++) {
        const fl_summary *summary = fl_dossier_summary(&collection->dossiers[i]);
        if (!summary) {
            continue;
        }
        begin_row(&sheet, &collection->dossiers[i]);
        const fl_rate sdc = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC);
        fl_table_add(sheet.table, fl_count_entry(sdc.events));
        for (fl_outcome outcome = 0; outcome < FL_OUTCOME_COUNT; outcome++) {
            const fl_rate rate = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, outcome);
            fl_table_add(sheet.table, fl_estimate_entry(rate.estimate));
        }
    }
    return end_overview(&sheet);
}

/* Options that only one of the two commands takes are no difference, but one that was given to one
 * run alone is, since a run stores no value for an option that has no default. */
static bool shapes_the_cost(const char *option) {
    return g_str_has_prefix(option, "checksum") || strcmp(option, "plan") == 0 ||
           strcmp(option, "set") == 0;
}

static bool options_agree(const fl_run *run, const fl_run *other) {
    static const char *const harmless[] = {"seed", "confidence", "output", "json", "jobs", NULL};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(run->options, name, value) {
        const json_t *others = json_object_get(other->options, name);
        if (others ? !json_equal(value, others) && !g_strv_contains(harmless, name)
                   : shapes_the_cost(name)) {
            return false;
        }
    }
    return true;
}

static bool times_the_same(const fl_run *bench, const fl_run *campaign) {
    if (bench->command != FL_COMMAND_BENCH) {
        return false;
    }
    g_autofree char *timed = fl_workload_label(bench);
    g_autofree char *struck = fl_workload_label(campaign);
    const json_t *plan = json_object_get(json_object_get(bench->provenance, "inputs"), "plan");
    const json_t *other = json_object_get(json_object_get(campaign->provenance, "inputs"), "plan");
    return strcmp(timed, struck) == 0 &&
           strcmp(fl_run_device_model(bench), fl_run_device_model(campaign)) == 0 &&
           json_equal(json_object_get(bench->provenance, "binary"),
                      json_object_get(campaign->provenance, "binary")) &&
           (!plan || json_equal(plan, other)) && options_agree(bench, campaign) &&
           options_agree(campaign, bench);
}

/* The latest, of the campaign's own suite if that has one. */
static fl_run *load_bench(fl_collection *collection, const fl_run *campaign) {
    const fl_run *best = NULL;
    bool is_of_suite = false;
    for (size_t i = 0; i < fl_results_count(collection->results); i++) {
        const fl_run *outline = fl_results_outline(collection->results, i);
        const bool together = strcmp(outline->suite_invocation, campaign->suite_invocation) == 0;
        if ((together || !is_of_suite) && times_the_same(outline, campaign)) {
            best = outline;
            is_of_suite = together;
        }
    }
    return best ? fl_results_load(collection->results, best->id, &collection->failure) : NULL;
}

/* A workload of several shapes has no one overhead. */
static fl_entry whole_overhead(const fl_run *bench, double confidence) {
    for (size_t i = 0; i < bench->case_count; i++) {
        if (bench->case_count == 1 || strcmp(bench->cases[i].costs.name, bench->workload) == 0) {
            return fl_estimate_entry(fl_summarise_timing(&bench->cases[i], confidence).overhead);
        }
    }
    return (fl_entry){0};
}

static void add_overhead(fl_table *table, const fl_dossier *dossier) {
    g_autoptr(fl_run) bench = load_bench(dossier->collection, dossier->run);
    fl_table_add(table, bench ? whole_overhead(bench, dossier->subject.confidence) : (fl_entry){0});
    fl_table_add(table, fl_text_entry(bench ? bench->id : NULL));
}

fl_table *fl_coverage_table(fl_collection *collection) {
    static const fl_table_column columns[] = {
        {.name = "protection"},
        {.name = "sdc", .heading = "SDCs"},
        {.name = "misses"},
        {"coverage", NULL, "%", true},
        {"protected_sdc_rate", "SDC rate, protected", "%", true},
        {"overhead", NULL, "%", true},
        {.name = "timed_in", .heading = "timed in run"},
    };
    overview sheet =
        begin_overview("coverage", "Coverage and overhead", columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < collection->count; i++) {
        fl_dossier *dossier = &collection->dossiers[i];
        const fl_summary *summary =
            fl_run_is_protected(dossier->run) ? fl_dossier_summary(dossier) : NULL;
        if (!summary) {
            continue;
        }
        const fl_rate coverage = fl_summary_coverage(summary, FL_ALL_SITES);
        const fl_rate left = fl_summary_outcome(summary, FL_ALL_SITES, FL_PROTECTED, FL_SDC);
        begin_row(&sheet, dossier);
        fl_table_add(sheet.table, fl_text_entry(fl_protection_label(dossier->run)));
        fl_table_add(sheet.table, fl_count_entry(coverage.trials));
        fl_table_add(sheet.table, fl_count_entry(coverage.trials - coverage.events));
        fl_table_add(sheet.table, fl_estimate_entry(coverage.estimate));
        fl_table_add(sheet.table, fl_estimate_entry(left.estimate));
        add_overhead(sheet.table, dossier);
    }
    return end_overview(&sheet);
}

static void add_selections(overview *sheet, fl_dossier *dossier) {
    static const char *const copied[] = {"method", "layers", "coverage", "time", "memory"};
    const fl_table *curves = fl_dossier_table(dossier, "curves");
    const char *reached = "";
    for (size_t row = 0; row < fl_table_row_count(curves); row++) {
        if (fl_table_says(curves, row, "ranking", "mismatch") &&
            !fl_table_says(curves, row, "method", reached) &&
            fl_table_number(curves, row, "coverage") >= 0.99) {
            reached = fl_table_text(curves, row, "method");
            begin_row(sheet, dossier);
            for (size_t i = 0; i < G_N_ELEMENTS(copied); i++) {
                fl_table_add(sheet->table, fl_table_entry(curves, row, copied[i]));
            }
        }
    }
}

fl_table *fl_selective_table(fl_collection *collection) {
    static const fl_table_column columns[] = {
        {.name = "method"},         {.name = "layers"},           {"coverage", NULL, "%", true},
        {"time", NULL, "%", false}, {"memory", NULL, "%", false},
    };
    overview sheet = begin_overview("selective", "The cost of protecting layers up to 99% coverage",
                                    columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < collection->count; i++) {
        add_selections(&sheet, &collection->dossiers[i]);
    }
    fl_table_note(
        sheet.table,
        "Layers are added until the estimate, not its lower bound, reaches 99%%; a method "
        "that never does has no row. Time adds up brief timings of single layers.");
    return end_overview(&sheet);
}
