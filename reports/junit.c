#include "reports/junit.h"

#include "reports/markup.h"
#include "reports/render.h"

#include <math.h>

struct fl_junit {
    const char *name;
    GStringChunk *texts; /* equal strings are one pointer */
    GPtrArray *suites;   /* their names */
    GArray *cases;
};

static const char *kept(fl_junit *junit, const char *text) {
    return text ? g_string_chunk_insert_const(junit->texts, text) : NULL;
}

fl_junit *fl_junit_new(const char *name) {
    fl_junit *junit = g_new(fl_junit, 1);
    *junit = (fl_junit){.texts = g_string_chunk_new(4096),
                        .suites = g_ptr_array_new(),
                        .cases = g_array_new(FALSE, FALSE, sizeof(fl_junit_case))};
    junit->name = kept(junit, name);
    return junit;
}

void fl_junit_add(fl_junit *junit, const fl_junit_case *added) {
    const fl_junit_case copy = {
        .suite = kept(junit, added->suite ?: junit->name),
        .name = kept(junit, added->name),
        .result = added->result,
        .message = kept(junit, added->message),
        .details = kept(junit, added->details),
        .seconds = isfinite(added->seconds) ? added->seconds : 0,
    };
    if (!g_ptr_array_find(junit->suites, copy.suite, NULL)) {
        g_ptr_array_add(junit->suites, (char *)copy.suite);
    }
    g_array_append_val(junit->cases, copy);
}

void fl_junit_free(fl_junit *junit) {
    if (junit) {
        g_string_chunk_free(junit->texts);
        g_ptr_array_unref(junit->suites);
        g_array_unref(junit->cases);
        g_free(junit);
    }
}

static void write_time(FILE *stream, double seconds) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    fl_write_attribute(stream, "time", g_ascii_formatd(digits, sizeof digits, "%.3f", seconds));
}

/* Ends a start tag with the totals of one suite, or of all if `suite` is NULL. */
static void write_totals(const fl_junit *junit, const char *suite, FILE *stream) {
    size_t results[FL_JUNIT_SKIPPED + 1] = {0};
    size_t tests = 0;
    double seconds = 0;
    for (size_t i = 0; i < junit->cases->len; i++) {
        const fl_junit_case *each = &g_array_index(junit->cases, fl_junit_case, i);
        if (!suite || each->suite == suite) {
            tests++;
            results[each->result]++;
            seconds += each->seconds;
        }
    }
    fl_write_attribute(stream, "name", suite ?: junit->name);
    fprintf(stream, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", tests,
            results[FL_JUNIT_FAILURE], results[FL_JUNIT_ERROR]);
    if (suite) {
        fprintf(stream, " skipped=\"%zu\"", results[FL_JUNIT_SKIPPED]);
    }
    write_time(stream, seconds);
    fputs(">\n", stream);
}

static void write_case(const fl_junit_case *written, FILE *stream) {
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    const bool passed = written->result == FL_JUNIT_PASSED;
    fputs("    <testcase", stream);
    fl_write_attribute(stream, "classname", written->suite);
    fl_write_attribute(stream, "name", written->name);
    write_time(stream, written->seconds);
    fputc('>', stream);
    if (!passed || written->message || written->details) {
        fprintf(stream, "<%s", elements[written->result]);
        fl_write_attribute(stream, "message", passed ? NULL : written->message);
        fputc('>', stream);
        /* Some readers show only the body. */
        fl_write_markup_text(stream, written->message ?: "");
        fputs(written->message && written->details ? "\n" : "", stream);
        fl_write_markup_text(stream, written->details ?: "");
        fprintf(stream, "</%s>", elements[written->result]);
    }
    fputs("</testcase>\n", stream);
}

bool fl_junit_write(const fl_junit *junit, FILE *stream, fl_error *error) {
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites", stream);
    write_totals(junit, NULL, stream);
    for (size_t i = 0; i < junit->suites->len; i++) {
        fputs("  <testsuite", stream);
        write_totals(junit, junit->suites->pdata[i], stream);
        for (size_t j = 0; j < junit->cases->len; j++) {
            const fl_junit_case *each = &g_array_index(junit->cases, fl_junit_case, j);
            if (each->suite == junit->suites->pdata[i]) {
                write_case(each, stream);
            }
        }
        fputs("  </testsuite>\n", stream);
    }
    fputs("</testsuites>\n", stream);
    return fl_check_stream(stream, error);
}
