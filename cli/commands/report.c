#include "reports/report.h"
#include "cli/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Through a temporary name, so that a report that fails leaves the old one as it was. */
static bool write_file(fl_results *results, const GPtrArray *runs, const fl_report_request *request,
                       const char *path, fl_error *error) {
    struct stat old;
    const bool in_place = lstat(path, &old) == 0 && !S_ISREG(old.st_mode);
    g_autofree char *draft =
        in_place ? g_strdup(path) : g_strdup_printf("%s.%d.tmp", path, getpid());
    FILE *stream = fopen(draft, in_place ? "we" : "wxe");
    if (!stream) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s", path, strerror(errno));
    }
    bool written = fl_report_write(results, runs, request, stream, error);
    const bool closed = fclose(stream) == 0;
    if (written && (!closed || (!in_place && rename(draft, path) != 0))) {
        written = fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s", path, strerror(errno));
    }
    if (!written && !in_place) {
        unlink(draft);
    }
    return written;
}

static bool holds_results(const char *path) {
    fl_error unused;
    g_autoptr(fl_results) results =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fl_results_open(path, &unused) : NULL;
    return results != NULL;
}

static bool write_report(const fl_invocation *invocation, fl_error *error) {
    const fl_experiment *options = invocation->options;
    const char *output = fl_option_text(options, "output");
    if (output && holds_results(output)) {
        return fl_fail(error, FL_BAD_INPUT, "%s is a results file, which a report would destroy",
                       output);
    }
    g_autoptr(fl_results) results = fl_results_open(invocation->operands->pdata[0], error);
    g_autoptr(GPtrArray) runs =
        results ? fl_results_select(results, fl_option_text(options, "run"), error) : NULL;
    if (!runs) {
        return false;
    }
    fl_say_which_run(invocation, runs);
    const fl_report_request request = {
        .table = fl_option_text(options, "table"),
        .format = fl_option_flag(options, "json") ? "json" : fl_option_text(options, "format"),
        .confidence =
            fl_option_given(options, "confidence") ? fl_option_real(options, "confidence") : 0,
    };
    return output ? write_file(results, runs, &request, output, error)
                  : fl_report_write(results, runs, &request, stdout, error);
}

static fl_status report(const fl_invocation *invocation) {
    fl_error error;
    return write_report(invocation, &error) ? FL_OK : fl_console_fail(invocation->console, &error);
}

const fl_cli_command fl_report_command = {
    .name = "report",
    .command = FL_COMMAND_REPORT,
    .operands = "RESULTS",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Print tables from a results file",
    .run = report,
};
