#include "reports/table.h"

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
