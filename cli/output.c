#include "cli/output.h"

#include "base/text.h"
#include "harness/store/results.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void fl_print_json(const json_t *object) {
    json_dumpf(object, stdout, JSON_INDENT(2));
    putchar('\n');
}

void fl_print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = fl_printable(text);
    puts(safe);
}

void fl_say_which_run(const fl_invocation *invocation, const GPtrArray *runs) {
    if (fl_option_given(invocation->options, "run")) {
        return;
    }
    const fl_run *first = runs->pdata[0];
    if (runs->len > 1) {
        fl_console_say(invocation->console,
                       "Reading the %u runs of the latest suite, %s; --run picks one run",
                       runs->len, first->suite);
    } else {
        fl_console_say(invocation->console, "Reading run %s, the latest; --run picks another",
                       first->id);
    }
}

static bool holds_results(const char *path) {
    fl_error unused;
    g_autoptr(fl_results) results =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fl_results_open(path, &unused) : NULL;
    return results != NULL;
}

bool fl_write_document(const char *path, fl_document_writer *write, const void *what,
                       fl_error *error) {
    if (holds_results(path)) {
        return fl_fail(error, FL_BAD_INPUT, "%s is a results file, which this would destroy", path);
    }
    struct stat old;
    const bool in_place = lstat(path, &old) == 0 && !S_ISREG(old.st_mode);
    g_autofree char *draft =
        in_place ? g_strdup(path) : g_strdup_printf("%s.%d.tmp", path, getpid());
    FILE *stream = fopen(draft, in_place ? "we" : "wxe");
    if (!stream) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s", path, strerror(errno));
    }
    bool written = write(stream, what, error);
    const bool whole = !ferror(stream);
    const bool closed = fclose(stream) == 0;
    if (written && (!whole || !closed || (!in_place && rename(draft, path) != 0))) {
        written = fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s", path, strerror(errno));
    }
    if (!written && !in_place) {
        unlink(draft);
    }
    return written;
}
