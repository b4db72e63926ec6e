#include "base/text.h"
#include "reports/render.h"
#include "reports/shown_rows.h"

typedef struct {
    const fl_table *table;
    const fl_table_shape *shape;
    FILE *stream;
} layout;

static bool print_row(void *context, const fl_entry *row, fl_error *error) {
    const layout *page = context;
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < page->table->columns->len; i++) {
        g_autofree char *text = fl_shown_entry(page->table, row, i);
        const int padding = (int)(page->shape->widths[i] - fl_text_width(text));
        const int before = page->shape->numeric[i] ? padding : 0;
        g_string_append_printf(line, "  %*s%s%*s", before, "", text, padding - before, "");
    }
    fprintf(page->stream, "%s\n", g_strchomp(line->str));
    return fl_check_stream(page->stream, error);
}

static void print_line(FILE *stream, const char *prefix, const char *text) {
    g_autofree char *safe = fl_printable(text);
    fprintf(stream, "%s%s\n", prefix, safe);
}

static bool print_rows(const fl_table *table, FILE *stream, fl_error *error) {
    g_auto(fl_table_shape) shape = {0};
    g_autofree fl_entry *headings = g_new0(fl_entry, table->columns->len);
    for (size_t i = 0; i < table->columns->len; i++) {
        headings[i] = fl_text_entry(fl_table_heading(table, i));
    }
    layout page = {table, &shape, stream};
    if (!fl_measure_table(table, &shape, error) || !print_row(&page, headings, error) ||
        !fl_table_shown_rows(table, print_row, &page, error)) {
        return false;
    }
    g_autofree char *omission = fl_omission_note(&shape);
    if (omission) {
        print_line(stream, "  ", omission);
    }
    return true;
}

bool fl_render_text(const GPtrArray *tables, FILE *stream, fl_error *error) {
    const char *last_caption = NULL;
    for (size_t i = 0; i < tables->len; i++) {
        const fl_table *table = tables->pdata[i];
        print_line(stream, i > 0 ? "\n" : "", table->title);
        if (table->caption && g_strcmp0(table->caption, last_caption) != 0) {
            print_line(stream, "", table->caption);
        }
        last_caption = table->caption;
        for (size_t j = 0; j < table->notes->len; j++) {
            print_line(stream, "Note: ", table->notes->pdata[j]);
        }
        fputc('\n', stream);
        if (!print_rows(table, stream, error)) {
            return false;
        }
    }
    return true;
}
