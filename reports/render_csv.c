#include "base/text.h"
#include "reports/entry_text.h"
#include "reports/render.h"

#include <math.h>
#include <string.h>

typedef struct {
    const fl_table *table;
    FILE *stream;
    bool names_runs;
    GString *line; /* each field is followed by a comma */
} sheet;

static bool is_plain_ascii(const char *text) {
    while (g_ascii_isprint(*text)) {
        text++;
    }
    return !*text;
}

/* A spreadsheet would run text that starts like a formula; an apostrophe keeps it text. Quoting
 * semicolons too serves the spreadsheets that split on them. */
static void add_text(GString *line, const char *raw) {
    g_autofree char *escaped = is_plain_ascii(raw) ? NULL : fl_printable(raw);
    const char *text = escaped ?: raw;
    const char first = text[strspn(text, " ")];
    const bool quoted = strpbrk(text, ",;\"") != NULL;
    if (quoted) {
        g_string_append_c(line, '"');
    }
    if (first && strchr("=+-@", first)) {
        g_string_append_c(line, '\'');
    }
    for (; *text; text++) {
        if (*text == '"') {
            g_string_append_c(line, '"');
        }
        g_string_append_c(line, *text);
    }
    if (quoted) {
        g_string_append_c(line, '"');
    }
    g_string_append_c(line, ',');
}

static void add_number(GString *line, double number) {
    if (!isnan(number)) {
        fl_append_exact(line, number);
    }
    g_string_append_c(line, ',');
}

static void add_entry(GString *line, fl_entry entry) {
    switch (entry.kind) {
    case FL_ENTRY_EMPTY:
        g_string_append_c(line, ',');
        break;
    case FL_ENTRY_TEXT:
        add_text(line, entry.text);
        break;
    case FL_ENTRY_FLAG:
        add_text(line, entry.flag ? "true" : "false");
        break;
    case FL_ENTRY_INTEGER:
    case FL_ENTRY_BITS:
        fl_append_whole(line, entry);
        g_string_append_c(line, ',');
        break;
    case FL_ENTRY_REAL:
        add_number(line, entry.real);
        break;
    case FL_ENTRY_ESTIMATE:
        add_number(line, entry.estimate.value);
        add_number(line, entry.estimate.low);
        add_number(line, entry.estimate.high);
        break;
    }
}

static void print_line(const GString *line, FILE *stream) {
    fwrite(line->str, 1, line->len - 1, stream);
    fputc('\n', stream);
}

static bool print_row(void *context, const fl_entry *row, fl_error *error) {
    sheet *page = context;
    g_string_truncate(page->line, 0);
    if (page->names_runs) {
        add_entry(page->line, fl_text_entry(page->table->run));
    }
    for (size_t i = 0; i < page->table->columns->len; i++) {
        add_entry(page->line, row[i]);
        if (fl_table_column_at(page->table, i)->estimates && row[i].kind != FL_ENTRY_ESTIMATE) {
            g_string_append(page->line, ",,");
        }
    }
    print_line(page->line, page->stream);
    return fl_check_stream(page->stream, error);
}

static GString *header_of(const sheet *page) {
    static const char *const endings[] = {"", "_low", "_high"};
    GString *header = g_string_new(page->names_runs ? "run," : "");
    for (size_t i = 0; i < page->table->columns->len; i++) {
        const fl_table_column *column = fl_table_column_at(page->table, i);
        for (size_t j = 0; j < (column->estimates ? G_N_ELEMENTS(endings) : 1); j++) {
            g_autofree char *name = g_strconcat(column->name, endings[j], NULL);
            add_text(header, name);
        }
    }
    return header;
}

bool fl_render_csv(const GPtrArray *tables, FILE *stream, fl_error *error) {
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) last_header = g_string_new(NULL);
    const fl_table *first = tables->pdata[0];
    const fl_table *last = tables->pdata[tables->len - 1];
    for (size_t i = 0; i < tables->len; i++) {
        sheet page = {tables->pdata[i], stream, g_strcmp0(first->run, last->run) != 0, line};
        g_autoptr(GString) header = header_of(&page);
        if (!g_string_equal(header, last_header)) {
            fputs(i > 0 ? "\n" : "", stream);
            print_line(header, stream);
            g_string_assign(last_header, header->str);
        }
        if (!fl_table_rows(page.table, print_row, &page, error)) {
            return false;
        }
    }
    return true;
}
