/* The formats. Each writes an array of tables (fl_table *) as one document, and is one file. */
#pragma once

#include "reports/table.h"

#include <stdio.h>

typedef bool fl_renderer(const GPtrArray *tables, FILE *stream, fl_error *error);

/* Aligned columns for a terminal. */
fl_renderer fl_render_text;

/* GitHub's Markdown: a heading, the caption, the notes and a pipe table. */
fl_renderer fl_render_markdown;

/* New text that Markdown shows as it is, in a paragraph, a heading or a cell. */
char *fl_markdown_text(const char *text);

/* Floats with booktabs rules. The file compiles alone, and also through \input. */
fl_renderer fl_render_latex;

/* A page of sortable tables. */
fl_renderer fl_render_html;

/* RFC 4180 quoting, with lines ending in LF. An estimate takes the columns NAME, NAME_low and
 * NAME_high. Tables of several runs get a `run` column, and share a header while their columns are
 * the same; otherwise an empty line precedes the next header. A table that is about stored runs,
 * and holds its rows, ends in the columns `confidence` and `notes`; its first row has the notes. */
fl_renderer fl_render_csv;

/* {"tables": [{name, run, title, caption, notes, columns, rows}]}, each row an object. */
fl_renderer fl_render_json;

/* The renderer of "text", "md", "latex", "csv", "json" or "html"; or NULL. */
fl_renderer *fl_find_renderer(const char *format);

/* Fails with FL_CANNOT_RUN if a write to the stream has failed. */
bool fl_check_stream(FILE *stream, fl_error *error);
