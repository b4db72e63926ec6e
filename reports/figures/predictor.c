/* The predictor's speed and accuracy: Figures 5 and 6 of the PARIS paper. */
#include "reports/figures/figures.h"

enum {
    PROGRAMS_IN_A_PANEL = 35
};

static const char *const rates[] = {"sdc", "interruption", "success"};
static const char *const rate_names[] = {"SDC", "interruption", "success"};

/* The end of the rows from `first` on that are of one set. */
static size_t end_of_set(const fl_table *table, size_t first) {
    size_t end = first;
    while (end < fl_table_row_count(table) &&
           fl_table_says(table, end, "set", fl_table_text(table, first, "set"))) {
        end++;
    }
    return end;
}

static void add_guide(fl_plot *plot, const char *name, fl_point from, fl_point to) {
    fl_series *guide = fl_plot_add_series(plot, name, FL_MARK_GUIDE);
    fl_series_add(guide, from);
    fl_series_add(guide, to);
}

static void add_speedups(fl_figure *figure, const fl_table *speed, size_t first, size_t end) {
    fl_plot *plot = fl_figure_add_plot(
        figure, fl_table_text(speed, first, "set"),
        (fl_axis){"injection's time over prediction's", .logarithmic = true}, (fl_axis){0});
    fl_series *naive = fl_plot_add_series(plot, "whole runs", FL_MARK_POINTS);
    fl_series *fast = fl_plot_add_series(plot, "with shortcuts", FL_MARK_POINTS);
    for (size_t row = first; row < end; row++) {
        const char *program = fl_table_text(speed, row, "program");
        const bool is_projected = fl_table_says(speed, row, "naive_basis", "extrapolated") ||
                                  fl_table_says(speed, row, "fast_basis", "extrapolated");
        g_autofree char *name = g_strconcat(program, is_projected ? "*" : NULL, NULL);
        const fl_estimate place = fl_axis_category(plot, &plot->y, name);
        fl_add_sideways(naive, place, speed, row, "naive_speedup", program);
        fl_add_sideways(fast, place, speed, row, "fast_speedup", program);
        if (is_projected) {
            fl_figure_say(figure,
                          "* marks a campaign's time that was extrapolated from fewer trials.");
        }
    }
    add_guide(plot, "no gain", (fl_point){.x = fl_exactly(1), .y = fl_exactly(-0.5)},
              (fl_point){.x = fl_exactly(1), .y = fl_exactly((double)(end - first) - 0.5)});
}

void fl_speedup_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    const fl_table *speed = fl_dossier_table(dossier, "speed");
    for (size_t first = 0, end = 0; first < fl_table_row_count(speed); first = end) {
        end = MIN(end_of_set(speed, first), first + PROGRAMS_IN_A_PANEL);
        fl_figure_say(figure,
                      "The time of a campaign over that of one prediction, for each program.");
        add_speedups(figure, speed, first, end);
    }
}

/* A bar for each stage, of the rate `rates[which]`. */
static void add_stages(fl_plot *plot, const fl_table *table, const char *column, size_t which) {
    fl_series *bars =
        fl_plot_add_series(plot, plot->title ? NULL : rate_names[which], FL_MARK_BARS);
    bars->style = (unsigned)which;
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        const char *stage = fl_table_text(table, row, "stage");
        guint place = 0;
        if (!plot->y.categories ||
            !g_ptr_array_find_with_equal_func(plot->y.categories, stage, g_str_equal, &place)) {
            place = (guint)fl_axis_category(plot, &plot->y, stage).value;
        }
        if (fl_table_says(table, row, "rate", rates[which])) {
            fl_add_sideways(bars, fl_exactly(place), table, row, column, stage);
        }
    }
}

/* Each rate's accuracy has its own axis, since one of them can be far below zero. */
void fl_ablation_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    const fl_table *table = fl_dossier_table(dossier, "ablation");
    if (fl_table_row_count(table) == 0) {
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        add_stages(fl_figure_add_plot(figure, rate_names[i],
                                      (fl_axis){"accuracy", "%", .from_zero = true}, (fl_axis){0}),
                   table, "accuracy", i);
    }
    fl_plot *errors = fl_figure_add_plot(
        figure, NULL, (fl_axis){"mean absolute error", "%", .from_zero = true}, (fl_axis){0});
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        add_stages(errors, table, "error", i);
    }
    fl_figure_say(figure, "Each stage keeps those above it. Accuracy is 1 less the relative error, "
                          "so a small rate that is missed by much has a negative one.");
}

void fl_predictions_figure(fl_figure *figure, fl_dossier *dossier,
                           const char *choice G_GNUC_UNUSED) {
    const fl_table *table = fl_dossier_table(dossier, "programs");
    for (size_t first = 0, end = 0; first < fl_table_row_count(table); first = end) {
        end = end_of_set(table, first);
        fl_plot *plot =
            fl_figure_add_plot(figure, fl_table_text(table, first, "set"),
                               (fl_axis){"measured by injection", "%", .from_zero = true},
                               (fl_axis){"predicted", "%", .from_zero = true});
        for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
            fl_series *series = fl_plot_add_series(plot, rate_names[i], FL_MARK_CLOUD);
            g_autofree char *predicted = g_strconcat("predicted_", rates[i], NULL);
            for (size_t row = first; row < end; row++) {
                fl_series_add(series, (fl_point){fl_exactly(fl_table_number(table, row, rates[i])),
                                                 fl_exactly(fl_table_number(table, row, predicted)),
                                                 .label = fl_table_text(table, row, "program")});
            }
        }
        add_guide(plot, NULL, (fl_point){0}, (fl_point){.x = fl_exactly(1), .y = fl_exactly(1)});
        fl_figure_say(figure, "A mark for each program and rate; an exact prediction lies on the "
                              "dashed line. The table of programs has the intervals.");
    }
}
