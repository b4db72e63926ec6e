#include "reports/report.h"

#include "reports/compare/gbench.h"
#include "reports/figures/figures.h"
#include "reports/findings.h"
#include "reports/html/page.h"
#include "reports/html/report.h"
#include "reports/junit.h"
#include "reports/overview.h"
#include "reports/plot/svg.h"
#include "reports/render.h"

#include <string.h>

const char *fl_format_of_path(const char *path) {
    static const char *const endings[][2] = {
        {".txt", "text"}, {".md", "md"},     {".markdown", "md"}, {".tex", "latex"},
        {".csv", "csv"},  {".json", "json"}, {".html", "html"},   {".htm", "html"},
        {".svg", "svg"},  {".xml", "junit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_ascii_strcasecmp(strrchr(path, '.') ?: "", endings[i][0]) == 0) {
            return endings[i][1];
        }
    }
    return NULL;
}

static void add_run_tables(GPtrArray *tables, fl_dossier *dossier, const char *wanted) {
    const guint first = tables->len;
    g_autoptr(GPtrArray) names = fl_dossier_table_names(dossier, !wanted);
    for (guint i = 0; i < names->len; i++) {
        const bool is_wanted = !wanted || strcmp(names->pdata[i], wanted) == 0;
        fl_table *table = is_wanted ? fl_dossier_table(dossier, names->pdata[i]) : NULL;
        if (table) {
            g_ptr_array_add(tables, table);
        }
    }
    if (tables->len > first) {
        fl_add_run_notes(tables->pdata[first], &dossier->subject);
    }
}

/* NULL if there is no such table, or if it has no rows. */
static fl_table *overview_table(fl_collection *collection, const char *name) {
    for (const fl_overview_kind *kind = fl_overview_kinds; kind->name; kind++) {
        if (g_strcmp0(kind->name, name) == 0) {
            g_autoptr(fl_table) table = kind->build(collection);
            return fl_table_row_count(table) > 0 ? g_steal_pointer(&table) : NULL;
        }
    }
    return NULL;
}

static bool no_such_table(fl_collection *collection, const char *wanted, fl_error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < collection->count; i++) {
        g_autoptr(GPtrArray) own = fl_dossier_table_names(&collection->dossiers[i], false);
        for (guint j = 0; j < own->len; j++) {
            if (!g_ptr_array_find_with_equal_func(names, own->pdata[j], g_str_equal, NULL)) {
                g_ptr_array_add(names, own->pdata[j]);
            }
        }
    }
    for (const fl_overview_kind *kind = fl_overview_kinds; kind->name; kind++) {
        g_autoptr(fl_table) table = overview_table(collection, kind->name);
        if (table) {
            g_ptr_array_add(names, (char *)kind->name);
        }
    }
    g_ptr_array_add(names, "runs");
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return fl_fail(error, FL_BAD_INPUT,
                   "there is no table '%s' here; choose from %s, or another run with --run",
                   wanted ?: "to show by default", list);
}

static bool write_one_table(fl_table *table, fl_renderer *render, FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_add(tables, table);
    return render(tables, stream, error);
}

static bool write_tables(fl_collection *collection, const char *name, fl_renderer *render,
                         FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (size_t i = 0; i < collection->count; i++) {
        add_run_tables(tables, &collection->dossiers[i], name);
    }
    g_autoptr(fl_table) overview = tables->len == 0 ? overview_table(collection, name) : NULL;
    if (overview) {
        g_ptr_array_add(tables, overview);
    }
    return fl_collection_check(collection, error) &&
           (tables->len > 0 ? render(tables, stream, error)
                            : no_such_table(collection, name, error));
}

/* A run with no verdict passes by being finished. */
static bool write_junit(fl_collection *collection, FILE *stream, fl_error *error) {
    g_autoptr(fl_junit) junit = fl_junit_new("faultline");
    for (size_t i = 0; i < collection->count; i++) {
        fl_dossier *dossier = &collection->dossiers[i];
        const fl_run *run = dossier->run;
        g_autoptr(GPtrArray) findings = fl_run_findings(dossier);
        const bool fails = fl_did_not_pass(run);
        fl_junit_add(junit, &(fl_junit_case){
                                .suite = fl_run_command_name(run),
                                .name = dossier->label,
                                .result = fails           ? FL_JUNIT_FAILURE
                                          : run->finished ? FL_JUNIT_PASSED
                                                          : FL_JUNIT_ERROR,
                                .message = findings->pdata[0],
                                .seconds = run->setup_seconds + run->trial_seconds,
                            });
    }
    const char *suite = collection->dossiers[0].run->suite;
    if (suite && fl_results_suite_is_open(collection->results, suite)) {
        fl_junit_add(junit, &(fl_junit_case){.suite = "run",
                                             .name = suite,
                                             .result = FL_JUNIT_ERROR,
                                             .message = "The suite is UNFINISHED."});
    }
    return fl_collection_check(collection, error) && fl_junit_write(junit, stream, error);
}

static bool check_request(const fl_report_request *request, const char *format, fl_error *error) {
    g_auto(GStrv) formats = g_strsplit(FL_REPORT_FORMATS, "|", -1);
    if (!g_strv_contains((const char *const *)formats, format)) {
        return fl_fail(error, FL_BAD_INPUT, "the format '%s' is not one of " FL_REPORT_FORMATS,
                       format);
    }
    if (strcmp(format, "svg") == 0) {
        return fl_fail(error, FL_BAD_INPUT,
                       "svg is for one figure: give --figure NAME, or take html for them all");
    }
    return !request->table || fl_find_renderer(format) ||
           fl_fail(error, FL_BAD_INPUT, "%s holds no tables; leave out --table", format);
}

static bool write_report(fl_results *results, const GPtrArray *runs,
                         const fl_report_request *request, const char *format, FILE *stream,
                         fl_error *error) {
    if (g_strcmp0(request->table, "runs") == 0) {
        g_autoptr(fl_table) table = fl_runs_table(results);
        return write_one_table(table, fl_find_renderer(format), stream, error);
    }
    if (strcmp(format, "gbench") == 0) {
        return fl_write_gbench(runs, stream, error);
    }
    g_autoptr(fl_collection) collection = fl_collection_new(results, runs, request->confidence);
    if (strcmp(format, "junit") == 0) {
        return write_junit(collection, stream, error);
    }
    if (strcmp(format, "html") == 0 && !request->table) {
        return fl_write_html_report(collection, stream, error);
    }
    return write_tables(collection, request->table, fl_find_renderer(format), stream, error);
}

bool fl_report_write(fl_results *results, const GPtrArray *runs, const fl_report_request *request,
                     FILE *stream, fl_error *error) {
    const char *format = request->format ?: "text";
    if (!check_request(request, format, error) ||
        !write_report(results, runs, request, format, stream, error)) {
        return false;
    }
    fflush(stream);
    return fl_check_stream(stream, error);
}

bool fl_report_write_figure(fl_results *results, const GPtrArray *runs, const char *name,
                            const fl_report_request *request, FILE *stream, fl_error *error) {
    const char *format = request->format ?: "svg";
    const bool is_page = strcmp(format, "html") == 0;
    if (request->table) {
        return fl_fail(error, FL_BAD_INPUT, "give --table or --figure, and not both");
    }
    if (!is_page && strcmp(format, "svg") != 0) {
        return fl_fail(error, FL_BAD_INPUT, "a figure is svg or html, and cannot be %s", format);
    }
    g_autoptr(fl_collection) collection = fl_collection_new(results, runs, request->confidence);
    g_autoptr(fl_figure) figure = fl_build_figure(collection, name, error);
    if (!figure) {
        return false;
    }
    if (is_page) {
        fl_html_begin(stream, figure->title);
        fl_html_figure(stream, figure);
    }
    const bool written =
        is_page ? fl_html_end(stream, error) : fl_render_svg(figure, stream, error);
    fflush(stream);
    return written && fl_check_stream(stream, error);
}
