/* Text in SVG, set in Helvetica or a font with its widths. */
#pragma once

#include "reports/plot/scale.h"

#include <stdio.h>

/* In a panel that is 3.4 inches wide, this is 7.3 points. */
#define FL_TICK_SIZE 10.0

/* An estimate, at FL_TICK_SIZE. */
double fl_lettering_width(const char *text);
double fl_tick_width(const fl_tick *tick);

/* New printable text, with its middle left out if it is wider than `room`. */
char *fl_shorten(const char *text, double room);

/* `y` is the middle of the line. `attributes` is the caller's own markup. */
void fl_draw_text(FILE *stream, double x, double y, const char *attributes, const char *text);

/* An axis's label. One that starts as "V_orig" does gets a subscript. */
void fl_draw_label(FILE *stream, double x, double y, const char *label);

void fl_draw_tick_text(FILE *stream, double x, double y, const char *attributes,
                       const fl_tick *tick);
