/* Small pieces of output that several commands share. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

/* A --json object, on standard output. */
void fl_print_json(const json_t *object);

/* One line on standard output, made safe for a terminal. */
void fl_print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Unless --run chose them, says which runs (fl_run *) a command is about to read. */
void fl_say_which_run(const fl_invocation *invocation, const GPtrArray *runs);

typedef bool fl_document_writer(FILE *stream, const void *what, fl_error *error);

/* Writes through a temporary name, so that a failure leaves an older file as it was. A link is
 * followed, and permissions are kept. Refuses to write over a results file. */
bool fl_write_document(const char *path, fl_document_writer *write, const void *what,
                       fl_error *error);
