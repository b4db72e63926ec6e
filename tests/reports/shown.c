#include "tests/reports/shown.h"

#include <string.h>

bool write_report(const char *table, const char *format, FILE *stream, fl_error *error) {
    g_autoptr(fl_results) results = open_results();
    g_autoptr(GPtrArray) runs = fl_results_select(results, NULL, error);
    if (table && g_str_has_prefix(table, "figure ")) {
        return fl_report_write_figure(results, runs, table + strlen("figure "),
                                      &(fl_report_request){.format = format}, stream, error);
    }
    return fl_report_write(results, runs, &(fl_report_request){.table = table, .format = format},
                           stream, error);
}

char *report(const char *table, const char *format) {
    fl_error error;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    cr_assert(write_report(table, format, stream, &error), "%s", error.message);
    fclose(stream);
    return text;
}

void expect_in(const char *table, const char *format, const char *words) {
    g_autofree char *text = report(table, format);
    g_autoptr(GRegex) spaces = g_regex_new(" +", 0, 0, NULL);
    g_autofree char *squeezed = g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
    cr_expect(strstr(squeezed, words), "no '%s' in\n%s", words, text);
}

void set_facts(fl_run *run, const char *text) {
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_auto_t *facts = json_loads(quoted, 0, NULL);
    cr_assert(facts);
    fl_run_set_facts(run, facts);
}
