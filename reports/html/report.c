#include "reports/html/report.h"

#include "reports/figures/figures.h"
#include "reports/findings.h"
#include "reports/html/page.h"
#include "reports/markup.h"
#include "reports/overview.h"
#include "reports/trends.h"

#include <string.h>

enum {
    MOST_ROWS = 500,  /* of a table; more would only slow the browser */
    OPEN_RUNS = 6,    /* of more, each starts folded */
    OPEN_PANELS = 12, /* likewise, of one measure's trends */
};

static void write_findings(FILE *stream, const GPtrArray *findings) {
    fputs("<ul class=\"findings\">\n", stream);
    for (guint i = 0; i < findings->len; i++) {
        fl_html_element(stream, "li", NULL, "%s", (const char *)findings->pdata[i]);
    }
    fputs("</ul>\n", stream);
}

static void write_notes(FILE *stream, const fl_table *table) {
    for (guint i = 0; i < table->notes->len; i++) {
        fl_html_element(stream, "p", "caption", "%s", (const char *)table->notes->pdata[i]);
    }
}

/* `known` is a caption that the page has given already, or NULL. */
static bool write_table(FILE *stream, fl_table *table, bool is_open, const char *known,
                        fl_error *error) {
    if (!table || fl_table_row_count(table) == 0) {
        return true;
    }
    table->shown_rows = MOST_ROWS;
    fputs(is_open ? "<details open><summary>" : "<details><summary>", stream);
    g_autofree char *title = g_strndup(table->title, table->subject_start ?: strlen(table->title));
    fl_write_markup_text(stream, title);
    fl_html_element(stream, "code", "caption", "--table %s", table->name);
    fputs("</summary>\n", stream);
    if (table->caption && g_strcmp0(table->caption, known) != 0) {
        fl_html_element(stream, "p", "caption", "%s", table->caption);
    }
    write_notes(stream, table);
    const bool written = fl_html_rows(stream, table, error);
    fputs("</details>\n", stream);
    return written;
}

/* The joint figures, if `dossier` is NULL. */
static void write_figures(FILE *stream, fl_collection *collection, fl_dossier *dossier) {
    const bool has_campaigns = fl_collection_count(collection, FL_COMMAND_INJECT) > 1;
    fputs("<div class=\"figures\">\n", stream);
    for (const fl_figure_kind *kind = fl_figure_kinds; kind->name; kind++) {
        g_autoptr(fl_figure) figure = fl_figure_new(kind->name, kind->title);
        const bool is_alone = !dossier || collection->count == 1;
        if (dossier && kind->of_run) {
            kind->of_run(figure, dossier, NULL);
        } else if (is_alone && kind->of_all && kind->of_all != fl_trends_figure &&
                   (has_campaigns || kind->of_all == fl_overhead_figure)) {
            kind->of_all(figure, collection, NULL);
        }
        fl_plot *first = figure->plots->len > 0 ? figure->plots->pdata[0] : NULL;
        if (first && dossier && g_strcmp0(first->title, dossier->label) == 0) {
            first->title = NULL; /* the section's heading has said it */
        }
        if (first) {
            fl_html_figure(stream, figure);
        }
    }
    fputs("</div>\n", stream);
}

static bool write_run_tables(FILE *stream, fl_dossier *dossier, const char *caption,
                             fl_error *error) {
    g_autoptr(GPtrArray) names = fl_dossier_table_names(dossier, false);
    g_autoptr(GPtrArray) shown = fl_dossier_table_names(dossier, true);
    fputs("<h3>Tables</h3>\n", stream);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const bool is_open = dossier->collection->count == 1 && g_ptr_array_find(shown, name, NULL);
        /* The heat map shows the rates by site and bit. */
        fl_table *table = strcmp(name, "site-bits") != 0 ? fl_dossier_table(dossier, name) : NULL;
        if (!write_table(stream, table, is_open, caption, error)) {
            return false;
        }
    }
    return true;
}

static bool write_run(FILE *stream, fl_dossier *dossier, fl_error *error) {
    g_autoptr(fl_table) heading = fl_run_table(&dossier->subject, "", "");
    fl_add_run_notes(heading, &dossier->subject);
    fl_html_element(stream, "p", "caption", "%s", heading->caption);
    g_ptr_array_add(heading->notes, NULL);
    g_autofree char *notes = g_strjoinv(" ", (char **)heading->notes->pdata);
    if (*notes) {
        fl_html_element(stream, "p", "note", "%s", notes);
    }
    write_figures(stream, dossier->collection, dossier);
    fl_html_source(stream, dossier);
    if (!write_run_tables(stream, dossier, heading->caption, error)) {
        return false;
    }
    fl_html_provenance(stream, dossier->run);
    return true;
}

static bool write_runs(FILE *stream, fl_collection *collection, fl_error *error) {
    fputs("<h2 id=\"runs\">Runs</h2>\n", stream);
    for (size_t i = 0; i < collection->count; i++) {
        fl_dossier *dossier = &collection->dossiers[i];
        const fl_run *run = dossier->run;
        const bool fails = fl_did_not_pass(run);
        const bool is_open = fails || run->command == FL_COMMAND_TRAIN ||
                             (collection->count <= OPEN_RUNS && run->command == FL_COMMAND_INJECT);
        g_autoptr(GPtrArray) findings = fl_run_findings(dossier);
        fprintf(stream, "<details class=\"run\"%s><summary>%s ", is_open ? " open" : "",
                fl_run_command_name(run));
        fl_write_markup_text(stream, dossier->label);
        fl_html_element(stream, "span", "caption", "run %s", run->id);
        fputs("</summary>\n", stream);
        write_findings(stream, findings);
        if (!write_run(stream, dossier, error)) {
            return false;
        }
        fputs("</details>\n", stream);
    }
    return true;
}

static bool write_overview(FILE *stream, fl_collection *collection, fl_error *error) {
    g_autoptr(fl_table) outcomes = fl_outcomes_table(collection);
    g_autoptr(fl_table) coverage = fl_coverage_table(collection);
    g_autoptr(fl_table) selective = fl_selective_table(collection);
    write_figures(stream, collection, NULL);
    return write_table(stream, outcomes, true, NULL, error) &&
           write_table(stream, coverage, true, NULL, error) &&
           write_table(stream, selective, false, NULL, error);
}

static bool write_trends(FILE *stream, fl_table *trends, fl_error *error) {
    if (fl_table_row_count(trends) == 0) {
        return true;
    }
    fputs("<h2 id=\"trends\">Trends</h2>\n", stream);
    write_notes(stream, trends);
    for (const fl_table_column *measure = fl_trend_measures; measure->name; measure++) {
        g_autoptr(fl_figure) figure = fl_figure_new("trends", "");
        fl_add_trends(figure, trends, measure, NULL);
        if (figure->plots->len > 0) {
            fputs(figure->plots->len <= OPEN_PANELS ? "<details open>" : "<details>", stream);
            fl_html_element(stream, "summary", NULL, "Trends in %s", measure->heading);
            fputs("<div class=\"figures\">\n", stream);
            fl_html_figure(stream, figure);
            fputs("</div></details>\n", stream);
        }
    }
    return write_table(stream, trends, false, NULL, error);
}

static char *title_of(const fl_collection *collection) {
    const fl_dossier *first = collection->dossiers;
    if (collection->count == 1) {
        return g_strdup_printf("Faultline: %s %s", fl_run_command_name(first->run), first->label);
    }
    bool is_suite = first->run->suite != NULL;
    for (size_t i = 1; i < collection->count; i++) {
        is_suite &= g_strcmp0(collection->dossiers[i].run->suite, first->run->suite) == 0;
    }
    g_autofree char *suite = is_suite ? g_path_get_basename(first->run->suite) : NULL;
    return is_suite ? g_strdup_printf("Faultline: the %s suite", suite)
                    : g_strdup_printf("Faultline: %zu runs", collection->count);
}

static void write_head(FILE *stream, const fl_collection *collection, const GPtrArray *findings) {
    const fl_run *last = collection->dossiers[collection->count - 1].run;
    g_autofree char *title = title_of(collection);
    g_autofree char *intervals = fl_intervals_caption(collection);
    const char *started = fl_run_provenance(last, "time");
    const char *devices = fl_run_device(last);
    for (size_t i = 0; i < collection->count; i++) {
        if (strcmp(fl_run_device(collection->dossiers[i].run), fl_run_device(last)) != 0) {
            devices = "several devices";
        }
    }
    fl_html_begin(stream, title);
    fl_html_element(stream, "h1", NULL, "%s", title);
    fl_html_element(stream, "p", "caption", "%.10s, on %s. %s", started ?: "No date", devices,
                    intervals);
    write_findings(stream, findings);
}

bool fl_write_html_report(fl_collection *collection, FILE *stream, fl_error *error) {
    /* These read every trial, so a damaged file fails before any of the page is written. */
    g_autoptr(GPtrArray) findings = fl_overall_findings(collection);
    g_autoptr(fl_table) trends = fl_trends_table(collection);
    if (!fl_collection_check(collection, error)) {
        return false;
    }
    write_head(stream, collection, findings);
    const bool written =
        collection->count == 1
            ? write_run(stream, collection->dossiers, error) && write_trends(stream, trends, error)
            : write_overview(stream, collection, error) && write_trends(stream, trends, error) &&
                  write_runs(stream, collection, error);
    return written && fl_collection_check(collection, error) && fl_html_end(stream, error);
}
