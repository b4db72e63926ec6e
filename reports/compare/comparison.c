#include "reports/compare/comparison.h"

#include "harness/store/differences.h"
#include "reports/compare/measures.h"

#include <math.h>
#include <string.h>

static const char *const side_names[] = {"the baseline", "the new results"};

/* Why the runs of a match cannot be compared; NULL if they can. */
static const char *obstacle_to(const fl_match *match) {
    if (!match->before || !match->after) {
        return match->before ? "missing from the new results" : "missing from the baseline";
    }
    if (!match->before->finished || !match->after->finished) {
        return match->before->finished ? "the new run is unfinished"
                                       : "the baseline's run is unfinished";
    }
    if (match->before->shard.count > 1 || match->after->shard.count > 1) {
        return "only one shard is here: `faultline merge` joins them";
    }
    if (strcmp(fl_run_device_model(match->before), fl_run_device_model(match->after)) != 0) {
        return "the baseline is of another device";
    }
    return match->after->command == FL_COMMAND_QUALIFY ? "a qualification has its own verdict"
                                                       : NULL;
}

/* A failed verification needs no baseline to be a failure. */
static void measure_verification(GArray *rows, const fl_match *match) {
    if (!match->after || match->after->command != FL_COMMAND_VERIFY) {
        return;
    }
    if (!match->after->passed) {
        fl_compared_settle(fl_compared_add(rows, match->name, FL_MEASURE_VERIFICATION), FL_WORSE,
                           "it fails");
    } else if (!obstacle_to(match)) {
        fl_compared_settle(fl_compared_add(rows, match->name, FL_MEASURE_VERIFICATION),
                           match->before->passed ? FL_SAME : FL_BETTER, "it passes");
    }
}

static bool measure_match(fl_measuring *work, const fl_match *match, fl_error *error) {
    const char *obstacle = obstacle_to(match);
    measure_verification(work->rows, match);
    if (obstacle) {
        fl_compared_settle(fl_compared_add(work->rows, match->name, FL_MEASURE_EXPERIMENT),
                           FL_INCONCLUSIVE, "%s", obstacle);
        return true;
    }
    fl_measure_false_alarms(work, match);
    if (match->after->command == FL_COMMAND_BENCH) {
        fl_measure_timings(work, match);
    } else if (match->after->command == FL_COMMAND_PREDICT) {
        fl_gather_prediction(work, match);
    } else if (match->after->command == FL_COMMAND_TRAIN) {
        fl_measure_predictor_error(work, match);
    }
    return match->after->command != FL_COMMAND_INJECT || fl_measure_campaign(work, match, error);
}

static void add_doubts(const fl_comparison *comparison, GArray *rows) {
    for (size_t i = 0; i < 2; i++) {
        const fl_side *side = &comparison->sides[i];
        g_autofree char *subject = g_strdup_printf("%s, %s", side_names[i], side->path);
        g_autofree char *doubts = fl_join_phrases(side->doubts, ", ");
        if (*doubts) {
            fl_compared_settle(fl_compared_add(rows, subject, FL_MEASURE_EXPERIMENT),
                               FL_INCONCLUSIVE, "%s", doubts);
        }
    }
}

static void apply_request(const fl_comparison_request *request, GArray *rows) {
    for (guint i = rows->len; i-- > 0;) {
        fl_compared *row = &g_array_index(rows, fl_compared, i);
        if (row->measure < FL_GRADED_MEASURES && request->skipped[row->measure]) {
            g_array_remove_index(rows, i);
        } else if (row->measure < FL_GRADED_MEASURES) {
            row->limit = request->thresholds[row->measure] *
                         (fl_measure_rules[row->measure].of_baseline ? row->before : 1);
        }
    }
}

/* All the rows, with intervals at this confidence; new. */
static GArray *measure_all(const fl_comparison *comparison, double confidence, fl_error *error) {
    g_autoptr(GArray) rows = fl_compared_rows_new();
    g_autoptr(GArray) predictor_times = g_array_new(FALSE, FALSE, sizeof(double));
    fl_measuring work = {.before = comparison->sides[0].results,
                         .after = comparison->sides[1].results,
                         .matches = comparison->matches,
                         .confidence = confidence,
                         .drift = comparison->request.drift,
                         .rows = rows,
                         .predictor_times = predictor_times};
    add_doubts(comparison, rows);
    for (guint i = 0; i < comparison->matches->len; i++) {
        if (!measure_match(&work, &g_array_index(comparison->matches, fl_match, i), error)) {
            return NULL;
        }
    }
    fl_measure_predictor_time(&work);
    apply_request(&comparison->request, rows);
    if (rows->len == 0) {
        fl_compared_settle(fl_compared_add(rows, side_names[1], FL_MEASURE_EXPERIMENT),
                           FL_INCONCLUSIVE, "nothing is left to judge");
    }
    return g_steal_pointer(&rows);
}

/* Bonferroni's correction. The trials are read again only if some change is large. */
static bool judge_all(fl_comparison *comparison, fl_error *error) {
    GArray *rows = comparison->rows;
    bool any_large = false;
    for (guint i = 0; i < rows->len; i++) {
        const fl_compared *row = &g_array_index(rows, fl_compared, i);
        comparison->tests += row->finding == FL_UNJUDGED;
        any_large = any_large || (row->finding == FL_UNJUDGED && fl_compared_is_large(row));
    }
    const double risk = (1 - comparison->request.confidence) / (double)MAX(comparison->tests, 1);
    g_autoptr(GArray) strict =
        any_large ? measure_all(comparison, 1 - risk, error) : g_array_ref(rows);
    for (guint i = 0; strict && i < rows->len; i++) {
        fl_compared *row = &g_array_index(rows, fl_compared, i);
        if (row->finding == FL_UNJUDGED) {
            fl_compared_judge(row, g_array_index(strict, fl_compared, i).change);
        }
        comparison->counts[row->finding]++;
    }
    comparison->status = comparison->counts[FL_WORSE]          ? FL_VERDICT_FAILED
                         : comparison->counts[FL_INCONCLUSIVE] ? FL_CANNOT_RUN
                                                               : FL_OK;
    return strict != NULL;
}

static void note_side(fl_comparison *comparison, size_t index) {
    const fl_side *side = &comparison->sides[index];
    if (side->runs->len == 0) {
        return;
    }
    const fl_run *first = side->runs->pdata[0];
    const char *label = fl_run_provenance(first, "label");
    const char *time = fl_run_provenance(first, "time");
    g_autofree char *what =
        side->runs->len == 1 ? g_strdup_printf("run %s", first->id)
        : first->suite ? g_strdup_printf("%u runs of the suite %s", side->runs->len, first->suite)
                       : g_strdup_printf("the latest runs of %u experiments", side->runs->len);
    g_ptr_array_add(comparison->notes,
                    g_strdup_printf("%s: %s in %s, from %s%s%s, on %s.", index ? "New" : "Baseline",
                                    what, side->path, time ?: "an unknown time",
                                    label ? ", at " : "", label ?: "", fl_run_device(first)));
}

/* Adds the match's name to the array of each change that it has. */
static void list_changes(json_t *changes, const fl_match *match) {
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    if (strcmp(match->before->workload, match->after->workload) != 0) {
        g_ptr_array_add(phrases, g_strdup_printf("the model (%s, then %s)", match->before->workload,
                                                 match->after->workload));
    }
    fl_add_provenance_differences(phrases, match->before, match->after);
    fl_add_option_differences(phrases, match->before, match->after);
    if (fl_is_one_run(match)) {
        g_ptr_array_add(phrases, g_strdup("nothing, as a run is compared with itself"));
    }
    for (guint i = 0; i < phrases->len; i++) {
        json_object_update_missing_new(changes, json_pack("{s:[]}", phrases->pdata[i]));
        json_array_append_new(json_object_get(changes, phrases->pdata[i]),
                              json_string(match->name));
    }
}

static void note_changes(fl_comparison *comparison) {
    json_auto_t *changes = json_object();
    for (guint i = 0; i < comparison->matches->len; i++) {
        const fl_match *match = &g_array_index(comparison->matches, fl_match, i);
        if (match->before && match->after) {
            list_changes(changes, match);
        }
    }
    const char *change = NULL;
    json_t *names = NULL;
    json_object_foreach(changes, change, names) {
        const size_t others = json_array_size(names) - 1;
        g_autofree char *more = others ? g_strdup_printf(" and %zu more", others) : g_strdup("");
        g_ptr_array_add(comparison->notes,
                        g_strdup_printf("Changed in %s%s: %s.",
                                        json_string_value(json_array_get(names, 0)), more, change));
    }
    for (fl_measure measure = 0; measure < FL_GRADED_MEASURES; measure++) {
        if (comparison->request.skipped[measure]) {
            g_ptr_array_add(comparison->notes, g_strdup_printf("Skipped on request: %s.",
                                                               fl_measure_rules[measure].name));
        }
    }
}

fl_comparison *fl_compare(const fl_comparison_request *request, fl_error *error) {
    g_autoptr(fl_comparison) comparison = g_new(fl_comparison, 1);
    *comparison = (fl_comparison){*request, .notes = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < 2; i++) {
        if (!fl_side_open(&comparison->sides[i], request->paths[i], request->ids[i], error)) {
            return NULL;
        }
        note_side(comparison, i);
    }
    comparison->matches = fl_match_runs(comparison->sides[0].runs, comparison->sides[1].runs);
    note_changes(comparison);
    comparison->rows = measure_all(comparison, request->confidence, error);
    return comparison->rows && judge_all(comparison, error) ? g_steal_pointer(&comparison) : NULL;
}

void fl_comparison_free(fl_comparison *comparison) {
    if (comparison) {
        g_clear_pointer(&comparison->rows, g_array_unref);
        g_clear_pointer(&comparison->matches, g_array_unref);
        g_ptr_array_unref(comparison->notes);
        fl_side_clear(&comparison->sides[0]);
        fl_side_clear(&comparison->sides[1]);
        g_free(comparison);
    }
}

const char *fl_comparison_verdict(const fl_comparison *comparison) {
    return comparison->status == FL_OK               ? "pass"
           : comparison->status == FL_VERDICT_FAILED ? "fail"
                                                     : "inconclusive";
}
