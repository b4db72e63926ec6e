#include "harness/store/description.h"
#include "reports/entry_json.h"
#include "reports/render.h"

/* Rows are written as they come, so the brackets around them are ours and not Jansson's. */
typedef struct {
    const fl_table *table;
    FILE *stream;
    const char *separator;
} listing;

static bool print_row(void *context, const fl_entry *row, fl_error *error) {
    listing *page = context;
    json_auto_t *object = json_object();
    for (size_t i = 0; i < page->table->columns->len; i++) {
        json_object_set_new(object, fl_table_column_at(page->table, i)->name,
                            fl_entry_json(row[i]));
    }
    fputs(page->separator, page->stream);
    json_dumpf(object, page->stream, JSON_ENSURE_ASCII);
    page->separator = ",\n  ";
    return fl_check_stream(page->stream, error);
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
        listing page = {tables->pdata[i], stream, "\n  "};
        json_auto_t *members = describe(page.table);
        fputs(i > 0 ? ",\n {" : "\n {", stream);
        json_dumpf(members, stream, JSON_EMBED | JSON_ENSURE_ASCII);
        fputs(", \"rows\": [", stream);
        if (!fl_table_rows(page.table, print_row, &page, error)) {
            return false;
        }
        fputs("]}", stream);
    }
    fputs("]}\n", stream);
    return true;
}
