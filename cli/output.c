#include "cli/output.h"

#include "reports/report.h"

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
