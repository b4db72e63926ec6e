#include "predictor/tables/stored.h"

#include "harness/workload.h"

#include <string.h>

json_t *fl_stored_table_new(json_t *facts, const char *name, const char *title,
                            const char *columns) {
    g_auto(GStrv) words = g_strsplit(columns, " ", -1);
    json_t *names = json_array();
    json_t *formats = json_array();
    for (char **word = words; *word; word++) {
        const bool percent = g_str_has_suffix(*word, "%");
        const bool seconds = g_str_has_suffix(*word, "_seconds");
        json_array_append_new(names, json_stringn(*word, strlen(*word) - percent));
        json_array_append_new(formats, json_string(percent ? "percent" : seconds ? "seconds" : ""));
    }
    json_t *table =
        fl_add_table(&(fl_context){.facts = facts}, name, title, names, json_array(), false);
    json_object_set_new(table, "formats", formats);
    json_object_set_new(table, "notes", json_array());
    return table;
}

void fl_stored_table_add(json_t *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *row = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    g_assert(json_array_size(row) == json_array_size(json_object_get(table, "columns")));
    json_array_append_new(json_object_get(table, "rows"), row);
}

void fl_stored_table_note(json_t *table, const char *sentence) {
    json_array_append_new(json_object_get(table, "notes"), json_string(sentence));
}

json_t *fl_rates_json(const fl_estimate rates[FL_OUTCOME_COUNT]) {
    json_t *object = json_object();
    for (fl_outcome i = 0; i < FL_OUTCOME_COUNT; i++) {
        json_object_set_new(object, fl_outcome_name(i), fl_estimate_json(rates[i]));
    }
    return object;
}
