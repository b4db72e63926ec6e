#include "cli/console.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    BAR_COLUMNS = 24,
    SECONDS_TO_FIRST_LOG_LINE = 10,
    SECONDS_BETWEEN_LOG_LINES = 60
};

void fl_console_clear(fl_console *console) {
    if (console->bar_shown) {
        fputs("\r\033[K", stderr);
        console->bar_shown = false;
    }
}

void fl_console_say(fl_console *console, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fl_console_clear(console);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = fl_printable(*line);
        fprintf(stderr, "%s\n", safe);
    }
}

fl_status fl_console_fail(fl_console *console, const fl_error *error) {
    fl_console_say(console, "faultline: %s", error->message);
    return error->status;
}

static void say(fl_host *host, const char *line) {
    fl_console_say((fl_console *)host, "%s", line);
}

static void append_pace(GString *line, double rate, uint64_t left) {
    const uint64_t seconds = (uint64_t)((double)left / rate + 0.5);
    g_string_append_printf(line, ", %.*f/s, ", rate < 10 ? 2 : 0, rate);
    if (seconds >= 3600) {
        g_string_append_printf(line, "%" PRIu64 " h %" PRIu64 " min left", seconds / 3600,
                               seconds / 60 % 60);
    } else {
        g_string_append_printf(line, "%" PRIu64 ":%02" PRIu64 " left", seconds / 60, seconds % 60);
    }
}

static void draw_bar(fl_console *console, const char *figures, double fraction) {
    char bar[BAR_COLUMNS + 1] = "";
    for (int i = 0; i < BAR_COLUMNS; i++) {
        bar[i] = i + 1 <= fraction * BAR_COLUMNS ? '#' : '-';
    }
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    /* A line that wrapped could not be redrawn. */
    const int room = MAX((window.ws_col ? window.ws_col : 80) - BAR_COLUMNS - 4, 0);
    fprintf(stderr, "\r[%s] %.*s\033[K", bar, room, figures);
    console->bar_shown = true;
}

static void progress(fl_host *host, const char *step, uint64_t done, uint64_t total) {
    fl_console *console = (fl_console *)host;
    const double now = fl_seconds();
    if (done >= total) {
        console->step[0] = '\0';
        fl_console_clear(console);
        return;
    }
    if (strncmp(step, console->step, sizeof console->step - 1) != 0 || done < console->first_done) {
        g_strlcpy(console->step, step, sizeof console->step);
        console->first_done = done;
        console->started = now;
        console->next_shown = console->terminal ? now : now + SECONDS_TO_FIRST_LOG_LINE;
    }
    if (now < console->next_shown) {
        return;
    }
    console->next_shown = now + (console->terminal ? 0.1 : SECONDS_BETWEEN_LOG_LINES);
    g_autofree char *name = fl_printable(step);
    g_autoptr(GString) figures = g_string_new(NULL);
    g_string_printf(figures, "%s: %" PRIu64 " of %" PRIu64, name, done, total);
    if (done > console->first_done) {
        append_pace(figures, (double)(done - console->first_done) / (now - console->started),
                    total - done);
    }
    if (console->terminal) {
        draw_bar(console, figures->str, (double)done / (double)total);
    } else {
        fprintf(stderr, "%s\n", figures->str);
    }
}

fl_console fl_console_open(const fl_workload *const *workloads) {
    fl_console console = {
        .host = {workloads, -1, say, progress},
        .terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
    };
    sigemptyset(&console.held);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    return console;
}

void fl_console_hold_signals(fl_console *console) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        struct sigaction action;
        /* What nohup or the shell has set to be ignored must stay so. */
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&console->held, stops[i]);
        }
    }
    signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, it would hide how a worker ended */
    console->host.stop_descriptor = signalfd(-1, &console->held, SFD_CLOEXEC);
    if (console->host.stop_descriptor >= 0) {
        sigprocmask(SIG_BLOCK, &console->held, NULL);
    }
}

bool fl_console_interrupted(const fl_console *console) {
    return poll(&(struct pollfd){console->host.stop_descriptor, POLLIN, 0}, 1, 0) > 0;
}

void fl_console_close(fl_console *console) {
    fl_console_clear(console);
    if (console->host.stop_descriptor >= 0) {
        close(console->host.stop_descriptor);
        sigprocmask(SIG_UNBLOCK, &console->held, NULL);
    }
}
