#include "base/csv.h"

fl_csv_reader fl_csv_reader_start(const char *text, char separator) {
    return (fl_csv_reader){
        .cells = g_ptr_array_new_with_free_func(g_free), .rest = text, .separator = separator};
}

void fl_csv_reader_clear(fl_csv_reader *rows) {
    g_ptr_array_unref(rows->cells);
}

/* The quote that closes the cell that `open` starts, or NULL if it is not a quoted cell. */
static const char *find_closing_quote(const char *open, const char *ends) {
    const char *quote = *open == '"' ? strchr(open + 1, '"') : NULL;
    while (quote && quote[1] == '"') {
        quote = strchr(quote + 2, '"');
    }
    return quote && strchr(ends, quote[1 + strspn(quote + 1, " ")]) ? quote : NULL;
}

static bool ends_line(const char *next) {
    return *next == '\n' || (*next == '\r' && next[1] != '\n');
}

static char *read_cell(fl_csv_reader *rows) {
    const char ends[] = {rows->separator, '\r', '\n', '\0'};
    const char *start = rows->rest + strspn(rows->rest, " ");
    const char *quote = find_closing_quote(start, ends);
    rows->rest = quote ? quote + strcspn(quote, ends) : start + strcspn(start, ends);
    if (!quote) {
        return g_strndup(start, (size_t)(rows->rest - start));
    }
    GString *cell = g_string_new(NULL);
    for (const char *next = start + 1; next < quote; next += *next == '"' ? 2 : 1) {
        g_string_append_c(cell, *next);
        rows->lines_read += ends_line(next);
    }
    return g_string_free(cell, FALSE);
}

static void read_row(fl_csv_reader *rows) {
    rows->line = ++rows->lines_read;
    int filled = 0;
    for (bool more = true; more;) {
        g_autofree char *cell = g_strstrip(read_cell(rows));
        if (rows->cells->len < FL_MAX_CELLS) {
            filled = *cell ? (int)rows->cells->len + 1 : filled;
            g_ptr_array_add(rows->cells, g_steal_pointer(&cell));
        }
        more = *rows->rest == rows->separator;
        rows->rest += rows->rest[0] == '\r' && rows->rest[1] == '\n' ? 2 : *rows->rest != '\0';
    }
    g_ptr_array_set_size(rows->cells, filled);
}

bool fl_csv_reader_next(fl_csv_reader *rows) {
    g_ptr_array_set_size(rows->cells, 0);
    while (*rows->rest && rows->cells->len == 0) {
        read_row(rows);
    }
    return rows->cells->len > 0;
}
