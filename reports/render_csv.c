#include "base/text.h"
#include "reports/digits.h"
#include "reports/render.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 16
};

/* Lines are gathered, and written in blocks. Each field is followed by a comma. */
typedef struct {
    const fl_table *table;
    FILE *stream;
    bool names_runs;
    const char *notes; /* until the first row has taken them */
    GString *lines;
} sheet;

/* Fields are written past the string's length, and then taken in. */
static char *room_for(GString *lines, size_t size) {
    const size_t length = lines->len;
    if (length + size >= lines->allocated_len) {
        g_string_truncate(g_string_set_size(lines, length + size), length);
    }
    return lines->str + length;
}

static void end_field(GString *lines, char *end) {
    *end++ = ',';
    *end = '\0';
    lines->len = (size_t)(end - lines->str);
}

/* A spreadsheet would run text that starts like a formula; an apostrophe keeps it text. Quoting
 * semicolons too serves the spreadsheets that split on them. */
static void add_awkward_text(GString *lines, const char *raw) {
    g_autofree char *text = fl_printable(raw);
    const char first = text[strspn(text, " ")];
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    g_autoptr(GString) doubled = g_string_new(text);
    g_string_replace(doubled, "\"", "\"\"", 0);
    g_string_append_printf(lines, "%s%s%s%s,", quote, first && strchr("=+-@", first) ? "'" : "",
                           doubled->str, quote);
}

static bool is_plain(char character) {
    return character >= ' ' && character <= '~' && character != ',' && character != ';' &&
           character != '"';
}

static void add_text(GString *lines, const char *text) {
    size_t length = 0;
    while (is_plain(text[length])) {
        length++;
    }
    if (text[length] || !g_ascii_isalnum(*text)) {
        add_awkward_text(lines, text);
    } else {
        end_field(lines, mempcpy(room_for(lines, length + 1), text, length));
    }
}

static void add_number(GString *lines, double number) {
    char *out = room_for(lines, FL_DIGITS_SIZE + 1);
    end_field(lines, isnan(number) ? out : fl_put_exact(out, number));
}

static void add_entry(GString *lines, const fl_entry *entry) {
    switch (entry->kind) {
    case FL_ENTRY_EMPTY:
        add_number(lines, NAN);
        break;
    case FL_ENTRY_TEXT:
        add_text(lines, entry->text);
        break;
    case FL_ENTRY_FLAG:
        add_text(lines, entry->flag ? "true" : "false");
        break;
    case FL_ENTRY_INTEGER:
        end_field(lines, fl_put_integer(room_for(lines, FL_DIGITS_SIZE + 1), entry->integer));
        break;
    case FL_ENTRY_BITS:
        end_field(lines, fl_put_bits(room_for(lines, FL_DIGITS_SIZE + 1), entry->bits));
        break;
    case FL_ENTRY_REAL:
        add_number(lines, entry->real);
        break;
    case FL_ENTRY_ESTIMATE:
        add_number(lines, entry->estimate.value);
        add_number(lines, entry->estimate.low);
        add_number(lines, entry->estimate.high);
        break;
    }
}

static bool is_qualified(const fl_table *table) {
    return (table->run || table->confidence > 0) && !table->stream;
}

static bool flush_lines(const sheet *page, fl_error *error) {
    fwrite(page->lines->str, 1, page->lines->len, page->stream);
    g_string_truncate(page->lines, 0);
    return fl_check_stream(page->stream, error);
}

static bool add_row(void *context, const fl_entry *row, fl_error *error) {
    sheet *page = context;
    const GArray *columns = page->table->columns;
    GString *lines = page->lines;
    if (page->names_runs) {
        add_text(lines, page->table->run ?: "");
    }
    for (size_t i = 0; i < columns->len; i++) {
        add_entry(lines, &row[i]);
        if (g_array_index(columns, fl_table_column, i).estimates &&
            row[i].kind != FL_ENTRY_ESTIMATE) {
            g_string_append(lines, ",,");
        }
    }
    if (is_qualified(page->table)) {
        add_number(lines, page->table->confidence > 0 ? page->table->confidence : NAN);
        add_text(lines, page->notes);
        page->notes = "";
    }
    lines->str[lines->len - 1] = '\n';
    return lines->len < BLOCK_SIZE || flush_lines(page, error);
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
    g_string_append(header, is_qualified(page->table) ? "confidence,notes," : "");
    header->str[header->len - 1] = '\n';
    return header;
}

static char *notes_of(const fl_table *table) {
    GString *notes = g_string_new(NULL);
    g_string_printf(notes, "%s. %s", table->title, table->caption ?: "");
    for (guint i = 0; i < table->notes->len; i++) {
        g_string_append_printf(notes, " %s", (const char *)table->notes->pdata[i]);
    }
    return g_string_free(notes, FALSE);
}

bool fl_render_csv(const GPtrArray *tables, FILE *stream, fl_error *error) {
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GString) last_header = g_string_new(NULL);
    const fl_table *first = tables->pdata[0];
    const fl_table *last = tables->pdata[tables->len - 1];
    for (size_t i = 0; i < tables->len; i++) {
        g_autofree char *notes = notes_of(tables->pdata[i]);
        sheet page = {tables->pdata[i], stream, g_strcmp0(first->run, last->run) != 0, notes,
                      lines};
        g_autoptr(GString) header = header_of(&page);
        if (!g_string_equal(header, last_header)) {
            g_string_append_printf(lines, "%s%s", i > 0 ? "\n" : "", header->str);
            g_string_assign(last_header, header->str);
        }
        if (!fl_table_rows(page.table, add_row, &page, error) || !flush_lines(&page, error)) {
            return false;
        }
    }
    return true;
}
