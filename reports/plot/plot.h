/* The one model of a figure: panels, each with two axes and some series. Builders fill it, and
 * plot/svg.h draws it. Every string is copied, and may hold anything. */
#pragma once

#include "base/statistics.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *label;
    const char *unit; /* as a table's column has it */
    bool logarithmic;
    bool from_zero;
    bool crops;            /* an interval far wider than the others runs off its end */
    bool whole;            /* its values are whole numbers */
    GPtrArray *categories; /* set by fl_axis_category; they lie at 0, 1, ... */
} fl_axis;

typedef enum {
    /* With their intervals. A rate of none or all is drawn as an arrowhead at its bound. */
    FL_MARK_POINTS,
    FL_MARK_JOINED, /* the same, joined by a line */
    FL_MARK_CURVE,  /* a line, in a band of its intervals */
    FL_MARK_BARS,   /* from the other axis; as wide as x's interval, if x has one */
    FL_MARK_CLOUD,  /* small marks, for many points */
    FL_MARK_GUIDE,  /* a dashed black line to compare with */
    FL_MARK_CELLS,  /* a heat map of the points' `shade` */
} fl_mark;

typedef struct {
    fl_estimate x;
    fl_estimate y;
    fl_estimate shade; /* a rate */
    const char *label; /* shown with the values when the pointer is over it; may be NULL */
    bool is_doubtful;  /* it is drawn pale, or as a small cell */
} fl_point;

typedef struct {
    const char *name; /* NULL to leave it out of the legend */
    fl_mark mark;
    unsigned style; /* the colour, shape and dashes; at first, the series' index */
    GArray *points;
    GStringChunk *texts; /* the plot's */
} fl_series;

typedef struct {
    const char *title; /* may be NULL */
    fl_axis x;
    fl_axis y; /* categories here run downwards, and the panel grows to hold them */
    GPtrArray *series;
    GStringChunk *texts;
} fl_plot;

typedef struct {
    char *name;
    char *title;
    GString *caption;
    GPtrArray *plots;
} fl_figure;

fl_figure *fl_figure_new(const char *name, const char *title);
void fl_figure_free(fl_figure *figure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_figure, fl_figure_free)

/* Adds a sentence to the caption, unless it is there already. */
void fl_figure_say(fl_figure *figure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The figure owns its plots, and a plot its series. */
fl_plot *fl_figure_add_plot(fl_figure *figure, const char *title, fl_axis x, fl_axis y);
fl_series *fl_plot_add_series(fl_plot *plot, const char *name, fl_mark mark);

/* A point with a value that is not finite is left out. */
void fl_series_add(fl_series *series, fl_point point);

/* Adds a category to one of the plot's axes, and gives its place. */
fl_estimate fl_axis_category(fl_plot *plot, fl_axis *axis, const char *name);

/* A value with no interval. */
fl_estimate fl_exactly(double value);

/* Whether a rate of none or of all is known only by its other bound. */
bool fl_is_bound(fl_estimate estimate, const fl_axis *axis);
