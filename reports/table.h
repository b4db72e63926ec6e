/* The one model of a table. Builders fill it from stored results, and each format renders it. */
#pragma once

#include "base/error.h"
#include "base/statistics.h"

#include <glib.h>

/* A zeroed entry is empty. */
typedef struct {
    enum {
        FL_ENTRY_EMPTY,
        FL_ENTRY_TEXT,
        FL_ENTRY_FLAG,
        FL_ENTRY_INTEGER,
        FL_ENTRY_BITS,
        FL_ENTRY_REAL,
        FL_ENTRY_ESTIMATE
    } kind;
    union {
        const char *text;
        bool flag;
        int64_t integer;
        uint64_t bits;
        double real;
        fl_estimate estimate;
    };
} fl_entry;

fl_entry fl_text_entry(const char *text); /* empty for NULL */
fl_entry fl_flag_entry(bool flag);
fl_entry fl_integer_entry(int64_t integer);
fl_entry fl_count_entry(uint64_t count);
fl_entry fl_bits_entry(uint64_t bits);
fl_entry fl_real_entry(double real);
fl_entry fl_estimate_entry(fl_estimate estimate);

/* Strings are borrowed, and must outlive the table. */
typedef struct {
    const char *name;    /* for programs */
    const char *heading; /* for people; NULL for the name */
    const char *unit; /* for people: "%" for fractions, or a unit that takes SI prefixes; or NULL */
    bool estimates;   /* its entries may be estimates */
} fl_table_column;

/* Takes one entry for each column, valid during the call. Returning false ends the reading. */
typedef bool (*fl_entry_visitor)(void *context, const fl_entry *row, fl_error *error);

typedef struct fl_table {
    char *name;
    char *title;
    size_t subject_start; /* where the title goes on to name its run; or 0 */
    char *caption;        /* may be NULL */
    GPtrArray *notes;     /* sentences, owned */
    const char *run;      /* the id of the run that it is about; may be NULL; borrowed */
    double confidence;    /* of its intervals; 0 if it does not say */
    GArray *columns;      /* of fl_table_column */

    /* Formats for people show only this many rows, unless it is 0. */
    size_t shown_rows;

    /* The rows are either held here, or made afresh by `stream` from `source` at each reading. */
    GArray *entries;
    GStringChunk *texts;
    bool (*stream)(const struct fl_table *table, fl_entry_visitor visit, void *context,
                   fl_error *error);
    void *source; /* freed with g_free */
} fl_table;

/* Copies the strings. */
fl_table *fl_table_new(const char *name, const char *title);
void fl_table_free(fl_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_table, fl_table_free)

/* All columns come before the first entry. */
void fl_table_add_columns(fl_table *table, const fl_table_column *columns, size_t count);
const fl_table_column *fl_table_column_at(const fl_table *table, size_t index);

/* Adds the next entry, row by row. Text is copied. */
void fl_table_add(fl_table *table, fl_entry entry);

void fl_table_note(fl_table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Visits every row in order. It may be called more than once. */
bool fl_table_rows(const fl_table *table, fl_entry_visitor visit, void *context, fl_error *error);

/* For a table that holds its rows. NULL counts as a table of none. An entry is empty if there is no
 * such column; its text is then "", and its number NaN, as they are for an entry of another kind.
 */
size_t fl_table_row_count(const fl_table *table);
fl_entry fl_table_entry(const fl_table *table, size_t row, const char *column);
const char *fl_table_text(const fl_table *table, size_t row, const char *column);
fl_estimate fl_table_estimate(const fl_table *table, size_t row, const char *column);
double fl_table_number(const fl_table *table, size_t row, const char *column);
bool fl_table_says(const fl_table *table, size_t row, const char *column, const char *text);
