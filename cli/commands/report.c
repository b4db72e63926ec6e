#include "reports/report.h"
#include "cli/output.h"

typedef struct {
    fl_results *results;
    const GPtrArray *runs;
    fl_report_request request;
} order;

static bool write_tables(FILE *stream, const void *what, fl_error *error) {
    const order *wanted = what;
    return fl_report_write(wanted->results, wanted->runs, &wanted->request, stream, error);
}

static bool write_report(const fl_invocation *invocation, fl_error *error) {
    const fl_experiment *options = invocation->options;
    const char *output = fl_option_text(options, "output");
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
    const order wanted = {results, runs, request};
    return output ? fl_write_document(output, write_tables, &wanted, error)
                  : write_tables(stdout, &wanted, error);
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
