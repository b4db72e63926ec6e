#include "harness/workload.h"

#include "base/json.h"

#include <stdarg.h>

const fl_workload *fl_find_workload(const fl_workload *const *workloads, const char *name,
                                    fl_error *error) {
    for (const fl_workload *const *workload = workloads; *workload; workload++) {
        if ((*workload)->matches(name)) {
            return *workload;
        }
    }
    fl_error_set(error, FL_BAD_INPUT, "there is no workload '%s'; `faultline list` names them",
                 name);
    return NULL;
}

const fl_workload *fl_choose_workload(const fl_workload *const *workloads,
                                      const fl_experiment *experiment, fl_error *error) {
    for (; *workloads; workloads++) {
        const fl_workload *workload = *workloads;
        fl_experiment with_options = *experiment; /* those do not travel to a worker */
        with_options.own = workload->options;
        if (workload->matches(experiment->workload) &&
            (!workload->suits || workload->suits(&with_options))) {
            return workload;
        }
    }
    return fl_find_workload(workloads, experiment->workload, error);
}

__attribute__((format(printf, 2, 0))) static void
append_sentence(json_t *sentences, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    json_array_append_new(sentences, fl_json_text(text));
}

void fl_note(fl_context *context, const char *format, ...) {
    if (!json_object_get(context->facts, "notes")) {
        json_object_set_new(context->facts, "notes", json_array());
    }
    va_list arguments;
    va_start(arguments, format);
    append_sentence(json_object_get(context->facts, "notes"), format, arguments);
    va_end(arguments);
}

void fl_explain(const fl_batch *batch, const char *format, ...) {
    if (batch->explanation) {
        va_list arguments;
        va_start(arguments, format);
        append_sentence(batch->explanation, format, arguments);
        va_end(arguments);
    }
}

json_t *fl_add_table(fl_context *context, const char *name, const char *title, json_t *columns,
                     json_t *rows, bool show) {
    if (!json_object_get(context->facts, "tables")) {
        json_object_set_new(context->facts, "tables", json_object());
    }
    json_t *table = json_pack("{s:s, s:o, s:o, s:b}", "title", title, "columns", columns, "rows",
                              rows, "show", show);
    json_object_set_new(json_object_get(context->facts, "tables"), name, table);
    return table;
}
