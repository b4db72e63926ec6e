/* What protection costs: Figures 8, 11 and 12 of the ALBERTA paper, and measured overheads. */
#include "reports/figures/figures.h"
#include "reports/overview.h"

#include <math.h>

static bool is_on_curve(const fl_table *curves, size_t row, const char *method,
                        const char *ranking) {
    return fl_table_says(curves, row, "method", method) &&
           fl_table_says(curves, row, "ranking", ranking) &&
           !isnan(fl_table_number(curves, row, "coverage"));
}

static bool has_curve(const fl_table *curves, const char *method) {
    for (size_t row = 0; row < fl_table_row_count(curves); row++) {
        if (is_on_curve(curves, row, method, "mismatch")) {
            return true;
        }
    }
    return false;
}

static void add_curve(fl_plot *plot, const char *name, const fl_table *curves, const char *method,
                      const char *ranking) {
    fl_series *series = fl_plot_add_series(plot, name, FL_MARK_CURVE);
    fl_series_add(series, (fl_point){0});
    for (size_t row = 0; row < fl_table_row_count(curves); row++) {
        if (is_on_curve(curves, row, method, ranking)) {
            fl_series_add(series, (fl_point){.x = fl_table_estimate(curves, row, "coverage"),
                                             .y = fl_table_estimate(curves, row, "time")});
        }
    }
}

static fl_plot *add_cost_plot(fl_figure *figure, const fl_dossier *dossier,
                              const fl_table *curves) {
    const fl_estimate last = fl_table_estimate(curves, fl_table_row_count(curves) - 1, "coverage");
    if (last.high - last.low > 0.5) {
        fl_figure_say(figure, "There are too few SDCs in %s to rely on these curves.",
                      dossier->label);
    }
    fl_figure_say(figure, "Layers are added in order of worth for their time, heads first. Half of "
                          "the trials order them, and the other half give the coverage, whose "
                          "interval is shaded. Overhead adds up brief timings of single layers.");
    return fl_add_run_plot(figure, dossier, (fl_axis){"coverage", "%", .from_zero = true},
                           (fl_axis){"overhead in time", "%", .from_zero = true});
}

void fl_duplication_figure(fl_figure *figure, fl_dossier *dossier,
                           const char *choice G_GNUC_UNUSED) {
    const fl_table *curves = fl_dossier_table(dossier, "curves");
    if (has_curve(curves, "duplicate")) {
        fl_plot *plot = add_cost_plot(figure, dossier, curves);
        add_curve(plot, "ranked by mismatches", curves, "duplicate", "mismatch");
        add_curve(plot, "ranked by loss", curves, "duplicate", "loss");
    }
}

void fl_protection_figure(fl_figure *figure, fl_dossier *dossier,
                          const char *choice G_GNUC_UNUSED) {
    const fl_table *curves = fl_dossier_table(dossier, "curves");
    if (has_curve(curves, "checksum")) {
        fl_plot *plot = add_cost_plot(figure, dossier, curves);
        add_curve(plot, "checksums", curves, "checksum", "mismatch");
        if (has_curve(curves, "duplicate")) {
            add_curve(plot, "duplication", curves, "duplicate", "mismatch");
        }
    }
}

void fl_selective_figure(fl_figure *figure, fl_collection *collection,
                         const char *choice G_GNUC_UNUSED) {
    g_autoptr(fl_table) table = fl_selective_table(collection);
    if (fl_table_row_count(table) == 0) {
        return;
    }
    fl_plot *plot = fl_figure_add_plot(
        figure, NULL, (fl_axis){"overhead", "%", .logarithmic = true}, (fl_axis){0});
    fl_series *time = fl_plot_add_series(plot, "time", FL_MARK_BARS);
    fl_series *memory = fl_plot_add_series(plot, "memory", FL_MARK_BARS);
    double weakest = 1;
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        g_autofree char *name = g_strjoin(": ", fl_table_text(table, row, "workload"),
                                          fl_table_text(table, row, "method"), NULL);
        const fl_estimate place = fl_axis_category(plot, &plot->y, name);
        fl_add_sideways(time, place, table, row, "time", name);
        fl_add_sideways(memory, place, table, row, "memory", name);
        weakest = fmin(weakest, fl_table_estimate(table, row, "coverage").low);
    }
    fl_figure_say(
        figure,
        "Layers are protected until the estimated coverage reaches 99%%; its lower bound "
        "is then at least %.1f%%. Time adds up brief timings of single layers, and memory "
        "is a share of the weights. %s",
        floor(1000 * weakest) / 10, table->caption);
}

void fl_overhead_figure(fl_figure *figure, fl_collection *collection,
                        const char *choice G_GNUC_UNUSED) {
    fl_plot *plot = NULL;
    for (size_t i = 0; i < collection->count; i++) {
        fl_dossier *dossier = &collection->dossiers[i];
        const fl_table *timings =
            fl_run_is_protected(dossier->run) ? fl_dossier_table(dossier, "timings") : NULL;
        if (!plot && fl_table_row_count(timings) > 0) {
            plot = fl_figure_add_plot(figure, NULL,
                                      (fl_axis){"overhead", "%", .from_zero = true, .crops = true},
                                      (fl_axis){0});
            fl_plot_add_series(plot, "time, measured", FL_MARK_POINTS);
            fl_plot_add_series(plot, "operations, counted", FL_MARK_POINTS);
            fl_figure_say(figure, "The median of paired timings.");
        }
        for (size_t row = 0; plot && row < fl_table_row_count(timings); row++) {
            g_autofree char *name = fl_case_name(dossier, row);
            const fl_estimate place = fl_axis_category(plot, &plot->y, name);
            fl_add_sideways(plot->series->pdata[0], place, timings, row, "overhead", name);
            fl_add_sideways(plot->series->pdata[1], place, timings, row, "operation_share", name);
            fl_figure_say(figure, "On %s, at %.10g%% confidence.", fl_run_device(dossier->run),
                          100 * dossier->subject.confidence);
        }
    }
    if (plot) {
        fl_explain_intervals(figure, plot);
    }
}
