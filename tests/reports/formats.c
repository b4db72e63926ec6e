#include "reports/junit.h"
#include "reports/render.h"
#include "tests/reports/markup.h"

#include <criterion/criterion.h>
#include <string.h>

#define HOSTILE "=<script>a&b_c_ 5%|\"d\" 'e' \\input{$x}"

static char *rendered(fl_renderer *render, const char *name, size_t rows) {
    static const fl_table_column columns[] = {{.name = "site"}, {"rate", "SDC rate", "%", true}};
    g_autoptr(fl_table) table = fl_table_new("sites", name);
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    fl_table_add_columns(table, columns, 2);
    for (size_t i = 0; i < rows; i++) {
        fl_table_add(table, fl_text_entry(name));
        fl_table_add(table, fl_estimate_entry((fl_estimate){0, 0, 0.05}));
    }
    g_ptr_array_add(tables, table);
    fl_error error;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    cr_assert(render(tables, stream, &error));
    fclose(stream);
    return text;
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (const char *next = strstr(text, part); next; next = strstr(next + 1, part)) {
        count++;
    }
    return count;
}

Test(formats, markdown_escapes_what_would_be_markup_and_aligns_numbers) {
    g_autofree char *text = rendered(fl_render_markdown, HOSTILE, 1);
    cr_expect(g_str_has_suffix(
                  text, "| site | SDC rate |\n|---|--:|\n"
                        "| =\\<script\\>a\\&b_c\\_ 5%\\|\"d\" 'e' \\\\input{\\$x} | < 5.0% |\n"),
              "%s", text);
}

Test(formats, latex_escapes_commands_and_names_what_its_fonts_lack) {
    g_autofree char *text = rendered(fl_render_latex, "[a]--&_%\\x \u00e9\u4e2d", 1);
    cr_expect(strstr(text, "\\begin{tabular}{lr}\n\\toprule\nsite & SDC rate \\\\\n\\midrule\n"
                           "{[}a{]}-{}-\\&\\_\\%\\textbackslash{}x \\'{e}{[}U+4E2D{]} & $<$ 5.0\\% "
                           "\\\\\n\\bottomrule\n"),
              "%s", text);
}

Test(formats, a_long_latex_table_continues_in_further_floats_and_loses_no_row) {
    g_autofree char *text = rendered(fl_render_latex, "layer", 81);
    cr_expect_eq(occurrences(text, "\\begin{table}"), 3);
    cr_expect_eq(occurrences(text, "(continued)"), 2);
    cr_expect_eq(occurrences(text, "layer & "), 81);
}

Test(formats, an_html_table_holds_a_name_as_text_and_a_number_as_its_key) {
    g_autofree char *text = rendered(fl_render_html, HOSTILE, 1);
    cr_expect_eq(occurrences(text, "<script"), 1);
    *strstr(text, "</div>") = '\0';
    g_autofree char *outline = outline_of(strstr(text, "<table"));
    cr_expect(strstr(outline, "td class=text:" HOSTILE "\ntd data-key=0:< 5.0%"), "%s", outline);
}

Test(formats, junit_gathers_each_suites_cases_and_counts_their_results) {
    g_autoptr(fl_junit) junit = fl_junit_new("night");
    fl_junit_add(junit,
                 &(fl_junit_case){"a", HOSTILE, FL_JUNIT_FAILURE, "slow", "by\n\x1b\xff", 2});
    fl_junit_add(junit, &(fl_junit_case){.suite = "b", .name = "y", .result = FL_JUNIT_ERROR});
    fl_junit_add(junit, &(fl_junit_case){.suite = "a", .name = "z", .seconds = 0.5});
    fl_error error;
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    cr_assert(fl_junit_write(junit, stream, &error));
    fclose(stream);
    g_autofree char *outline = outline_of(text);
    cr_assert_str_eq(outline, "\ntestsuites name=night tests=3 failures=1 errors=1 time=2.500"
                              "\ntestsuite name=a tests=2 failures=1 errors=0 skipped=0 time=2.500"
                              "\ntestcase classname=a name=" HOSTILE " time=2.000"
                              "\nfailure message=slow:slow\nby\n\\x1b\ufffd"
                              "\ntestcase classname=a name=z time=0.500"
                              "\ntestsuite name=b tests=1 failures=0 errors=1 skipped=0 time=0.000"
                              "\ntestcase classname=b name=y time=0.000\nerror");
}
