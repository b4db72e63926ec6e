#include "qualify/record.h"

#include "base/json.h"

#include <glib.h>
#include <string.h>

json_t *fl_device_record_new(const char *id, const char *kind) {
    return json_pack("{ss ss ss s[] s[] s[] s[] s[] s[]}", "id", id, "kind", kind, "verdict",
                     fl_verdict_name(FL_INCONCLUSIVE), "reasons", "notes", "not_tested", "errors",
                     "tests", "telemetry");
}

json_t *fl_record_test(const json_t *device, const char *name) {
    FL_EACH(test, device, "tests") {
        if (strcmp(fl_text_in(test, "name"), name) == 0) {
            return test;
        }
    }
    return NULL;
}

void fl_add_reason(json_t *record, fl_verdict verdict, const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(record, "reasons"),
                          json_pack("{ss ss so}", "verdict", fl_verdict_name(verdict), "kind", kind,
                                    "text", fl_json_text(text)));
}

void fl_add_sentence(json_t *record, const char *list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(record, list), fl_json_text(text));
}
