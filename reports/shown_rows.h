/* The rows of a table that formats for people show. */
#pragma once

#include "reports/table.h"

/* What a first reading of a table finds. */
typedef struct {
    size_t rows;
    size_t shown;
    bool *numeric;  /* by column: it shows no text, and so is aligned to the right */
    size_t *widths; /* by column: the terminal cells of its widest entry or of its heading */
} fl_table_shape;

/* Clear the shape either way. */
bool fl_measure_table(const fl_table *table, fl_table_shape *shape, fl_error *error);
void fl_table_shape_clear(fl_table_shape *shape);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_table_shape, fl_table_shape_clear)

/* As fl_table_rows, for the shown rows alone. */
bool fl_table_shown_rows(const fl_table *table, fl_entry_visitor visit, void *context,
                         fl_error *error);

/* A new sentence that says how many rows are left out; NULL if none is. */
char *fl_omission_note(const fl_table_shape *shape);

const char *fl_table_heading(const fl_table *table, size_t column);

/* The new, printable text of a row's entry. */
char *fl_shown_entry(const fl_table *table, const fl_entry *row, size_t column);

/* The terminal cells that printable text takes. */
size_t fl_text_width(const char *text);
