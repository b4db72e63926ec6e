#include "reports/report.h"
#include "cli/output.h"
#include "reports/qualification/report.h"

#include <malloc.h>
#include <string.h>

static const fl_option report_options[] = {
    {.name = "table",
     .kind = FL_OPTION_TEXT,
     .argument = "NAME",
     .commands = FL_COMMAND_REPORT,
     .help = "One table, such as sites or trials, in place of the usual ones"},
    {.name = "figure",
     .kind = FL_OPTION_TEXT,
     .argument = "NAME",
     .commands = FL_COMMAND_REPORT,
     .help = "One figure as SVG, such as bits, heat-map or trends; a wrong name lists those that "
             "the run has"},
    {.name = "format",
     .kind = FL_OPTION_TEXT,
     .argument = FL_REPORT_FORMATS,
     .commands = FL_COMMAND_REPORT,
     .help = "The form of the report (default: by the ending of -o, or else text)"},
    {.name = "confidence",
     .kind = FL_OPTION_REAL,
     .argument = "LEVEL",
     .lowest = 0.5,
     .highest = 1,
     .commands = FL_COMMAND_REPORT,
     .help = "The confidence of the intervals (default: each run's own)"},
    {0},
};

typedef struct {
    fl_results *results;
    const GPtrArray *runs;
    const char *figure;
    fl_report_request request;
} order;

static bool are_qualifications(const GPtrArray *runs) {
    for (guint i = 0; i < runs->len; i++) {
        if (((const fl_run *)runs->pdata[i])->command != FL_COMMAND_QUALIFY) {
            return false;
        }
    }
    return runs->len > 0;
}

static bool write_order(FILE *stream, const void *what, fl_error *error) {
    const order *wanted = what;
    if (wanted->figure) {
        return fl_report_write_figure(wanted->results, wanted->runs, wanted->figure,
                                      &wanted->request, stream, error);
    }
    if (are_qualifications(wanted->runs) && g_strcmp0(wanted->request.table, "runs") != 0) {
        return fl_qualification_report(wanted->runs, wanted->request.table, wanted->request.format,
                                       stream, error);
    }
    return fl_report_write(wanted->results, wanted->runs, &wanted->request, stream, error);
}

static bool add_run(GPtrArray *runs, fl_results *results, const char *id, fl_error *error) {
    for (guint i = 0; i < runs->len; i++) {
        if (strcmp(((const fl_run *)runs->pdata[i])->id, id) == 0) {
            return fl_fail(error, FL_BAD_INPUT, "--run names run %s twice", id);
        }
    }
    fl_run *run = fl_results_load(results, id, error);
    if (run) {
        g_ptr_array_add(runs, run);
    }
    return run != NULL;
}

/* `choice` is NULL, "all", or ids with commas between them. */
static GPtrArray *select_runs(fl_results *results, const char *choice, fl_error *error) {
    if (!choice || !*choice) {
        return fl_results_select(results, choice, error);
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)fl_run_free);
    g_auto(GStrv) ids = g_strsplit(choice, ",", -1);
    const bool takes_all = strcmp(choice, "all") == 0;
    for (size_t i = 0; i < (takes_all ? fl_results_count(results) : g_strv_length(ids)); i++) {
        const char *id = takes_all ? fl_results_outline(results, i)->id : g_strstrip(ids[i]);
        if (!add_run(runs, results, id, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&runs);
}

static bool choose_format(const fl_experiment *options, const char **format, fl_error *error) {
    const char *output = fl_option_text(options, "output");
    *format = fl_option_flag(options, "json") ? "json" : fl_option_text(options, "format");
    if (*format || !output) {
        return true;
    }
    *format = fl_format_of_path(output);
    return !g_regex_match_simple("[.](pdf|eps|png|jpe?g|xlsx|docx)$", output,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           fl_fail(error, FL_BAD_INPUT,
                   "%s would not be what its ending says; write .svg, .html, .tex or .csv, and "
                   "convert that",
                   output);
}

static bool write_report(const fl_invocation *invocation, fl_error *error) {
    const fl_experiment *options = invocation->options;
    const char *output = fl_option_text(options, "output");
    fl_report_request request = {
        .table = fl_option_text(options, "table"),
        .confidence = fl_option_real(options, "confidence"),
    };
    if (!choose_format(options, &request.format, error)) {
        return false;
    }
    g_autoptr(fl_results) results = fl_results_open(invocation->operands->pdata[0], error);
    g_autoptr(GPtrArray) runs =
        results ? select_runs(results, fl_option_text(options, "run"), error) : NULL;
    if (runs && are_qualifications(runs) && !fl_option_given(options, "run")) {
        g_ptr_array_unref(runs);
        runs = fl_load_qualifications(results, error); /* a fleet, if there are several */
    } else if (runs) {
        fl_say_which_run(invocation, runs);
    }
    if (!runs) {
        return false;
    }
    const order wanted = {results, runs, fl_option_text(options, "figure"), request};
    return output ? fl_write_document(output, write_order, &wanted, error)
                  : write_order(stdout, &wanted, error);
}

static fl_status report(const fl_invocation *invocation) {
    /* HDF5 allocates and frees megabytes for each chunk of trials. Keeping that memory saves the
     * kernel from clearing it anew each time. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    fl_error error;
    return write_report(invocation, &error) ? FL_OK : fl_console_fail(invocation->console, &error);
}

const fl_cli_command fl_report_command = {
    .name = "report",
    .command = FL_COMMAND_REPORT,
    .operands = "RESULTS",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Make tables, figures or an HTML report from a results file",
    .options = report_options,
    .run = report,
};
