#include "reports/trends.h"

#include "reports/entry_json.h"
#include "reports/findings.h"

#include <string.h>

typedef enum {
    SECONDS,
    OVERHEAD,
    SDC_RATE,
    COVERAGE,
    ERROR,
    MEASURES
} measure;

const fl_table_column fl_trend_measures[] = {
    [SECONDS] = {"seconds", "time", "s", true},
    [OVERHEAD] = {"overhead", "overhead", "%", true},
    [SDC_RATE] = {"sdc_rate", "SDC rate", "%", true},
    [COVERAGE] = {"coverage", "coverage", "%", true},
    [ERROR] = {"error", "prediction error", "%", true},
    [MEASURES] = {0},
};

static json_t *defining_options(const fl_run *run) {
    static const char *const incidental[] = {"seed",
                                             "output",
                                             "json",
                                             "trials",
                                             "seconds",
                                             "pairs",
                                             "device",
                                             "confidence",
                                             "half-width",
                                             "against",
                                             "relative-half-width"};
    json_t *options = json_copy(run->given) ?: json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(incidental); i++) {
        json_object_del(options, incidental[i]);
    }
    return options;
}

static bool repeats(const fl_run *earlier, const fl_run *run) {
    if (!earlier->finished || earlier->command != run->command ||
        strcmp(earlier->workload, run->workload) != 0 ||
        g_strcmp0(earlier->suite, run->suite) != 0 || earlier->shard.count != run->shard.count ||
        earlier->shard.index != run->shard.index ||
        g_strcmp0(fl_run_provenance(earlier, "time"), fl_run_provenance(run, "time")) > 0 ||
        strcmp(fl_run_device_model(earlier), fl_run_device_model(run)) != 0) {
        return false;
    }
    g_autofree char *earlier_label = fl_workload_label(earlier);
    g_autofree char *label = fl_workload_label(run);
    json_auto_t *earlier_options = defining_options(earlier);
    json_auto_t *options = defining_options(run);
    /* Two entries of one night are two experiments. */
    const bool is_sibling = run->suite && earlier->suite_entry != run->suite_entry &&
                            strcmp(earlier->suite_invocation, run->suite_invocation) == 0;
    return !is_sibling && strcmp(earlier_label, label) == 0 && json_equal(earlier_options, options);
}

static int oldest_first(const void *left, const void *right) {
    return g_strcmp0(fl_run_provenance(*(const fl_run *const *)left, "time"),
                     fl_run_provenance(*(const fl_run *const *)right, "time"));
}

/* A new array of loaded runs; empty unless there are two. */
static GPtrArray *load_history(fl_collection *collection, const fl_run *run) {
    g_autoptr(GPtrArray) outlines = g_ptr_array_new();
    for (size_t i = 0; i < fl_results_count(collection->results); i++) {
        const fl_run *outline = fl_results_outline(collection->results, i);
        if (repeats(outline, run)) {
            g_ptr_array_add(outlines, (fl_run *)outline);
        }
    }
    g_ptr_array_sort(outlines, oldest_first);
    GPtrArray *history = g_ptr_array_new_with_free_func((GDestroyNotify)fl_run_free);
    for (guint i = outlines->len - MIN(outlines->len, FL_TREND_LENGTH);
         outlines->len > 1 && i < outlines->len; i++) {
        const fl_run *outline = outlines->pdata[i];
        fl_run *loaded = fl_results_load(collection->results, outline->id, &collection->failure);
        if (loaded) {
            g_ptr_array_add(history, loaded);
        }
    }
    return history;
}

/* One experiment's rows, as they are gathered. */
typedef struct {
    fl_table *table;
    const fl_dossier *latest;
} series;

static void add_row(const series *rows, const fl_run *run, const char *part,
                    const fl_entry measures[MEASURES]) {
    g_autofree char *experiment = g_strjoin(": ", rows->latest->label, part, NULL);
    fl_table_add(rows->table, fl_text_entry(experiment));
    fl_table_add(rows->table, fl_text_entry(fl_run_provenance(run, "time")));
    fl_table_add(rows->table, fl_text_entry(fl_run_provenance(run, "label")));
    fl_table_add(rows->table, fl_text_entry(run->id));
    for (measure each = 0; each < MEASURES; each++) {
        fl_table_add(rows->table, measures[each]);
    }
}

static void add_campaign(const series *rows, const fl_subject *subject) {
    g_autoptr(fl_summary) summary = fl_summary_read(
        subject->results, subject->run, subject->confidence, &rows->latest->collection->failure);
    if (summary) {
        const fl_rate sdc = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC);
        fl_entry measures[MEASURES] = {[SDC_RATE] = fl_estimate_entry(sdc.estimate)};
        if (fl_run_is_protected(subject->run)) {
            measures[COVERAGE] =
                fl_estimate_entry(fl_summary_coverage(summary, FL_ALL_SITES).estimate);
        }
        add_row(rows, subject->run, NULL, measures);
    }
}

static void add_timings(const series *rows, const fl_subject *subject) {
    g_autoptr(fl_table) timings = fl_timings_table(subject);
    for (size_t row = 0; row < fl_table_row_count(timings); row++) {
        g_autofree char *part = fl_case_label(subject->run, row);
        add_row(rows, subject->run, part,
                (fl_entry[MEASURES]){[SECONDS] = fl_table_entry(timings, row, "seconds"),
                                     [OVERHEAD] = fl_table_entry(timings, row, "overhead")});
    }
}

static void add_errors(const series *rows, const fl_run *run) {
    const char *set = NULL;
    json_t *errors = NULL;
    json_object_foreach(json_object_get(run->facts, "errors"), set, errors) {
        for (fl_outcome outcome = 0; outcome < FL_OUTCOME_COUNT; outcome++) {
            const char *rate = fl_outcome_name(outcome);
            g_autofree char *part = g_strjoin(", ", set, rate, NULL);
            add_row(
                rows, run, part,
                (fl_entry[MEASURES]){[ERROR] = fl_entry_from_json(json_object_get(errors, rate))});
        }
    }
}

static void add_repetition(const series *rows, const fl_run *run) {
    const fl_subject subject = {.results = rows->latest->subject.results,
                                .run = run,
                                .confidence = rows->latest->subject.confidence};
    if (run->command == FL_COMMAND_INJECT) {
        add_campaign(rows, &subject);
    } else if (run->command == FL_COMMAND_BENCH) {
        add_timings(rows, &subject);
    } else if (run->command == FL_COMMAND_TRAIN) {
        add_errors(rows, run);
    } else if (run->command == FL_COMMAND_PREDICT) {
        const double seconds = run->setup_seconds + run->trial_seconds;
        add_row(rows, run, "predict", (fl_entry[MEASURES]){[SECONDS] = fl_real_entry(seconds)});
    }
}

fl_table *fl_trends_table(fl_collection *collection) {
    static const fl_table_column identity[] = {
        {.name = "experiment"}, {.name = "started"}, {.name = "label"}, {.name = "run"}};
    fl_table *table = fl_table_new("trends", "Trends");
    fl_table_add_columns(table, identity, G_N_ELEMENTS(identity));
    fl_table_add_columns(table, fl_trend_measures, MEASURES);
    g_autofree char *intervals = fl_intervals_caption(collection);
    table->caption = g_strdup_printf(
        "The latest repetitions of each experiment, up to %d, on one kind of device. %s",
        FL_TREND_LENGTH, intervals);
    table->confidence = fl_shared_confidence(collection);
    for (size_t i = 0; i < collection->count; i++) {
        const series rows = {table, &collection->dossiers[i]};
        g_autoptr(GPtrArray) history = load_history(collection, rows.latest->run);
        for (guint j = 0; j < history->len; j++) {
            add_repetition(&rows, history->pdata[j]);
        }
    }
    fl_table_note(table, "A machine's speed drifts between nights by more than one night's "
                         "interval shows; 'faultline compare' judges a change.");
    return table;
}
