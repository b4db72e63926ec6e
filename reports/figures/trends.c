/* A panel for each measure of each repeated experiment. */
#include "reports/trends.h"
#include "reports/figures/figures.h"

#include <math.h>
#include <string.h>

static void add_night(fl_plot *plot, const fl_table *trends, size_t row, const char *column) {
    const char *started = fl_table_text(trends, row, "started");
    const char *label = fl_table_text(trends, row, "label");
    g_autofree char *day = g_strndup(started + strnlen(started, strlen("YYYY-")), strlen("MM-DD"));
    g_autofree char *name = g_strjoin(", ", started, *label ? label : NULL, NULL);
    fl_series_add(plot->series->pdata[0],
                  (fl_point){fl_axis_category(plot, &plot->x, day),
                             fl_table_estimate(trends, row, column), .label = name});
}

void fl_add_trends(fl_figure *figure, const fl_table *trends, const fl_table_column *measure,
                   const char *glob) {
    g_autoptr(GHashTable) plots = g_hash_table_new(g_str_hash, g_str_equal);
    const guint first = figure->plots->len;
    for (size_t row = 0; row < fl_table_row_count(trends); row++) {
        const char *experiment = fl_table_text(trends, row, "experiment");
        if (isnan(fl_table_number(trends, row, measure->name)) ||
            (glob && !g_pattern_match_simple(glob, experiment))) {
            continue;
        }
        fl_plot *plot = g_hash_table_lookup(plots, experiment);
        if (!plot) {
            plot = fl_figure_add_plot(
                figure, experiment, (fl_axis){.label = "date (UTC)"},
                (fl_axis){.label = measure->heading, .unit = measure->unit, .crops = true});
            fl_plot_add_series(plot, NULL, FL_MARK_JOINED);
            g_hash_table_insert(plots, (char *)experiment, plot);
        }
        add_night(plot, trends, row, measure->name);
    }
    fl_figure_say(figure, "%s", trends->caption);
    for (guint i = first; i < figure->plots->len; i++) {
        fl_explain_intervals(figure, figure->plots->pdata[i]);
    }
}

void fl_trends_figure(fl_figure *figure, fl_collection *collection, const char *choice) {
    g_autoptr(fl_table) trends = fl_trends_table(collection);
    for (const fl_table_column *measure = fl_trend_measures; measure->name; measure++) {
        const bool is_chosen = g_strcmp0(choice, measure->name) == 0;
        fl_add_trends(figure, trends, measure, is_chosen ? NULL : choice);
    }
}
