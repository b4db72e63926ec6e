#include "reports/shown_rows.h"

#include "base/text.h"
#include "reports/entry_text.h"

size_t fl_text_width(const char *text) {
    size_t width = 0;
    for (const char *next = text; *next; next = g_utf8_next_char(next)) {
        const gunichar character = g_utf8_get_char(next);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
    }
    return width;
}

const char *fl_table_heading(const fl_table *table, size_t column) {
    return fl_table_column_at(table, column)->heading ?: fl_table_column_at(table, column)->name;
}

char *fl_shown_entry(const fl_table *table, const fl_entry *row, size_t column) {
    g_autoptr(GString) text = g_string_new(NULL);
    fl_append_readable(text, row[column], fl_table_column_at(table, column)->unit);
    return fl_printable(text->str);
}

typedef struct {
    size_t limit;
    size_t rows; /* met so far */
    fl_entry_visitor visit;
    void *context;
} filter;

static bool pass_if_shown(void *context, const fl_entry *row, fl_error *error) {
    filter *reading = context;
    return reading->rows++ >= reading->limit || reading->visit(reading->context, row, error);
}

bool fl_table_shown_rows(const fl_table *table, fl_entry_visitor visit, void *context,
                         fl_error *error) {
    filter reading = {table->shown_rows ?: SIZE_MAX, 0, visit, context};
    return fl_table_rows(table, pass_if_shown, &reading, error);
}

typedef struct {
    const fl_table *table;
    fl_table_shape *shape;
} survey;

static bool measure_row(void *context, const fl_entry *row, fl_error *error G_GNUC_UNUSED) {
    const fl_table *table = ((survey *)context)->table;
    fl_table_shape *shape = ((survey *)context)->shape;
    shape->shown++;
    for (size_t i = 0; i < table->columns->len; i++) {
        g_autofree char *text = fl_shown_entry(table, row, i);
        const size_t width = fl_text_width(text);
        shape->widths[i] = MAX(shape->widths[i], width);
        shape->numeric[i] &= row[i].kind != FL_ENTRY_TEXT && row[i].kind != FL_ENTRY_FLAG;
    }
    return true;
}

bool fl_measure_table(const fl_table *table, fl_table_shape *shape, fl_error *error) {
    const size_t count = table->columns->len;
    *shape = (fl_table_shape){.numeric = g_new(bool, count), .widths = g_new(size_t, count)};
    for (size_t i = 0; i < count; i++) {
        g_autofree char *heading = fl_printable(fl_table_heading(table, i));
        shape->numeric[i] = true;
        shape->widths[i] = fl_text_width(heading);
    }
    filter reading = {table->shown_rows ?: SIZE_MAX, 0, measure_row, &(survey){table, shape}};
    const bool read = fl_table_rows(table, pass_if_shown, &reading, error);
    shape->rows = reading.rows;
    return read;
}

void fl_table_shape_clear(fl_table_shape *shape) {
    g_free(shape->numeric);
    g_free(shape->widths);
}

char *fl_omission_note(const fl_table_shape *shape) {
    return shape->shown == shape->rows
               ? NULL
               : g_strdup_printf("The first %zu of %zu rows; --format csv gives all.", shape->shown,
                                 shape->rows);
}
