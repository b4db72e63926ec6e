#include "reports/compare/document.h"

#include "base/json.h"
#include "base/text.h"
#include "harness/store/differences.h"
#include "reports/compare/gbench.h"
#include "reports/compare/measures.h"
#include "reports/entry_json.h"
#include "reports/entry_text.h"
#include "reports/html/page.h"
#include "reports/junit.h"
#include "reports/render.h"

#include <math.h>
#include <string.h>

char *fl_comparison_headline(const fl_comparison *comparison) {
    const size_t *counts = comparison->counts;
    return g_strdup_printf("Verdict: %s (%zu worse, %zu inconclusive, %zu same, %zu better)",
                           fl_comparison_verdict(comparison), counts[FL_WORSE],
                           counts[FL_INCONCLUSIVE], counts[FL_SAME], counts[FL_BETTER]);
}

static fl_entry number_entry(double number) {
    return isnan(number) ? (fl_entry){0} : fl_real_entry(number);
}

static void add_row(fl_table *table, const fl_compared *row) {
    fl_table_add(table, fl_text_entry(row->subject));
    fl_table_add(table, fl_text_entry(fl_measure_rules[row->measure].name));
    fl_table_add(table, fl_text_entry(fl_finding_name(row->finding)));
    fl_table_add(table, number_entry(row->before));
    fl_table_add(table, number_entry(row->after));
    fl_table_add(table, isnan(row->change.value) ? (fl_entry){0} : fl_estimate_entry(row->change));
    fl_table_add(table, number_entry(row->limit));
    fl_table_add(table, fl_text_entry(row->reason));
}

/* The times, whose values are seconds; or all the other rows. The worst come first. */
static fl_table *table_of(const fl_comparison *comparison, bool times) {
    const fl_table_column columns[] = {
        {.name = "experiment"},
        {.name = "measure"},
        {.name = "result"},
        {.name = "baseline", .unit = times ? "s" : "%"},
        {.name = "new", .unit = times ? "s" : "%"},
        {.name = "change", .unit = "%", .estimates = true},
        {.name = "limit", .unit = "%"},
        {.name = "note"},
    };
    fl_table *table =
        times ? fl_table_new("times", "Times") : fl_table_new("rates", "Rates and checks");
    g_autoptr(GString) caption = g_string_new("Intervals at ");
    fl_append_readable(caption, fl_real_entry(comparison->request.confidence), "%");
    g_string_append_printf(
        caption, "; significance allows for %zu comparisons. %s", comparison->tests,
        times ? "A change is a share of the baseline's time."
              : "A rate's change is a difference; an overhead's is a share of the "
                "baseline's ratio of protected to plain time.");
    table->caption = g_strdup(caption->str);
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (fl_finding finding = FL_WORSE; finding > FL_UNJUDGED; finding--) {
        for (guint i = 0; i < comparison->rows->len; i++) {
            const fl_compared *row = &g_array_index(comparison->rows, fl_compared, i);
            if (row->finding == finding && (row->measure == FL_MEASURE_TIME) == times) {
                add_row(table, row);
            }
        }
    }
    return table;
}

static GPtrArray *tables_of(const fl_comparison *comparison) {
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)fl_table_free);
    for (int times = 1; times >= 0; times--) {
        g_autoptr(fl_table) table = table_of(comparison, times);
        if (table->entries->len > 0) {
            g_ptr_array_add(tables, g_steal_pointer(&table));
        }
    }
    return tables;
}

/* The row's numbers and reason in a line; new. */
static char *describe(const fl_compared *row) {
    GString *line = g_string_new(fl_finding_name(row->finding));
    const char *unit = row->measure == FL_MEASURE_TIME ? "s" : "%";
    if (!isnan(row->before) && !isnan(row->after)) {
        fl_append_readable(g_string_append(line, ": from "), fl_real_entry(row->before), unit);
        fl_append_readable(g_string_append(line, " to "), fl_real_entry(row->after), unit);
    }
    if (!isnan(row->change.value)) {
        fl_append_readable(g_string_append(line, ", a change of "), fl_estimate_entry(row->change),
                           "%");
    }
    if (row->reason) {
        g_string_append_printf(line, "; %s", row->reason);
    }
    return g_string_free(line, FALSE);
}

/* The notes, then a sentence for each regression; new. */
static GPtrArray *findings_of(const fl_comparison *comparison) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < comparison->notes->len; i++) {
        g_ptr_array_add(lines, g_strdup(comparison->notes->pdata[i]));
    }
    for (guint i = 0; i < comparison->rows->len; i++) {
        const fl_compared *row = &g_array_index(comparison->rows, fl_compared, i);
        if (row->finding == FL_WORSE) {
            g_autofree char *detail = describe(row);
            g_ptr_array_add(lines, g_strdup_printf("In %s, %s is %s.", row->subject,
                                                   fl_measure_rules[row->measure].name, detail));
        }
    }
    return lines;
}

/* The verdict comes last, where a terminal leaves it in sight. */
static bool write_text(const fl_comparison *comparison, FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) tables = tables_of(comparison);
    g_autoptr(GPtrArray) lines = findings_of(comparison);
    g_ptr_array_add(lines, fl_comparison_headline(comparison));
    if (!fl_render_text(tables, stream, error)) {
        return false;
    }
    fputc('\n', stream);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *safe = fl_printable(lines->pdata[i]);
        fprintf(stream, "%s\n", safe);
    }
    return fl_check_stream(stream, error);
}

static bool write_markdown(const fl_comparison *comparison, FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) tables = tables_of(comparison);
    g_autoptr(GPtrArray) lines = findings_of(comparison);
    g_autofree char *headline = fl_comparison_headline(comparison);
    fprintf(stream, "## %s\n\n", headline);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *safe = fl_markdown_text(lines->pdata[i]);
        fprintf(stream, "- %s\n", safe);
    }
    fputc('\n', stream);
    return fl_render_markdown(tables, stream, error);
}

static bool write_html(const fl_comparison *comparison, FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) tables = tables_of(comparison);
    g_autoptr(GPtrArray) lines = findings_of(comparison);
    g_autofree char *headline = fl_comparison_headline(comparison);
    g_autofree char *classes = g_strconcat("verdict ", fl_comparison_verdict(comparison), NULL);
    fl_html_begin(stream, headline);
    fl_html_element(stream, "h1", NULL, "Comparison with the baseline");
    fl_html_element(stream, "p", classes, "%s", headline);
    for (guint i = 0; i < lines->len; i++) {
        fl_html_element(stream, "p", NULL, "%s", (const char *)lines->pdata[i]);
    }
    for (guint i = 0; i < tables->len; i++) {
        if (!fl_html_table(stream, tables->pdata[i], error)) {
            return false;
        }
    }
    return fl_html_end(stream, error);
}

static bool write_csv(const fl_comparison *comparison, FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) tables = tables_of(comparison);
    return fl_render_csv(tables, stream, error);
}

static json_t *row_json(const fl_compared *row) {
    return json_pack("{s:o, s:s, s:s, s:o, s:o, s:o, s:o, s:b, s:o}", "experiment",
                     fl_json_text(row->subject), "measure", fl_measure_rules[row->measure].name,
                     "result", fl_finding_name(row->finding), "baseline",
                     fl_number_json(row->before), "new", fl_number_json(row->after), "change",
                     fl_estimate_json(row->change), "limit", fl_number_json(row->limit), "paired",
                     row->paired, "note", fl_json_text(row->reason));
}

static bool write_json(const fl_comparison *comparison, FILE *stream, fl_error *error) {
    json_t *rows = json_array();
    for (guint i = 0; i < comparison->rows->len; i++) {
        json_array_append_new(rows, row_json(&g_array_index(comparison->rows, fl_compared, i)));
    }
    json_t *notes = json_array();
    for (guint i = 0; i < comparison->notes->len; i++) {
        json_array_append_new(notes, fl_json_text(comparison->notes->pdata[i]));
    }
    json_auto_t *object =
        json_pack("{s:s, s:f, s:I, s:o, s:o}", "verdict", fl_comparison_verdict(comparison),
                  "confidence", comparison->request.confidence, "comparisons",
                  (json_int_t)comparison->tests, "notes", notes, "rows", rows);
    json_dumpf(object, stream, JSON_INDENT(2));
    fputc('\n', stream);
    return fl_check_stream(stream, error);
}

static bool write_junit(const fl_comparison *comparison, FILE *stream, fl_error *error) {
    g_autoptr(fl_junit) junit = fl_junit_new("faultline compare");
    g_autofree char *notes = fl_join_phrases(comparison->notes, "\n");
    for (guint i = 0; i < comparison->rows->len; i++) {
        const fl_compared *row = &g_array_index(comparison->rows, fl_compared, i);
        g_autofree char *message = describe(row);
        const fl_junit_result result = row->finding == FL_WORSE          ? FL_JUNIT_FAILURE
                                       : row->finding == FL_INCONCLUSIVE ? FL_JUNIT_ERROR
                                                                         : FL_JUNIT_PASSED;
        fl_junit_add(junit,
                     &(fl_junit_case){fl_measure_rules[row->measure].name, row->subject, result,
                                      message, result == FL_JUNIT_PASSED ? NULL : notes, 0});
    }
    return fl_junit_write(junit, stream, error);
}

/* Each round is one repetition of both builds. */
static void add_rounds(json_t *series, const fl_run *run, const char *name, const json_t *record) {
    for (fl_variant variant = FL_PLAIN; variant <= FL_PROTECTED; variant++) {
        json_t *seconds =
            json_object_get(record, variant == FL_PLAIN ? "seconds" : "protected_seconds");
        const json_t *ratios =
            json_object_get(record, variant == FL_PLAIN ? "time" : "protected_time");
        json_t *own = json_array();
        for (size_t i = 0; i < json_array_size(seconds); i++) {
            json_array_append_new(own, json_real(json_number_value(json_array_get(seconds, i)) *
                                                 json_number_value(json_array_get(ratios, i))));
        }
        fl_gbench_add(series, "base/", run, name, variant, json_incref(seconds));
        fl_gbench_add(series, "new/", run, name, variant, own);
    }
}

static bool write_gbench(const fl_comparison *comparison, FILE *stream, fl_error *error) {
    json_auto_t *series = json_object();
    const fl_run *context = NULL;
    for (guint i = 0; i < comparison->matches->len; i++) {
        const fl_match *match = &g_array_index(comparison->matches, fl_match, i);
        for (size_t j = 0; match->before && match->after && j < match->after->case_count; j++) {
            const fl_run_case *timed = &match->after->cases[j];
            const fl_run_case *earlier = fl_find_case(match->before, timed->costs.name);
            const json_t *record = fl_side_by_side_record(match, timed->costs.name);
            context = context ?: match->after;
            if (record) {
                add_rounds(series, match->after, timed->costs.name, record);
            } else if (earlier) {
                fl_gbench_add_case(series, "base/", match->before, earlier);
                fl_gbench_add_case(series, "new/", match->after, timed);
            }
        }
    }
    return fl_gbench_write(series, context, stream, error);
}

bool fl_write_comparison(const fl_comparison *comparison, const char *format, FILE *stream,
                         fl_error *error) {
    static const struct {
        const char *name;
        bool (*write)(const fl_comparison *comparison, FILE *stream, fl_error *error);
    } formats[] = {{"text", write_text},    {"md", write_markdown}, {"html", write_html},
                   {"csv", write_csv},      {"json", write_json},   {"junit", write_junit},
                   {"gbench", write_gbench}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (strcmp(format, formats[i].name) == 0) {
            return formats[i].write(comparison, stream, error);
        }
    }
    return fl_fail(error, FL_BAD_INPUT, "a comparison's formats are " FL_COMPARISON_FORMATS);
}
