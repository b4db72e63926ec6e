#include "base/text.h"
#include "reports/entry_text.h"
#include "reports/render.h"

#include <string.h>

/* The rows are read twice: to measure the columns, and then to print them. */
typedef struct {
    const fl_table *table;
    FILE *stream;
    size_t rows; /* met in this reading */
    size_t *widths;
    bool *numeric; /* aligned to the right */
} layout;

static size_t width_of(const char *text) {
    size_t width = 0;
    for (const char *next = text; *next; next = g_utf8_next_char(next)) {
        const gunichar character = g_utf8_get_char(next);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
    }
    return width;
}

static char *entry_text(const layout *page, const fl_entry *row, size_t column) {
    g_autoptr(GString) text = g_string_new(NULL);
    fl_append_readable(text, row[column], fl_table_column_at(page->table, column)->unit);
    return fl_printable(text->str);
}

static bool next_row_is_shown(layout *page) {
    return page->rows++ < page->table->shown_rows || page->table->shown_rows == 0;
}

static bool measure_row(void *context, const fl_entry *row, fl_error *error G_GNUC_UNUSED) {
    layout *page = context;
    const bool shown = next_row_is_shown(page);
    for (size_t i = 0; shown && i < page->table->columns->len; i++) {
        g_autofree char *text = entry_text(page, row, i);
        const size_t width = width_of(text);
        page->widths[i] = MAX(page->widths[i], width);
        page->numeric[i] &= row[i].kind != FL_ENTRY_TEXT && row[i].kind != FL_ENTRY_FLAG;
    }
    return true;
}

static void print_entries(const layout *page, const fl_entry *row) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < page->table->columns->len; i++) {
        g_autofree char *text = entry_text(page, row, i);
        const int padding = (int)(page->widths[i] - width_of(text));
        const int before = page->numeric[i] ? padding : 0;
        g_string_append_printf(line, "  %*s%s%*s", before, "", text, padding - before, "");
    }
    fprintf(page->stream, "%s\n", g_strchomp(line->str));
}

static bool print_row(void *context, const fl_entry *row, fl_error *error) {
    layout *page = context;
    if (next_row_is_shown(page)) {
        print_entries(page, row);
    }
    return fl_check_stream(page->stream, error);
}

static void print_line(FILE *stream, const char *prefix, const char *text) {
    g_autofree char *safe = fl_printable(text);
    fprintf(stream, "%s%s\n", prefix, safe);
}

static bool print_rows(const fl_table *table, FILE *stream, fl_error *error) {
    const size_t count = table->columns->len;
    g_autofree size_t *widths = g_new0(size_t, count);
    g_autofree bool *numeric = g_new0(bool, count);
    g_autofree fl_entry *headings = g_new0(fl_entry, count);
    layout page = {table, stream, 0, widths, numeric};
    for (size_t i = 0; i < count; i++) {
        const fl_table_column *column = fl_table_column_at(table, i);
        headings[i] = fl_text_entry(column->heading ?: column->name);
    }
    measure_row(&page, headings, error);
    for (size_t i = 0; i < count; i++) {
        numeric[i] = true;
    }
    page.rows = 0;
    if (!fl_table_rows(table, measure_row, &page, error)) {
        return false;
    }
    print_entries(&page, headings);
    page.rows = 0;
    if (!fl_table_rows(table, print_row, &page, error)) {
        return false;
    }
    if (table->shown_rows > 0 && page.rows > table->shown_rows) {
        fprintf(stream, "  (the first %zu of %zu rows; --format csv gives all)\n",
                table->shown_rows, page.rows);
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
