#include "base/text.h"
#include "reports/render.h"
#include "reports/shown_rows.h"

#include <string.h>

/* Whether the character at `next` could start markup, a list or a link. */
static bool is_active(const char *text, const char *next) {
    const bool is_first = next == text;
    switch (*next) {
    case '_':
        return is_first || !g_ascii_isalnum(next[-1]) || !g_ascii_isalnum(next[1]);
    case '-':
    case '+':
        return is_first;
    case ':':
        return next[1] && next[1] != ' ';
    case '.':
    case ')':
        return (!is_first && text + strspn(text, "0123456789") == next && next[1] == ' ') ||
               (next - text >= 3 && g_ascii_strncasecmp(next - 3, "www", 3) == 0);
    default:
        return strchr("\\`*[]<>|&~#$", *next) != NULL;
    }
}

char *fl_markdown_text(const char *text) {
    g_autofree char *printable = g_strchug(fl_printable(text));
    GString *safe = g_string_new(NULL);
    for (const char *next = printable; *next; next++) {
        if (is_active(printable, next)) {
            g_string_append_c(safe, '\\');
        }
        g_string_append_c(safe, *next);
    }
    return g_string_free(safe, FALSE);
}

static void print_text(FILE *stream, const char *before, const char *text, const char *after) {
    g_autofree char *safe = fl_markdown_text(text);
    fprintf(stream, "%s%s%s", before, safe, after);
}

typedef struct {
    const fl_table *table;
    FILE *stream;
} sheet;

static bool print_row(void *context, const fl_entry *row, fl_error *error) {
    const sheet *page = context;
    for (size_t i = 0; i < page->table->columns->len; i++) {
        g_autofree char *text = fl_shown_entry(page->table, row, i);
        if (row[i].kind == FL_ENTRY_TEXT) {
            print_text(page->stream, "| ", text, " ");
        } else {
            fprintf(page->stream, "| %s ", text);
        }
    }
    fputs("|\n", page->stream);
    return fl_check_stream(page->stream, error);
}

static bool print_rows(const fl_table *table, FILE *stream, fl_error *error) {
    g_auto(fl_table_shape) shape = {0};
    if (!fl_measure_table(table, &shape, error)) {
        return false;
    }
    for (size_t i = 0; i < table->columns->len; i++) {
        print_text(stream, "| ", fl_table_heading(table, i), " ");
    }
    fputs("|\n", stream);
    for (size_t i = 0; i < table->columns->len; i++) {
        fputs(shape.numeric[i] ? "|--:" : "|---", stream);
    }
    fputs("|\n", stream);
    if (!fl_table_shown_rows(table, print_row, &(sheet){table, stream}, error)) {
        return false;
    }
    g_autofree char *omission = fl_omission_note(&shape);
    if (omission) {
        print_text(stream, "\n", omission, "\n");
    }
    return true;
}

bool fl_render_markdown(const GPtrArray *tables, FILE *stream, fl_error *error) {
    for (size_t i = 0; i < tables->len; i++) {
        const fl_table *table = tables->pdata[i];
        print_text(stream, i > 0 ? "\n### " : "### ", table->title, "\n\n");
        if (table->caption) {
            print_text(stream, "", table->caption, "\n\n");
        }
        for (size_t j = 0; j < table->notes->len; j++) {
            print_text(stream, "Note: ", table->notes->pdata[j], "\n\n");
        }
        if (!print_rows(table, stream, error)) {
            return false;
        }
    }
    return true;
}
