/* One self-contained HTML page, which loads nothing. Tags, classes and ids are the caller's own
 * constants; every other string may hold anything. page.css has the classes. Further markup can be
 * written straight to the stream, with reports/markup.h for the text in it. */
#pragma once

#include "reports/plot/plot.h"
#include "reports/table.h"

#include <stdio.h>

/* Opens the page, up to and including <main>. It writes no heading. */
void fl_html_begin(FILE *stream, const char *title);

/* Closes the page. Fails with FL_CANNOT_RUN if any write to the stream has failed. */
bool fl_html_end(FILE *stream, fl_error *error);

/* <TAG class="CLASSES">text</TAG>. `classes` may be NULL. */
void fl_html_element(FILE *stream, const char *tag, const char *classes, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* One term and its description, for inside a <dl>; nothing if `description` is NULL. */
void fl_html_term(FILE *stream, const char *term, const char *description);

/* The table's title, caption and notes, and its rows, which a click on a heading sorts. */
bool fl_html_table(FILE *stream, const fl_table *table, fl_error *error);

/* The rows alone. */
bool fl_html_rows(FILE *stream, const fl_table *table, fl_error *error);

/* The figure's title, panels and caption. Figures inside a <div class="figures"> stand abreast. */
void fl_html_figure(FILE *stream, const fl_figure *figure);
