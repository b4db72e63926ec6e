/* Figures as SVG with no style sheet, script or outside font. A panel is 3.4 inches wide, which is
 * one column of a two-column paper. */
#pragma once

#include "base/error.h"
#include "reports/plot/plot.h"

#include <stdio.h>

/* A file. Several panels stand two abreast, and the caption is the file's description. */
bool fl_render_svg(const fl_figure *figure, FILE *stream, fl_error *error);

/* One panel as an element of an HTML page. */
void fl_write_inline_svg(const fl_plot *plot, const char *description, FILE *stream);
