#include "reports/plot/plot.h"

#include <math.h>
#include <string.h>

static void free_series(void *series) {
    g_array_unref(((fl_series *)series)->points);
    g_free(series);
}

static void free_plot(void *freed) {
    fl_plot *plot = freed;
    g_clear_pointer(&plot->x.categories, g_ptr_array_unref);
    g_clear_pointer(&plot->y.categories, g_ptr_array_unref);
    g_ptr_array_unref(plot->series);
    g_string_chunk_free(plot->texts);
    g_free(plot);
}

fl_figure *fl_figure_new(const char *name, const char *title) {
    fl_figure *figure = g_new(fl_figure, 1);
    *figure = (fl_figure){g_strdup(name), g_strdup(title), g_string_new(NULL),
                          g_ptr_array_new_with_free_func(free_plot)};
    return figure;
}

void fl_figure_free(fl_figure *figure) {
    if (figure) {
        g_free(figure->name);
        g_free(figure->title);
        g_string_free(figure->caption, TRUE);
        g_ptr_array_unref(figure->plots);
        g_free(figure);
    }
}

void fl_figure_say(fl_figure *figure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!strstr(figure->caption->str, sentence)) {
        g_string_append_printf(figure->caption, "%s%s", figure->caption->len ? " " : "", sentence);
    }
}

static const char *kept(GStringChunk *texts, const char *text) {
    return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

fl_plot *fl_figure_add_plot(fl_figure *figure, const char *title, fl_axis x, fl_axis y) {
    GStringChunk *texts = g_string_chunk_new(1024);
    x.label = kept(texts, x.label);
    y.label = kept(texts, y.label);
    x.unit = kept(texts, x.unit);
    y.unit = kept(texts, y.unit);
    fl_plot *plot = g_new(fl_plot, 1);
    *plot = (fl_plot){kept(texts, title), x, y, g_ptr_array_new_with_free_func(free_series), texts};
    g_ptr_array_add(figure->plots, plot);
    return plot;
}

fl_series *fl_plot_add_series(fl_plot *plot, const char *name, fl_mark mark) {
    fl_series *series = g_new(fl_series, 1);
    *series = (fl_series){kept(plot->texts, name), mark, plot->series->len,
                          g_array_new(FALSE, FALSE, sizeof(fl_point)), plot->texts};
    g_ptr_array_add(plot->series, series);
    return series;
}

void fl_series_add(fl_series *series, fl_point point) {
    if (isfinite(point.x.value) && isfinite(point.y.value) && isfinite(point.shade.value)) {
        point.label = kept(series->texts, point.label);
        g_array_append_val(series->points, point);
    }
}

fl_estimate fl_axis_category(fl_plot *plot, fl_axis *axis, const char *name) {
    axis->categories = axis->categories ?: g_ptr_array_new();
    g_ptr_array_add(axis->categories, (char *)kept(plot->texts, name ?: ""));
    return fl_exactly(axis->categories->len - 1);
}

fl_estimate fl_exactly(double value) {
    return (fl_estimate){value, value, value};
}

bool fl_is_bound(fl_estimate estimate, const fl_axis *axis) {
    return g_strcmp0(axis->unit, "%") == 0 && estimate.low < estimate.high &&
           ((estimate.value == 0 && estimate.low == 0) ||
            (estimate.value == 1 && estimate.high == 1));
}
