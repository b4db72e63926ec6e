#include "reports/junit.h"
#include "harness/store/run.h"
#include "reports/qualification/documents.h"
#include "reports/qualification/members.h"

static void add_verdict(fl_junit *junit, const char *suite, const json_t *record) {
    static const fl_junit_result results[] = {[FL_PASS] = FL_JUNIT_PASSED,
                                              [FL_INCONCLUSIVE] = FL_JUNIT_ERROR,
                                              [FL_FAIL] = FL_JUNIT_FAILURE};
    static const char *const identity[] = {"name", "uuid", "serial", "driver", "libraries"};
    g_autoptr(GString) details = g_string_new(NULL);
    FL_EACH(reason, record, "reasons") {
        g_string_append_printf(details, "%s\n", fl_text_in(reason, "text"));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++) {
        if (*fl_text_in(record, identity[i])) {
            g_string_append_printf(details, "%s: %s\n", identity[i],
                                   fl_text_in(record, identity[i]));
        }
    }
    const fl_verdict verdict = fl_verdict_in(record);
    const json_t *first = json_array_get(json_object_get(record, "reasons"), 0);
    fl_junit_add(junit,
                 &(fl_junit_case){suite, "verdict", results[verdict],
                                  first ? fl_text_in(first, "text") : fl_verdict_name(verdict),
                                  details->str, 0});
}

static void add_test(fl_junit *junit, const char *suite, const json_t *device, const json_t *test) {
    const char *name = fl_text_in(test, "name");
    g_autoptr(GString) details = g_string_new(fl_text_in(test, "trouble"));
    FL_EACH(error, device, "errors") {
        if (fl_text_is(error, "test", name)) {
            g_autofree char *sentence = fl_error_sentence(error);
            g_string_append_printf(details, "%s Repeat: %s\n", sentence,
                                   fl_text_in(error, "command"));
        }
    }
    const bool skipped =
        fl_text_is(test, "result", "unsupported") || fl_text_is(test, "result", "left out");
    const fl_junit_result result = fl_text_is(test, "result", "pass")   ? FL_JUNIT_PASSED
                                   : fl_text_is(test, "result", "fail") ? FL_JUNIT_FAILURE
                                   : skipped                            ? FL_JUNIT_SKIPPED
                                                                        : FL_JUNIT_ERROR;
    fl_junit_add(
        junit, &(fl_junit_case){suite, name, result,
                                result == FL_JUNIT_PASSED ? NULL : fl_text_in(test, "result"),
                                details->len ? details->str : NULL, fl_number_in(test, "seconds")});
}

bool fl_write_qualification_junit(const GPtrArray *runs, FILE *stream, fl_error *error) {
    g_autoptr(fl_junit) junit = fl_junit_new("faultline qualify");
    for (size_t i = 0; i < runs->len; i++) {
        const fl_run *run = runs->pdata[i];
        const char *host = fl_text_in(run->facts, "host");
        g_autofree char *node =
            runs->len > 1 ? g_strdup_printf("%s (run %s)", host, run->id) : g_strdup(host);
        add_verdict(junit, node, run->facts);
        FL_EACH(device, run->facts, "devices") {
            g_autofree char *suite = g_strconcat(node, " ", fl_text_in(device, "id"), NULL);
            add_verdict(junit, suite, device);
            FL_EACH(test, device, "tests") {
                add_test(junit, suite, device, test);
            }
        }
    }
    return fl_junit_write(junit, stream, error);
}
