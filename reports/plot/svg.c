#include "reports/plot/svg.h"

#include "reports/markup.h"
#include "reports/plot/lettering.h"
#include "reports/plot/marks.h"
#include "reports/render.h"

#include <math.h>

#define WIDTH 336.0
#define INCHES 3.4
#define FRAME_HEIGHT 150.0
#define LINE 14.0
#define EDGE 4.0
#define LONGEST_CATEGORY 150.0
#define CENTRED "text-anchor=\"middle\""

static bool has_key(const fl_series *series) {
    return series->name && series->points->len > 0 && series->mark != FL_MARK_CELLS;
}

static const fl_series *cells_of(const fl_plot *plot) {
    const fl_series *first = plot->series->len ? plot->series->pdata[0] : NULL;
    return first && first->mark == FL_MARK_CELLS ? first : NULL;
}

static void draw_shades(FILE *stream, const fl_series *cells, double y) {
    enum {
        STEPS = 30,
        STEP_WIDTH = 5,
        LEFT = 70
    };
    const int lowest = fl_lowest_shade(cells);
    fl_draw_text(stream, LEFT - 8, y, "text-anchor=\"end\"", cells->name ?: "");
    for (int i = 0; i < STEPS; i++) {
        fl_begin_cell(stream, LEFT + i * STEP_WIDTH, y - 4, STEP_WIDTH + 0.5, 8, (i + 0.5) / STEPS);
        fputs("</g>", stream);
    }
    for (int power = 0; power >= lowest; power -= (2 - lowest) / 3) {
        g_autofree char *text = g_strdup_printf("%g%%", pow(10, power + 2));
        const double part = 1 - (double)power / lowest;
        fl_draw_text(stream, LEFT + STEPS * STEP_WIDTH * part, y + 11, CENTRED, text);
    }
    fl_begin_cell(stream, 244, y - 4, 8, 8, NAN);
    fputs("</g>", stream);
    fl_draw_text(stream, 256, y, "", "none seen");
}

/* Gives the height that the title and the legend take. With no stream, it only measures. */
static double draw_heading(FILE *stream, const fl_plot *plot) {
    double y = EDGE + (plot->title ? LINE : 0);
    if (stream && plot->title) {
        g_autofree char *title = fl_shorten(plot->title, (WIDTH - 2 * EDGE) * 0.92);
        fl_draw_text(stream, EDGE, EDGE + LINE / 2 - 2, "font-weight=\"bold\"", title);
    }
    if (cells_of(plot)) {
        if (stream) {
            draw_shades(stream, cells_of(plot), y + LINE / 2);
        }
        return y + 2 * LINE;
    }
    double x = 0;
    for (guint i = 0; i < plot->series->len; i++) {
        const fl_series *series = plot->series->pdata[i];
        if (!has_key(series)) {
            continue;
        }
        g_autofree char *name = fl_shorten(series->name, WIDTH - 3 * FL_KEY_WIDTH);
        const double width = FL_KEY_WIDTH + 4 + fl_lettering_width(name);
        if (x == 0 || x + width > WIDTH - EDGE) {
            x = EDGE;
            y += LINE;
        }
        if (stream) {
            fl_draw_key(stream, series, x, y - LINE / 2);
            fl_draw_text(stream, x + FL_KEY_WIDTH + 4, y - LINE / 2, "", name);
        }
        x += width + 8;
    }
    return y;
}

static double widest_label(const fl_scale *scale) {
    const GPtrArray *categories = scale->axis->categories;
    double widest = 0;
    for (size_t i = 0; i < scale->tick_count; i++) {
        widest = fmax(widest, fl_tick_width(&scale->ticks[i]));
    }
    for (guint i = 0; categories && i < categories->len; i++) {
        widest = fmax(widest, fl_lettering_width(categories->pdata[i]));
    }
    return fmin(widest, LONGEST_CATEGORY);
}

static double frame_height(const fl_plot *plot) {
    double lanes = 0;
    for (guint i = 0; i < plot->series->len; i++) {
        const fl_series *series = plot->series->pdata[i];
        lanes += series->mark != FL_MARK_GUIDE && series->points->len > 0;
    }
    if (!plot->y.categories) {
        return FRAME_HEIGHT;
    }
    const double rows = plot->y.categories->len;
    return rows * fmax(fmax(12, 6 * lanes + 4), fmin(90 / rows, 30));
}

/* Fits the x axis with as many ticks as have room for their labels. */
static fl_scale fit_across(const fl_plot *plot, double left) {
    for (int ticks = 7;; ticks--) {
        fl_scale scale = fl_fit_scale(plot, &plot->x, ticks);
        const double label = widest_label(&scale);
        scale.start = left;
        scale.end = WIDTH - EDGE - fmin(label / 2, 14);
        if (scale.tick_count < 3 || ticks == 2 ||
            fl_scale_place(&scale, scale.ticks[1].value) -
                    fl_scale_place(&scale, scale.ticks[0].value) >
                label + 6) {
            return scale;
        }
    }
}

static fl_panel lay_out(const fl_plot *plot, FILE *stream) {
    const double top = draw_heading(NULL, plot) + 5;
    const double bottom = top + frame_height(plot);
    fl_scale y = fl_fit_scale(plot, &plot->y, 7);
    y.start = plot->y.categories ? top : bottom;
    y.end = plot->y.categories ? bottom : top;
    const double left = EDGE + (plot->y.label ? LINE + 2 : 0) + widest_label(&y) + 6;
    return (fl_panel){stream, plot, fit_across(plot, left), y};
}

static double bottom_of(const fl_panel *panel) {
    return fmax(panel->y.start, panel->y.end);
}

static double height_of(const fl_plot *plot) {
    const fl_panel panel = lay_out(plot, NULL);
    return bottom_of(&panel) + 4 + (plot->x.label ? 2 : 1) * LINE + EDGE;
}

static void draw_rule(FILE *stream, const char *colour, double x, double y, char way, double size) {
    fprintf(stream, "<path stroke=\"%s\" stroke-width=\".6\" d=\"M%.1f %.1f%c%.1f\"/>", colour, x,
            y, way, size);
}

/* Twice to nine times each power of ten, where the powers lie far enough apart. */
static void draw_minor_ticks(const fl_panel *panel, const fl_scale *scale) {
    const int first = scale->axis->logarithmic ? (int)floor(log10(scale->low)) : 0;
    const int end = scale->axis->logarithmic ? (int)ceil(log10(scale->high)) : 0;
    for (int i = 0; end - first <= 7 && i < 9 * (end - first); i++) {
        const int power = first + i / 9;
        const double value = (1 + i % 9) * pow(10, power);
        const double place = fl_scale_place(scale, value);
        if (value > scale->low && value < scale->high && scale == &panel->x) {
            draw_rule(panel->stream, "#000", place, bottom_of(panel), 'v', 1.5);
        } else if (value > scale->low && value < scale->high) {
            draw_rule(panel->stream, "#000", panel->x.start, place, 'h', -1.5);
        }
    }
}

static void draw_x_axis(const fl_panel *panel) {
    FILE *stream = panel->stream;
    const fl_scale *scale = &panel->x;
    const GPtrArray *categories = scale->axis->categories;
    const double bottom = bottom_of(panel);
    for (size_t i = 0; i < scale->tick_count; i++) {
        const double x = fl_scale_place(scale, scale->ticks[i].value);
        if (!scale->axis->whole) {
            draw_rule(stream, "#dfe3e8", x, bottom, 'v', -frame_height(panel->plot));
        }
        draw_rule(stream, "#000", x, bottom, 'v', 3);
        fl_draw_tick_text(stream, x, bottom + 11, CENTRED, &scale->ticks[i]);
    }
    const double fitting = (scale->end - scale->start) / (widest_label(scale) + 8);
    const guint stride = categories ? (guint)ceil(categories->len / fitting) : 0;
    for (guint i = 0; categories && i < categories->len; i++) {
        if ((categories->len - 1 - i) % stride == 0) {
            g_autofree char *name = fl_shorten(categories->pdata[i], LONGEST_CATEGORY);
            draw_rule(stream, "#000", fl_scale_place(scale, i), bottom, 'v', 3);
            fl_draw_text(stream, fl_scale_place(scale, i), bottom + 11, CENTRED, name);
        }
    }
    if (scale->axis->label) {
        const double half = fl_lettering_width(scale->axis->label) * 0.55;
        fl_draw_label(stream, fmin((scale->start + scale->end) / 2, WIDTH - EDGE - half),
                      bottom + 11 + LINE, scale->axis->label);
    }
}

static void draw_y_axis(const fl_panel *panel) {
    FILE *stream = panel->stream;
    const fl_scale *scale = &panel->y;
    const GPtrArray *categories = scale->axis->categories;
    const double left = panel->x.start;
    for (size_t i = 0; i < scale->tick_count; i++) {
        const double y = fl_scale_place(scale, scale->ticks[i].value);
        if (!scale->axis->whole) {
            draw_rule(stream, "#dfe3e8", left, y, 'h', panel->x.end - left);
        }
        draw_rule(stream, "#000", left, y, 'h', -3);
        fl_draw_tick_text(stream, left - 5, y, "text-anchor=\"end\"", &scale->ticks[i]);
    }
    for (guint i = 0; categories && i < categories->len; i++) {
        g_autofree char *name = fl_shorten(categories->pdata[i], LONGEST_CATEGORY);
        draw_rule(stream, "#eceff3", left, fl_scale_place(scale, i - 0.5), 'h',
                  panel->x.end - left);
        fl_draw_text(stream, left - 5, fl_scale_place(scale, i), "text-anchor=\"end\"", name);
    }
    if (scale->axis->label) {
        fprintf(stream, "<g transform=\"translate(%.1f %.1f)rotate(-90)\">", EDGE + LINE / 2 - 2,
                (scale->start + scale->end) / 2);
        fl_draw_label(stream, 0, 0, scale->axis->label);
        fputs("</g>\n", stream);
    }
}

static void draw_panel(const fl_plot *plot, double x, double y, FILE *stream) {
    const fl_panel panel = lay_out(plot, stream);
    fprintf(stream,
            "<g transform=\"translate(%.0f %.0f)\" font-size=\"%.0f\" "
            "font-family=\"Helvetica, Arial, 'Liberation Sans', sans-serif\">\n",
            x, y, FL_TICK_SIZE);
    draw_heading(stream, plot);
    draw_y_axis(&panel);
    draw_x_axis(&panel);
    draw_minor_ticks(&panel, &panel.x);
    draw_minor_ticks(&panel, &panel.y);
    for (size_t i = 0; i < plot->series->len; i++) {
        fl_draw_series(&panel, i);
    }

    fprintf(
        stream,
        "<path fill=\"none\" stroke=\"#000\" stroke-width=\".7\" d=\"M%.1f %.1fV%.1fH%.1f\"/>\n",
        panel.x.start, fmin(panel.y.start, panel.y.end), bottom_of(&panel), panel.x.end);

    fputs("</g>\n", stream);
}

static double row_height(const GPtrArray *plots, guint first, guint columns) {
    double height = 0;
    for (guint i = first; i < MIN(first + columns, plots->len); i++) {
        height = fmax(height, ceil(height_of(plots->pdata[i])));
    }
    return height;
}

bool fl_render_svg(const fl_figure *figure, FILE *stream, fl_error *error) {
    const GPtrArray *plots = figure->plots;
    const guint columns = plots->len > 1 ? 2 : 1;
    double height = 0;
    for (guint i = 0; i < plots->len; i += columns) {
        height += row_height(plots, i, columns);
    }
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
            "width=\"%.2fin\" height=\"%.3fin\" viewBox=\"0 0 %.0f %.0f\" role=\"img\">\n<title>",
            columns * INCHES, height * INCHES / WIDTH, columns * WIDTH, height);
    fl_write_markup_text(stream, figure->title);
    fputs("</title>\n<desc>", stream);
    fl_write_markup_text(stream, figure->caption->str);
    fputs("</desc>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", stream);
    double y = 0;
    for (guint i = 0; i < plots->len; i++) {
        draw_panel(plots->pdata[i], (i % columns) * WIDTH, y, stream);
        y += i % columns == columns - 1 ? row_height(plots, i + 1 - columns, columns) : 0;
    }
    fputs("</svg>\n", stream);
    return fl_check_stream(stream, error);
}

void fl_write_inline_svg(const fl_plot *plot, const char *description, FILE *stream) {
    fprintf(stream, "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\"", WIDTH, ceil(height_of(plot)));
    fl_write_attribute(stream, "aria-label", description);
    fputs(">\n", stream);
    draw_panel(plot, 0, 0, stream);
    fputs("</svg>\n", stream);
}
