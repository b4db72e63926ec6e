#include "reports/qualification/report.h"

#include "reports/qualification/documents.h"
#include "reports/qualification/tables.h"
#include "reports/render.h"

enum {
    MOST_USUAL_ROWS = 40
};

GPtrArray *fl_load_qualifications(fl_results *results, fl_error *error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)fl_run_free);
    for (size_t i = 0; i < fl_results_count(results); i++) {
        const fl_run *outline = fl_results_outline(results, i);
        if (outline->command == FL_COMMAND_QUALIFY && outline->finished) {
            fl_run *run = fl_results_load(results, outline->id, error);
            if (!run) {
                return NULL;
            }
            g_ptr_array_add(runs, run);
        }
    }
    return g_steal_pointer(&runs);
}

static bool build_tables(GPtrArray *tables, const GPtrArray *runs, const char *wanted,
                         bool for_people, fl_error *error) {
    const char *const usual[] = {runs->len > 1 ? "fleet" : "devices", "summary", "untested",
                                 "findings"};
    for (size_t i = 0; i < (wanted ? 1 : G_N_ELEMENTS(usual)); i++) {
        g_autoptr(fl_table) table =
            fl_qualification_table(runs, wanted ?: usual[i], for_people, error);
        if (!table) {
            return false;
        }
        if (!wanted && runs->len == 1) {
            table->shown_rows = MOST_USUAL_ROWS;
        }
        if (wanted || table->entries->len > 0) {
            g_ptr_array_add(tables, g_steal_pointer(&table));
        }
    }
    if (tables->len > 0) {
        ((fl_table *)tables->pdata[0])->caption = fl_qualification_headline(runs);
    }
    return true;
}

static bool write_tables(const GPtrArray *runs, const char *table, const char *format, FILE *stream,
                         fl_error *error) {
    fl_renderer *render = fl_find_renderer(format);
    if (!render) {
        return fl_fail(error, FL_BAD_INPUT,
                       "a qualification cannot be written as '%s'; choose from text, md, latex, "
                       "csv, json, html and junit",
                       format);
    }
    const bool for_people = render != fl_render_csv && render != fl_render_json;
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)fl_table_free);
    return build_tables(tables, runs, table, for_people, error) && render(tables, stream, error);
}

bool fl_qualification_report(const GPtrArray *runs, const char *table, const char *format,
                             FILE *stream, fl_error *error) {
    const bool is_certificate = g_strcmp0(format, "html") == 0 && !table && runs->len == 1;
    const bool written = is_certificate ? fl_write_certificate(runs, stream, error)
                         : g_strcmp0(format, "junit") == 0
                             ? fl_write_qualification_junit(runs, stream, error)
                             : write_tables(runs, table, format ?: "text", stream, error);
    fflush(stream);
    return written && fl_check_stream(stream, error);
}
