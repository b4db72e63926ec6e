/* Tables of what a workload stored among its facts. */
#include "reports/entry_json.h"
#include "reports/tables.h"

#include <string.h>

/* Stored intervals have the run's own confidence, whatever a report asks for, unless their
 * table has a caption to say otherwise. */
static fl_table *table_as_stored(const fl_subject *subject, const char *name, const char *title,
                                 bool states_confidence) {
    fl_subject as_run = *subject;
    as_run.confidence = states_confidence ? fl_report_confidence(subject->run, 0) : 0;
    return fl_run_table(&as_run, name, title);
}

fl_table *fl_facts_table(const fl_subject *subject) {
    static const fl_table_column columns[] = {{.name = "fact"},
                                              {.name = "value", .estimates = true}};
    const fl_run *run = subject->run;
    const bool verifies = run->command == FL_COMMAND_VERIFY;
    fl_table *table = table_as_stored(subject, "facts", verifies ? "Verification" : "Facts", true);
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    if (verifies) {
        fl_table_add(table, fl_text_entry("verdict"));
        fl_table_add(table, fl_text_entry(run->passed ? "passed" : "FAILED"));
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(run->facts, name, value) {
        const fl_entry entry = fl_entry_from_json(value);
        if (entry.kind != FL_ENTRY_EMPTY && strcmp(name, "criterion") != 0) {
            fl_table_add(table, fl_text_entry(name));
            fl_table_add(table, entry);
        }
    }
    return table;
}

static fl_entry stored_entry(const json_t *rows, size_t row, size_t column) {
    return fl_entry_from_json(json_array_get(json_array_get(rows, row), column));
}

static fl_table_column stored_column(const json_t *stored, size_t index) {
    const json_t *rows = json_object_get(stored, "rows");
    const json_t *name = json_array_get(json_object_get(stored, "columns"), index);
    const char *format =
        json_string_value(json_array_get(json_object_get(stored, "formats"), index));
    fl_table_column column = {
        .name = json_string_value(name) ?: "",
        .heading = json_string_value(json_array_get(json_object_get(stored, "headings"), index)),
        .unit = g_strcmp0(format, "percent") == 0   ? "%"
                : g_strcmp0(format, "seconds") == 0 ? "s"
                                                    : NULL,
    };
    for (size_t i = 0; i < json_array_size(rows); i++) {
        column.estimates |= stored_entry(rows, i, index).kind == FL_ENTRY_ESTIMATE;
    }
    return column;
}

static fl_table *begin_stored_table(const fl_subject *subject, const char *name,
                                    const json_t *stored) {
    const json_t *notes = json_object_get(stored, "notes");
    const char *caption = json_string_value(json_object_get(stored, "caption"));
    fl_table *table = table_as_stored(
        subject, name, json_string_value(json_object_get(stored, "title")) ?: name, !caption);
    if (caption) {
        g_autofree char *of_run = table->caption;
        table->caption = g_strjoin(" ", of_run, caption, NULL);
    }
    for (size_t i = 0; i < json_array_size(notes); i++) {
        fl_table_note(table, "%s", json_string_value(json_array_get(notes, i)) ?: "");
    }
    return table;
}

fl_table *fl_stored_table(const fl_subject *subject, const char *name) {
    const json_t *stored = json_object_get(json_object_get(subject->run->facts, "tables"), name);
    const json_t *rows = json_object_get(stored, "rows");
    const size_t width = json_array_size(json_object_get(stored, "columns"));
    if (width == 0) {
        return NULL;
    }
    fl_table *table = begin_stored_table(subject, name, stored);
    for (size_t i = 0; i < width; i++) {
        const fl_table_column column = stored_column(stored, i);
        fl_table_add_columns(table, &column, 1);
    }
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t i = 0; i < width; i++) {
            fl_entry entry = stored_entry(rows, row, i);
            if (entry.kind == FL_ENTRY_INTEGER && fl_table_column_at(table, i)->unit) {
                entry = fl_real_entry((double)entry.integer);
            }
            fl_table_add(table, entry);
        }
    }
    return table;
}
