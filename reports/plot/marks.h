/* What is drawn inside a panel's frame, as SVG. Series differ in shape and dashes as well as in
 * colour, so that they can be told apart in grey. */
#pragma once

#include "reports/plot/scale.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const fl_plot *plot;
    fl_scale x;
    fl_scale y;
} fl_panel;

void fl_draw_series(const fl_panel *panel, size_t index);

enum {
    FL_KEY_WIDTH = 18
};

/* The series' key in a legend, from `x` rightwards. */
void fl_draw_key(FILE *stream, const fl_series *series, double x, double y);

/* The lowest power of ten on a heat map's scale, which ends at 1. */
int fl_lowest_shade(const fl_series *cells);

/* One cell of a heat map. `darkness` runs from 0 to 1; NaN marks a cell with no event. The element
 * is left open for a title: close it with </g>. */
void fl_begin_cell(FILE *stream, double x, double y, double width, double height, double darkness);
