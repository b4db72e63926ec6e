#include "base/number.h"
#include "cli/output.h"
#include "reports/compare/document.h"
#include "reports/report.h"

#include <math.h>
#include <string.h>

#define MEASURES                                                                                   \
    "time, overhead, coverage, sdc, protected-sdc, interruption, false-alarms, predictor-error "   \
    "and predictor-time"

static bool find_measure(const char *name, fl_measure *measure, fl_error *error) {
    for (*measure = 0; *measure < FL_GRADED_MEASURES; (*measure)++) {
        if (strcmp(name, fl_measure_rules[*measure].name) == 0) {
            return true;
        }
    }
    return fl_fail(error, FL_BAD_INPUT, "'%s' is no measure; they are " MEASURES, name);
}

/* A bare 5 is refused: it may be meant as 5%, and would let anything pass. */
static bool parse_share(const char *text, double *share, fl_error *error) {
    const bool percent = g_str_has_suffix(text, "%");
    g_autofree char *number = g_strndup(text, strlen(text) - percent);
    if (!fl_parse_real(number, share) || !(*share >= 0 && *share < (percent ? 1e6 : 1))) {
        return fl_fail(error, FL_BAD_INPUT,
                       "expected a share below 1 or a percentage, as in 0.05 or 5%%");
    }
    *share /= percent ? 100 : 1;
    return true;
}

static bool parse_threshold(const char *text, fl_comparison_request *request, fl_error *error) {
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    fl_measure measure = 0;
    if (g_strv_length(parts) != 2) {
        return fl_fail(error, FL_BAD_INPUT, "expected MEASURE=SHARE, as in time=3%%");
    }
    return find_measure(parts[0], &measure, error) &&
           parse_share(parts[1], &request->thresholds[measure], error);
}

static bool parse_skipped(const char *text, fl_comparison_request *request, fl_error *error) {
    fl_measure measure = 0;
    if (!find_measure(text, &measure, error)) {
        return false;
    }
    request->skipped[measure] = true;
    return true;
}

typedef bool item_parser(const char *text, fl_comparison_request *request, fl_error *error);

/* The option may be repeated, and each value may hold several items. */
static bool parse_items(const fl_experiment *given, const char *name, item_parser *parse,
                        fl_comparison_request *request, fl_error *error) {
    const json_t *values = fl_option_list(given, name);
    for (size_t i = 0; i < json_array_size(values); i++) {
        g_auto(GStrv) items = g_strsplit(json_string_value(json_array_get(values, i)), ",", -1);
        for (char **item = items; *item; item++) {
            if (!parse(g_strstrip(*item), request, error)) {
                return fl_fail(error, error->status, "--%s %s: %s", name, *item, error->message);
            }
        }
    }
    return true;
}

static bool check_share(const char *text, fl_error *error) {
    double unused = 0;
    return parse_share(text, &unused, error);
}

static const fl_option options[] = {
    {.name = "threshold",
     .kind = FL_OPTION_LIST,
     .argument = "MEASURE=SHARE",
     .commands = FL_COMMAND_COMPARE,
     .help = "The largest change that is no regression, as in time=3%. The measures are " MEASURES},
    {.name = "skip",
     .kind = FL_OPTION_LIST,
     .argument = "MEASURE",
     .commands = FL_COMMAND_COMPARE,
     .help = "Leave a measure out of the verdict"},
    {.name = "drift",
     .kind = FL_OPTION_TEXT,
     .argument = "SHARE",
     .check = check_share,
     .commands = FL_COMMAND_COMPARE,
     .help = "Judge times that were not taken side by side, allowing the machine this much drift"},
    {.name = "confidence",
     .kind = FL_OPTION_REAL,
     .argument = "LEVEL",
     .fallback = "0.99",
     .lowest = 0.5,
     .highest = 1,
     .commands = FL_COMMAND_COMPARE,
     .help = "The confidence of every interval, and of the verdict"},
    {.name = "base-run",
     .kind = FL_OPTION_TEXT,
     .argument = "ID",
     .commands = FL_COMMAND_COMPARE,
     .help = "The one run of BASE to read (default: its latest suite or runs)"},
    {.name = "run",
     .kind = FL_OPTION_TEXT,
     .argument = "ID",
     .commands = FL_COMMAND_COMPARE,
     .help = "The same for NEW"},
    {.name = "format",
     .kind = FL_OPTION_CHOICE,
     .argument = FL_COMPARISON_FORMATS,
     .commands = FL_COMMAND_COMPARE,
     .help = "The form of the comparison (default: by the ending of -o, or else text)"},
    {.name = "output",
     .letter = 'o',
     .kind = FL_OPTION_TEXT,
     .argument = "FILE",
     .commands = FL_COMMAND_COMPARE,
     .help = "Where it goes (default: standard output)"},
    {0},
};

static bool make_request(const fl_invocation *invocation, fl_comparison_request *request,
                         fl_error *error) {
    const fl_experiment *given = invocation->options;
    *request = (fl_comparison_request){
        .paths = {invocation->operands->pdata[0], invocation->operands->pdata[1]},
        .ids = {fl_option_text(given, "base-run"), fl_option_text(given, "run")},
        .confidence = fl_option_real(given, "confidence"),
        .drift = NAN,
    };
    for (fl_measure measure = 0; measure < FL_GRADED_MEASURES; measure++) {
        request->thresholds[measure] = fl_measure_rules[measure].threshold;
    }
    return (!fl_option_given(given, "drift") ||
            parse_share(fl_option_text(given, "drift"), &request->drift, error)) &&
           parse_items(given, "threshold", parse_threshold, request, error) &&
           parse_items(given, "skip", parse_skipped, request, error);
}

typedef struct {
    const fl_comparison *comparison;
    const char *format;
} order;

static bool write_document(FILE *stream, const void *what, fl_error *error) {
    const order *wanted = what;
    return fl_write_comparison(wanted->comparison, wanted->format, stream, error);
}

static bool show(const fl_invocation *invocation, const fl_comparison *comparison,
                 fl_error *error) {
    const char *output = fl_option_text(invocation->options, "output");
    const char *format = fl_option_text(invocation->options, "format") ?: fl_format_of_path(output ?: "") ?: "text";
    const bool json = fl_option_flag(invocation->options, "json");
    if (output && !fl_write_document(output, write_document, &(order){comparison, format}, error)) {
        return false;
    }
    if (output || json || strcmp(format, "text") != 0) {
        g_autofree char *headline = fl_comparison_headline(comparison);
        fl_console_say(invocation->console, "%s", headline);
    }
    return (output && !json) ||
           fl_write_comparison(comparison, json ? "json" : format, stdout, error);
}

static fl_status compare(const fl_invocation *invocation) {
    fl_error error;
    fl_comparison_request request;
    g_autoptr(fl_comparison) comparison =
        make_request(invocation, &request, &error) ? fl_compare(&request, &error) : NULL;
    return comparison && show(invocation, comparison, &error)
               ? comparison->status
               : fl_console_fail(invocation->console, &error);
}

const fl_cli_command fl_compare_command = {
    .name = "compare",
    .command = FL_COMMAND_COMPARE,
    .operands = "BASE NEW",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Judge whether new results are worse than a baseline",
    .options = options,
    .run = compare,
};
