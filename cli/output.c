#include "cli/output.h"

#include "base/file.h"
#include "base/text.h"
#include "harness/store/files.h"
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

/* A file that is damaged, or of a newer format, counts too; so does a campaign that has only its
 * journal so far. */
static bool holds_results(const char *path) {
    fl_error unused;
    g_autoptr(fl_results) results = fl_results_open(path, &unused);
    return results || fl_file_starts_with(path, "\x89HDF\r\n\x1a\n");
}

/* /dev/stdout and its like stand for an open descriptor, even if that is of a regular file. */
static bool is_stream(const char *path) {
    const bool is_descriptor =
        (g_str_has_prefix(path, "/dev/") || g_str_has_prefix(path, "/proc/")) &&
        g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    return is_descriptor ||
           (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

bool fl_write_document(const char *path, fl_document_writer *write, const void *what,
                       fl_error *error) {
    if (holds_results(path)) {
        return fl_fail(error, FL_BAD_INPUT, "%s is a results file, which this would destroy", path);
    }
    const bool in_place = is_stream(path);
    g_autofree char *target = fl_follow_links(path);
    g_autofree char *draft =
        in_place ? g_strdup(path) : g_strdup_printf("%s.%d.tmp", target, getpid());
    FILE *stream = fopen(draft, in_place ? "we" : "wxe");
    if (!stream) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s", path, strerror(errno));
    }
    struct stat old;
    if (!in_place && stat(target, &old) == 0) {
        fchmod(fileno(stream), old.st_mode & 0777);
    }
    bool written = write(stream, what, error);
    const bool whole = !ferror(stream);
    const bool closed = fclose(stream) == 0;
    if (written && (!whole || !closed || (!in_place && rename(draft, target) != 0))) {
        written = fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s", path, strerror(errno));
    }
    if (!written && !in_place) {
        unlink(draft);
    }
    return written;
}
