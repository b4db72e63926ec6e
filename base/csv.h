/* The rows of delimited text, as RFC 4180 has them, with any separator and any line ending. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    FL_MAX_CELLS = 1024 /* of a row; the rest are dropped */
};

typedef struct {
    GPtrArray *cells; /* trimmed and unquoted, without the empty ones at the end */
    size_t line;      /* where the row starts, from 1 */

    const char *rest;
    size_t lines_read;
    char separator;
} fl_csv_reader;

/* Borrows `text`. */
fl_csv_reader fl_csv_reader_start(const char *text, char separator);
void fl_csv_reader_clear(fl_csv_reader *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_csv_reader, fl_csv_reader_clear)

/* Moves to the next row that is not empty; false if there is none. A quote that is never closed is
 * an ordinary character, so that it cannot swallow the rows below. */
bool fl_csv_reader_next(fl_csv_reader *rows);
