#include "reports/plot/marks.h"

#include "reports/entry_text.h"
#include "reports/markup.h"

#include <math.h>

/* Okabe and Ito's colours. Shapes are paths around the origin, with a radius of about 1. */
static const struct {
    const char *colour;
    const char *fill; /* of bars, in steps of lightness */
    const char *dashes;
    const char *shape;
} styles[] = {
    {"#0072b2", "#2f8ac0", "none", "M-1 0A1 1 0 1 0 1 0A1 1 0 1 0-1 0Z"},
    {"#d55e00", "#f2b277", "5 2.5", "M-.9-.9H.9V.9H-.9Z"},
    {"#009e73", "#d2eee5", "1.5 2", "M0-1.25L1.25 0L0 1.25L-1.25 0Z"},
    {"#cc79a7", "#cc79a7", "7 2 1.5 2", "M-1.2-.4H-.4V-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2Z"},
    {"#222222", "#222222", "3 3", "M-1-1H1L-1 1H1Z"},
};

#define STYLE(series) (styles[(series)->style % G_N_ELEMENTS(styles)])

static const fl_point *point_at(const fl_series *series, size_t index) {
    return &g_array_index(series->points, fl_point, index);
}

static void append_value(GString *text, fl_estimate value, const fl_axis *axis) {
    if (!axis->categories && !axis->whole) {
        g_string_append(text, text->len ? "; " : "");
        fl_append_readable(
            text, value.low == value.high ? fl_real_entry(value.value) : fl_estimate_entry(value),
            axis->unit);
    }
}

/* Ends the point's group with the words that a browser shows under the pointer. */
static void end_point(const fl_panel *panel, const fl_series *series, const fl_point *point) {
    if (point->label) {
        g_autoptr(GString) text = g_string_new(point->label);
        append_value(text, point->x, &panel->plot->x);
        append_value(text, point->y, &panel->plot->y);
        if (series->mark == FL_MARK_CELLS) {
            append_value(text, point->shade, &(fl_axis){.unit = "%"});
        }
        fputs("<title>", panel->stream);
        fl_write_markup_text(panel->stream, text->str);
        fputs("</title>", panel->stream);
    }
    fputs("</g>\n", panel->stream);
}

static void draw_shape(FILE *stream, const fl_series *series, double x, double y, double radius) {
    fprintf(stream,
            "<path stroke=\"none\" transform=\"translate(%.1f %.1f)scale(%.1f)\" d=\"%s\"/>", x, y,
            radius, STYLE(series).shape);
}

/* The axis along which the points lie side by side. */
static const fl_scale *base_of(const fl_panel *panel) {
    return panel->plot->y.categories ? &panel->y : &panel->x;
}

/* The room that one series has at one place on the base, and how far from that place it lies. */
typedef struct {
    double width;
    double offset;
} lane;

static lane lane_of(const fl_panel *panel, const fl_series *series) {
    const fl_scale *base = base_of(panel);
    double count = 0;
    double index = 0;
    for (guint i = 0; i < panel->plot->series->len; i++) {
        const fl_series *other = panel->plot->series->pdata[i];
        index = other == series ? count : index;
        count += other->mark == series->mark && other->points->len > 0;
    }
    if ((!base->axis->categories && !base->axis->whole) || count == 0) {
        return (lane){8, 0};
    }
    const double room = 0.8 * fabs(base->end - base->start) / (base->high - base->low);
    const double width = fmin(room / count, series->mark == FL_MARK_BARS ? 24 : 8);
    return (lane){width, (index - (count - 1) / 2) * width};
}

/* A point as it is drawn: `along` the base, and `across` it. */
typedef struct {
    bool sideways; /* the base is the y axis */
    double along;
    fl_estimate across;
    bool is_bound;
    bool shows_low; /* that end of the interval is within the axis */
    bool shows_high;
} placed;

static placed place(const fl_panel *panel, const fl_point *point, lane room) {
    const bool sideways = base_of(panel) == &panel->y;
    const fl_scale *scale = sideways ? &panel->x : &panel->y;
    const fl_estimate value = sideways ? point->x : point->y;
    return (placed){
        sideways,
        fl_scale_place(base_of(panel), sideways ? point->y.value : point->x.value) + room.offset,
        {fl_scale_place(scale, value.value), fl_scale_place(scale, value.low),
         fl_scale_place(scale, isnan(value.high) ? INFINITY : value.high)},
        fl_is_bound(value, scale->axis),
        value.low >= scale->low,
        value.high <= scale->high,
    };
}

static void step_to(FILE *stream, char command, const placed *at, double along, double across) {
    fprintf(stream, "%c%.1f %.1f", command, at->sideways ? across : at->along + along,
            at->sideways ? at->along + along : across);
}

static void draw_interval(FILE *stream, const placed *at, double cap) {
    if (at->across.low != at->across.high) {
        fputs("<path fill=\"none\" d=\"", stream);
        step_to(stream, 'M', at, 0, at->across.low);
        step_to(stream, 'L', at, 0, at->across.high);
        if (at->shows_low) {
            step_to(stream, 'M', at, -cap, at->across.low);
            step_to(stream, 'L', at, cap, at->across.low);
        }
        if (at->shows_high) {
            step_to(stream, 'M', at, -cap, at->across.high);
            step_to(stream, 'L', at, cap, at->across.high);
        }
        fputs("\"/>", stream);
    }
}

static double bound_of(const placed *at) {
    return at->across.value == at->across.low ? at->across.high : at->across.low;
}

/* The arrowhead's base is at the bound, and a faint line runs on over the values that remain. */
static void draw_bound(FILE *stream, const placed *at, double radius) {
    const double bound = bound_of(at);
    fputs("<path stroke-opacity=\".35\" d=\"", stream);
    step_to(stream, 'M', at, 0, bound);
    step_to(stream, 'L', at, 0, at->across.value);
    fputs("\"/><path class=\"bound\" fill=\"#fff\" d=\"", stream);
    step_to(stream, 'M', at, -radius, bound);
    step_to(stream, 'L', at, radius, bound);
    step_to(stream, 'L', at, 0, bound + copysign(1.8 * radius, at->across.value - bound));
    fputs("Z\"/>", stream);
}

static void draw_point(const fl_panel *panel, const fl_series *series, const fl_point *point,
                       lane room) {
    const placed at = place(panel, point, room);
    const bool is_cloud = series->mark == FL_MARK_CLOUD;
    const double radius = is_cloud ? 1.7 : fmin(fmax(room.width / 2, 1.6), 2.8);
    fputs(point->is_doubtful ? "<g opacity=\".45\">" : "<g>", panel->stream);
    if (at.is_bound) {
        draw_bound(panel->stream, &at, radius * 1.1);
    } else {
        draw_interval(panel->stream, &at, is_cloud ? 0 : radius * 0.7);
        draw_shape(panel->stream, series, at.sideways ? at.across.value : at.along,
                   at.sideways ? at.along : at.across.value, radius);
    }
    end_point(panel, series, point);
}

static void draw_bar(const fl_panel *panel, const fl_series *series, const fl_point *point,
                     lane room) {
    FILE *stream = panel->stream;
    const placed at = place(panel, point, room);
    const double ground = fl_scale_place(at.sideways ? &panel->x : &panel->y, 0);
    const bool is_bin = !at.sideways && point->x.low < point->x.high;
    const double from =
        is_bin ? fl_scale_place(&panel->x, point->x.low) - at.along : -room.width / 2;
    const double to = is_bin ? fl_scale_place(&panel->x, point->x.high) - at.along : room.width / 2;
    fprintf(stream, "<g><path fill=\"%s\" stroke-width=\".6\" d=\"",
            is_bin ? "#b3d5e8" : STYLE(series).fill);
    step_to(stream, 'M', &at, from, ground);
    step_to(stream, 'L', &at, from, at.across.value);
    step_to(stream, 'L', &at, to, at.across.value);
    step_to(stream, 'L', &at, to, ground);
    fputs("Z\"/><g stroke=\"#000\">", stream);
    draw_interval(stream, &at, fmin(room.width / 4, 2));
    fputs("</g>", stream);
    end_point(panel, series, point);
}

static void begin_line(FILE *stream, const fl_series *series) {
    const bool is_guide = series->mark == FL_MARK_GUIDE;
    fprintf(stream,
            "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" stroke-dasharray=\"%s\" d=\"",
            is_guide ? "#000" : STYLE(series).colour, series->mark == FL_MARK_CURVE ? "1.6" : "1",
            is_guide ? "4 2" : STYLE(series).dashes);
}

static void draw_line(const fl_panel *panel, const fl_series *series, lane room) {
    begin_line(panel->stream, series);
    for (size_t i = 0; i < series->points->len; i++) {
        const placed at = place(panel, point_at(series, i), room);
        step_to(panel->stream, i ? 'L' : 'M', &at, 0,
                at.is_bound && series->mark == FL_MARK_JOINED ? bound_of(&at) : at.across.value);
    }
    fputs("\"/>\n", panel->stream);
}

/* Out along the lower bounds, and back along the upper ones. */
static void draw_band(const fl_panel *panel, const fl_series *series) {
    const size_t count = series->points->len;
    fputs("<path stroke=\"none\" fill-opacity=\".1\" d=\"", panel->stream);
    for (size_t i = 0; i < 2 * count; i++) {
        const fl_point *point = point_at(series, i < count ? i : 2 * count - 1 - i);
        fprintf(panel->stream, "%c%.1f %.1f", i ? 'L' : 'M',
                fl_scale_place(&panel->x, i < count ? point->x.low : point->x.high),
                fl_scale_place(&panel->y, i < count ? point->y.low : point->y.high));
    }
    fputs("Z\"/>\n", panel->stream);
}

int fl_lowest_shade(const fl_series *cells) {
    double lowest = 0.1;
    for (size_t i = 0; i < cells->points->len; i++) {
        const double shade = point_at(cells, i)->shade.value;
        lowest = shade > 0 ? fmin(lowest, shade) : lowest;
    }
    return (int)fmax(floor(log10(lowest)), -9);
}

void fl_begin_cell(FILE *stream, double x, double y, double width, double height, double darkness) {
    /* Each is darker than the last. */
    static const double stops[][3] = {
        {253, 224, 139}, {244, 150, 70}, {196, 70, 75}, {110, 35, 105}, {25, 15, 60}};
    long colour[3] = {241, 243, 246};
    if (!isnan(darkness)) {
        const double position = fmin(fmax(darkness, 0), 0.9999) * (G_N_ELEMENTS(stops) - 1);
        const size_t below = (size_t)position;
        for (size_t i = 0; i < 3; i++) {
            const double rise = stops[below + 1][i] - stops[below][i];
            colour[i] = lround(stops[below][i] + (position - (double)below) * rise);
        }
    }
    fprintf(stream,
            "<g stroke=\"none\"><path fill=\"#%02lx%02lx%02lx\" d=\"M%.1f %.1fh%.1fv%.1fH%.1fZ\"/>",
            colour[0], colour[1], colour[2], x, y, width, height, x);
    if (isnan(darkness)) {
        fprintf(stream, "<circle fill=\"#8a93a0\" cx=\"%.1f\" cy=\"%.1f\" r=\".7\"/>",
                x + width / 2, y + height / 2);
    }
}

static void draw_cells(const fl_panel *panel, const fl_series *series) {
    const double lowest = fl_lowest_shade(series);
    for (size_t i = 0; i < series->points->len; i++) {
        const fl_point *cell = point_at(series, i);
        const double half =
            cell->is_doubtful ? 0.25 : 0.5; /* a paler shade would be another rate */
        const double x = fl_scale_place(&panel->x, cell->x.value - half);
        const double y = fl_scale_place(&panel->y, cell->y.value - half);
        fl_begin_cell(panel->stream, x, y, fl_scale_place(&panel->x, cell->x.value + half) - x,
                      fl_scale_place(&panel->y, cell->y.value + half) - y,
                      cell->shade.value > 0 ? 1 - log10(cell->shade.value) / lowest : NAN);
        end_point(panel, series, cell);
    }
}

static void begin_series(FILE *stream, const fl_series *series) {
    fprintf(stream,
            "<g fill=\"%s\" stroke=\"%s\" stroke-width=\".9\" stroke-linejoin=\"round\"%s>\n",
            STYLE(series).colour, STYLE(series).colour,
            series->mark == FL_MARK_CELLS ? " shape-rendering=\"crispEdges\"" : "");
}

void fl_draw_series(const fl_panel *panel, size_t index) {
    const fl_series *series = panel->plot->series->pdata[index];
    const fl_mark mark = series->mark;
    const lane room = lane_of(panel, series);
    if (series->points->len == 0) {
        return;
    }
    begin_series(panel->stream, series);
    if (mark == FL_MARK_CELLS) {
        draw_cells(panel, series);
    } else if (mark == FL_MARK_CURVE) {
        draw_band(panel, series);
    }
    if (mark == FL_MARK_CURVE || mark == FL_MARK_GUIDE || mark == FL_MARK_JOINED) {
        draw_line(panel, series, mark == FL_MARK_JOINED ? room : (lane){0});
    }
    for (size_t i = 0; i < series->points->len; i++) {
        if (mark == FL_MARK_BARS) {
            draw_bar(panel, series, point_at(series, i), room);
        } else if (mark == FL_MARK_POINTS || mark == FL_MARK_JOINED || mark == FL_MARK_CLOUD) {
            draw_point(panel, series, point_at(series, i), room);
        }
    }
    fputs("</g>\n", panel->stream);
}

void fl_draw_key(FILE *stream, const fl_series *series, double x, double y) {
    const fl_mark mark = series->mark;
    begin_series(stream, series);
    if (mark == FL_MARK_CURVE || mark == FL_MARK_GUIDE || mark == FL_MARK_JOINED) {
        begin_line(stream, series);
        fprintf(stream, "M%.1f %.1fh%d\"/>", x, y, FL_KEY_WIDTH);
    }
    if (mark == FL_MARK_BARS) {
        fprintf(stream, "<path fill=\"%s\" d=\"M%.1f %.1fh10v8h-10Z\"/>", STYLE(series).fill,
                x + FL_KEY_WIDTH - 10, y - 4);
    } else if (mark != FL_MARK_CURVE && mark != FL_MARK_GUIDE) {
        draw_shape(stream, series, x + FL_KEY_WIDTH * (mark == FL_MARK_JOINED ? 0.5 : 0.8), y, 2.8);
    }
    fputs("</g>\n", stream);
}
