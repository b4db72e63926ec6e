#include "reports/table.h"

#include <math.h>
#include <string.h>

fl_entry fl_text_entry(const char *text) {
    return (fl_entry){.kind = text ? FL_ENTRY_TEXT : FL_ENTRY_EMPTY, .text = text};
}

fl_entry fl_flag_entry(bool flag) {
    return (fl_entry){.kind = FL_ENTRY_FLAG, .flag = flag};
}

fl_entry fl_integer_entry(int64_t integer) {
    return (fl_entry){.kind = FL_ENTRY_INTEGER, .integer = integer};
}

fl_entry fl_count_entry(uint64_t count) {
    return fl_integer_entry((int64_t)count);
}

fl_entry fl_bits_entry(uint64_t bits) {
    return (fl_entry){.kind = FL_ENTRY_BITS, .bits = bits};
}

fl_entry fl_real_entry(double real) {
    return (fl_entry){.kind = FL_ENTRY_REAL, .real = real};
}

fl_entry fl_estimate_entry(fl_estimate estimate) {
    return (fl_entry){.kind = FL_ENTRY_ESTIMATE, .estimate = estimate};
}

fl_table *fl_table_new(const char *name, const char *title) {
    fl_table *table = g_new(fl_table, 1);
    *table = (fl_table){
        .name = g_strdup(name),
        .title = g_strdup(title),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .columns = g_array_new(FALSE, FALSE, sizeof(fl_table_column)),
        .entries = g_array_new(FALSE, FALSE, sizeof(fl_entry)),
        .texts = g_string_chunk_new(4096),
    };
    return table;
}

void fl_table_free(fl_table *table) {
    if (table) {
        g_free(table->name);
        g_free(table->title);
        g_free(table->caption);
        g_ptr_array_unref(table->notes);
        g_array_unref(table->columns);
        g_array_unref(table->entries);
        g_string_chunk_free(table->texts);
        g_free(table->source);
        g_free(table);
    }
}

void fl_table_add_columns(fl_table *table, const fl_table_column *columns, size_t count) {
    g_array_append_vals(table->columns, columns, (guint)count);
}

const fl_table_column *fl_table_column_at(const fl_table *table, size_t index) {
    return &g_array_index(table->columns, fl_table_column, index);
}

void fl_table_add(fl_table *table, fl_entry entry) {
    if (entry.kind == FL_ENTRY_TEXT) {
        entry.text = g_string_chunk_insert(table->texts, entry.text);
    }
    g_array_append_val(table->entries, entry);
}

void fl_table_note(fl_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(table->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool fl_table_rows(const fl_table *table, fl_entry_visitor visit, void *context, fl_error *error) {
    if (table->stream) {
        return table->stream(table, visit, context, error);
    }
    for (size_t first = 0; first < table->entries->len; first += table->columns->len) {
        if (!visit(context, &g_array_index(table->entries, fl_entry, first), error)) {
            return false;
        }
    }
    return true;
}

size_t fl_table_row_count(const fl_table *table) {
    return table && table->columns->len ? table->entries->len / table->columns->len : 0;
}

fl_entry fl_table_entry(const fl_table *table, size_t row, const char *column) {
    for (size_t i = 0; row < fl_table_row_count(table) && i < table->columns->len; i++) {
        if (strcmp(fl_table_column_at(table, i)->name, column) == 0) {
            return g_array_index(table->entries, fl_entry, row * table->columns->len + i);
        }
    }
    return (fl_entry){0};
}

const char *fl_table_text(const fl_table *table, size_t row, const char *column) {
    const fl_entry entry = fl_table_entry(table, row, column);
    return entry.kind == FL_ENTRY_TEXT ? entry.text : "";
}

fl_estimate fl_table_estimate(const fl_table *table, size_t row, const char *column) {
    const fl_entry entry = fl_table_entry(table, row, column);
    if (entry.kind == FL_ENTRY_ESTIMATE) {
        return entry.estimate;
    }
    const double number = entry.kind == FL_ENTRY_REAL      ? entry.real
                          : entry.kind == FL_ENTRY_INTEGER ? (double)entry.integer
                                                           : NAN;
    return (fl_estimate){number, number, number};
}

double fl_table_number(const fl_table *table, size_t row, const char *column) {
    return fl_table_estimate(table, row, column).value;
}

bool fl_table_says(const fl_table *table, size_t row, const char *column, const char *text) {
    return strcmp(fl_table_text(table, row, column), text) == 0;
}
