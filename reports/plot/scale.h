/* An axis fitted to its data: the range, the ticks, and where a value falls. */
#pragma once

#include "reports/plot/plot.h"

enum {
    FL_MOST_TICKS = 16
};

/* It reads `text`, then `exponent` raised, then `suffix`. */
typedef struct {
    double value;
    char text[32];
    char exponent[16];
    char suffix[24];
} fl_tick;

typedef struct {
    const fl_axis *axis;
    double low;
    double high;
    fl_tick ticks[FL_MOST_TICKS]; /* none for categories */
    size_t tick_count;

    /* Where `low` and `high` are drawn; set by the caller. */
    double start;
    double end;
} fl_scale;

/* `axis` is one of the plot's. There are about `ticks` ticks, or fewer. */
fl_scale fl_fit_scale(const fl_plot *plot, const fl_axis *axis, int ticks);

/* A value beyond the range falls at its edge. */
double fl_scale_place(const fl_scale *scale, double value);
