/* Compares two texts line by line, and two lines number by number. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Not terminated. It includes its line break, if it has one. */
typedef struct {
    const char *text; /* NULL past the end of the text */
    size_t length;
    size_t number; /* from 1 */
} fl_line;

/* Returning false ends the walk. */
typedef bool (*fl_difference_visitor)(void *context, fl_line golden, fl_line other);

/* Visits each pair of lines that differ, passing over those that match `ignored`, which may be
 * NULL. Returns false if the visitor did. */
bool fl_walk_differences(GBytes *golden, GBytes *other, const GRegex *ignored,
                         fl_difference_visitor visit, void *context);

typedef struct {
    double relative;
    double absolute;
} fl_tolerance;

/* Bit k stands for the line's number k; bit 63 for all from there on. */
typedef struct {
    bool words_differ; /* more than numbers and the spaces around them; the rest is then unknown */
    uint64_t changed;
    uint64_t beyond_tolerance;
} fl_line_difference;

fl_line_difference fl_compare_lines(fl_line golden, fl_line other, fl_tolerance tolerance);
