#include "reports/entry_text.h"
#include "reports/html/page.h"
#include "reports/html/report.h"
#include "reports/markup.h"

#include <math.h>

enum {
    CONTEXT = 3, /* lines shown on each side of one that a fault hit */
    OPEN_FILES = 2
};

/* A file with the rows of the `lines` table that are about it. */
typedef struct {
    const fl_table *table;
    char **text; /* by line, from 0 */
    size_t length;
    GSList **rows; /* by line; a line has a row for each function that its code is in */
} listing;

/* A line's part of the program's SDC rate. */
static double harm_of(const fl_table *lines, size_t row) {
    return fl_table_number(lines, row, "share") * fl_table_number(lines, row, "sdc_rate");
}

static void write_entries(FILE *stream, const listing *file, const GSList *rows, const char *name) {
    const fl_table *table = file->table;
    fputs("<td>", stream);
    for (const GSList *each = rows; each; each = each->next) {
        const size_t row = GPOINTER_TO_SIZE(each->data);
        const fl_entry entry = fl_table_entry(table, row, name);
        g_autoptr(GString) text = g_string_new(NULL);
        fl_append_readable(text, entry, entry.kind == FL_ENTRY_ESTIMATE ? "%" : NULL);
        fputs("<div", stream);
        fl_write_attribute(stream, "title", fl_table_text(table, row, "function"));
        fputc('>', stream);
        fl_write_markup_text(stream, text->str);
        fputs("</div>", stream);
    }
    fputs("</td>", stream);
}

static void write_line(FILE *stream, const listing *file, size_t line) {
    double harm = 0;
    for (const GSList *each = file->rows[line]; each; each = each->next) {
        harm += harm_of(file->table, GPOINTER_TO_SIZE(each->data));
    }
    if (harm > 0) {
        fprintf(stream, "<tr style=\"background:rgb(240 140 40/%.0f%%)\">",
                8 + 52 * fmin(harm / harm_of(file->table, 0), 1));
    } else {
        fputs("<tr>", stream);
    }
    write_entries(stream, file, file->rows[line], "sdc_rate");
    write_entries(stream, file, file->rows[line], "sdc");
    write_entries(stream, file, file->rows[line], "trials");
    fprintf(stream, "<td class=\"line\">%zu</td><td class=\"code\">", line + 1);
    fl_write_markup_text(stream, g_strchomp(file->text[line]));
    fputs("</td></tr>\n", stream);
}

static bool is_near_a_fault(const listing *file, size_t line) {
    for (size_t i = line - MIN(line, CONTEXT); i <= line + CONTEXT && i < file->length; i++) {
        if (file->rows[i]) {
            return true;
        }
    }
    return false;
}

static void write_listing(FILE *stream, const listing *file) {
    fputs("<div class=\"scroll source\"><table>\n<thead><tr><th>SDC rate</th><th>SDCs</th>"
          "<th>trials</th><th>line</th><th></th></tr></thead>\n<tbody>\n",
          stream);
    for (size_t line = 0; line < file->length; line++) {
        if (is_near_a_fault(file, line)) {
            write_line(stream, file, line);
        } else if (line == 0 || is_near_a_fault(file, line - 1)) {
            fputs("<tr><td colspan=\"4\" class=\"line\">\u22ee</td><td></td></tr>\n", stream);
        }
    }
    fputs("</tbody>\n</table></div>\n", stream);
}

/* Compilers end a line at LF, at CR LF and at a lone CR, and pass over a byte-order mark. */
static char **split_lines(const char *text) {
    g_auto(GStrv) pieces =
        g_strsplit(text + (g_str_has_prefix(text, "\ufeff") ? 3 : 0), "\r\n", -1);
    g_autofree char *joined = g_strjoinv("\n", pieces);
    return g_strsplit_set(joined, "\r\n", -1);
}

static void write_file(FILE *stream, const fl_table *lines, const char *name, const char *text,
                       bool is_open) {
    g_auto(GStrv) split = split_lines(text);
    const size_t length = g_strv_length(split);
    g_autofree GSList **rows = g_new0(GSList *, length + 1);
    for (size_t row = 0; row < fl_table_row_count(lines); row++) {
        const int64_t line = fl_table_entry(lines, row, "line").integer;
        if (fl_table_says(lines, row, "file", name) && line >= 1 && (size_t)line <= length) {
            rows[line - 1] = g_slist_append(rows[line - 1], GSIZE_TO_POINTER(row));
        }
    }
    fputs(is_open ? "<details open>" : "<details>", stream);
    fl_html_element(stream, "summary", NULL, "%s", name);
    write_listing(stream, &(listing){lines, split, length, rows});
    fputs("</details>\n", stream);
    for (size_t line = 0; line < length; line++) {
        g_slist_free(rows[line]);
    }
}

void fl_html_source(FILE *stream, fl_dossier *dossier) {
    const fl_table *lines = fl_dossier_table(dossier, "lines");
    const json_t *sources = json_object_get(dossier->run->facts, "sources");
    if (fl_table_row_count(lines) == 0) {
        return;
    }
    fputs(
        "<h3>Source</h3>\n<p class=\"caption\">The darker a line, the larger its part of the "
        "program's SDC rate. A line whose code is in several functions has a rate for each.</p>\n",
        stream);
    g_autoptr(GHashTable) met = g_hash_table_new(g_str_hash, g_str_equal);
    size_t written = 0;
    size_t missing = 0;
    for (size_t row = 0; row < fl_table_row_count(lines); row++) {
        const char *name = fl_table_text(lines, row, "file");
        const char *text = json_string_value(json_object_get(sources, name));
        if (!g_hash_table_add(met, (char *)name)) {
            continue;
        }
        if (text) {
            write_file(stream, lines, name, text, written++ < OPEN_FILES);
        }
        missing += !text;
    }
    if (missing > 0) {
        fl_html_element(stream, "p", "caption",
                        "The run did not store the text of %zu of the %zu files that faults fell "
                        "in. The table of source lines has their rates.",
                        missing, missing + written);
    }
}
