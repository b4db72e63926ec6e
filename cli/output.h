/* Small pieces of output that several commands share. */
#pragma once

#include "cli/command.h"

/* A --json object, on standard output. */
void fl_print_json(const json_t *object);

/* One line on standard output, made safe for a terminal. */
void fl_print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Unless --run chose them, says which runs (fl_run *) a command is about to read. */
void fl_say_which_run(const fl_invocation *invocation, const GPtrArray *runs);
