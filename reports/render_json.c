#include "base/json.h"
#include "reports/entry_json.h"
#include "reports/entry_text.h"
#include "reports/render.h"

#include <math.h>
#include <string.h>

/* Rows are written as they come, and Jansson would take most of the time of millions. So it writes
 * only estimates, and text that needs escapes. */
typedef struct {
    FILE *stream;
    const char *opening; /* of the next row */
    GPtrArray *keys;     /* of GString: what comes before each column's value */
    GString *line;
} listing;

/* Takes `value`. */
static void add_value(GString *line, json_t *value) {
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append(line, text);
    json_decref(value);
}

static void add_text(GString *line, const char *text) {
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\') {
        length++;
    }
    if (text[length]) {
        add_value(line, fl_json_text(text));
        return;
    }
    g_string_append_c(line, '"');
    g_string_append_len(line, text, (gssize)length);
    g_string_append_c(line, '"');
}

/* With a point or an exponent, so that a column has one type for its reader. */
static void add_real(GString *line, double real) {
    const size_t start = line->len;
    fl_append_exact(line, real);
    if (!strpbrk(line->str + start, ".e")) {
        g_string_append(line, ".0");
    }
}

/* Bits are hexadecimal text, since JSON's readers keep only 53 of them. */
static void add_entry(GString *line, fl_entry entry) {
    if (entry.kind == FL_ENTRY_TEXT) {
        add_text(line, entry.text);
    } else if (entry.kind == FL_ENTRY_FLAG) {
        g_string_append(line, entry.flag ? "true" : "false");
    } else if (entry.kind == FL_ENTRY_INTEGER) {
        fl_append_whole(line, entry);
    } else if (entry.kind == FL_ENTRY_BITS) {
        g_string_append_c(line, '"');
        fl_append_whole(line, entry);
        g_string_append_c(line, '"');
    } else if (entry.kind == FL_ENTRY_REAL && isfinite(entry.real)) {
        add_real(line, entry.real);
    } else if (entry.kind == FL_ENTRY_ESTIMATE) {
        add_value(line, fl_estimate_json(entry.estimate));
    } else {
        g_string_append(line, "null");
    }
}

static bool print_row(void *context, const fl_entry *row, fl_error *error) {
    listing *page = context;
    GString *line = g_string_assign(page->line, page->opening);
    for (guint i = 0; i < page->keys->len; i++) {
        const GString *key = page->keys->pdata[i];
        g_string_append_len(line, key->str, (gssize)key->len);
        add_entry(line, row[i]);
    }
    g_string_append_c(line, '}');
    fwrite(line->str, 1, line->len, page->stream);
    page->opening = ",\n  {";
    return fl_check_stream(page->stream, error);
}

static void free_key(void *key) {
    g_string_free(key, TRUE);
}

static bool print_rows(const fl_table *table, FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(free_key);
    for (size_t i = 0; i < table->columns->len; i++) {
        GString *key = g_string_new(i > 0 ? ", " : "");
        add_text(key, fl_table_column_at(table, i)->name);
        g_ptr_array_add(keys, g_string_append(key, ": "));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    return fl_table_rows(table, print_row, &(listing){stream, "\n  {", keys, line}, error);
}

static json_t *describe(const fl_table *table) {
    json_t *notes = json_array();
    for (size_t i = 0; i < table->notes->len; i++) {
        json_array_append_new(notes, fl_json_text(table->notes->pdata[i]));
    }
    json_t *columns = json_array();
    for (size_t i = 0; i < table->columns->len; i++) {
        json_array_append_new(columns, fl_json_text(fl_table_column_at(table, i)->name));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "name", fl_json_text(table->name), "run",
                     fl_json_text(table->run), "title", fl_json_text(table->title), "caption",
                     fl_json_text(table->caption), "notes", notes, "columns", columns);
}

bool fl_render_json(const GPtrArray *tables, FILE *stream, fl_error *error) {
    fputs("{\"tables\": [", stream);
    for (size_t i = 0; i < tables->len; i++) {
        json_auto_t *members = describe(tables->pdata[i]);
        fputs(i > 0 ? ",\n {" : "\n {", stream);
        json_dumpf(members, stream, JSON_EMBED | JSON_ENSURE_ASCII);
        fputs(", \"rows\": [", stream);
        if (!print_rows(tables->pdata[i], stream, error)) {
            return false;
        }
        fputs("]}", stream);
    }
    fputs("]}\n", stream);
    return true;
}
