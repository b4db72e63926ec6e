/* The user's side of a command: messages and progress on standard error, and Ctrl-C. */
#pragma once

#include "harness/host.h"

#include <signal.h>

typedef struct {
    fl_host host; /* first, so that its callbacks can find the rest */
    bool terminal;
    bool bar_shown;
    sigset_t held;

    /* The step in progress. */
    char step[64];
    uint64_t first_done;
    double started;
    double next_shown;
} fl_console;

fl_console fl_console_open(const fl_workload *const *workloads);

/* Lets a held signal take its course, so that the shell sees an interrupted program. */
void fl_console_close(fl_console *console);

/* From now on, SIGINT, SIGTERM and SIGHUP only make the host's stop descriptor readable. */
void fl_console_hold_signals(fl_console *console);
bool fl_console_interrupted(const fl_console *console);

/* A message, made safe for a terminal. */
void fl_console_say(fl_console *console, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Says what went wrong, and returns the exit status. */
fl_status fl_console_fail(fl_console *console, const fl_error *error);

/* Takes the bar away, before anything is written to standard output. */
void fl_console_clear(fl_console *console);
