/* Checksums' noise, and what they catch: Figures 9, 10 and 13 of the ALBERTA paper. */
#include "reports/figures/figures.h"

#include <math.h>
#include <string.h>

enum {
    STEPS_OF_A_CURVE = 80
};

/* The row of the layer chosen; by default, of the middle one of the MLPs' first layers. */
static size_t chosen_layer(const fl_table *thresholds, const char *choice) {
    const size_t count = fl_table_row_count(thresholds);
    for (size_t i = 0; i < count; i++) {
        const size_t row = (count / 2 + i) % count;
        const char *layer = fl_table_text(thresholds, row, "layer");
        if (choice ? strcmp(layer, choice) == 0 : g_str_has_suffix(layer, "fc1")) {
            return row;
        }
    }
    return choice ? count : 0;
}

/* Octaves near zero are too narrow to draw, so those within `centre` of it make one bar. */
static void add_bins(fl_series *bars, const fl_table *bins, const char *layer, double samples,
                     double centre) {
    double central = 0;
    for (size_t row = 0; row < fl_table_row_count(bins); row++) {
        const double from = fl_table_number(bins, row, "from");
        const double to = fl_table_number(bins, row, "to");
        const double share = fl_table_number(bins, row, "samples") / samples;
        if (!fl_table_says(bins, row, "layer", layer)) {
            continue;
        }
        if (fabs(from + to) / 2 < centre) {
            central += share;
        } else {
            fl_series_add(bars, (fl_point){.x = {(from + to) / 2, from, to},
                                           .y = fl_exactly(share / (to - from))});
        }
    }
    fl_series_add(bars,
                  (fl_point){.x = {0, -centre, centre}, .y = fl_exactly(central / (2 * centre))});
}

void fl_discrepancies_figure(fl_figure *figure, fl_dossier *dossier, const char *choice) {
    const fl_table *thresholds = fl_dossier_table(dossier, "thresholds");
    const size_t row = chosen_layer(thresholds, choice);
    const double deviation = fl_table_number(thresholds, row, "root mean square");
    if (!(deviation > 0)) {
        return;
    }
    const char *layer = fl_table_text(thresholds, row, "layer");
    g_autofree char *label = g_strdup_printf("discrepancy in %s", layer);
    fl_plot *plot = fl_add_run_plot(figure, dossier, (fl_axis){.label = label},
                                    (fl_axis){"density", .from_zero = true});
    add_bins(fl_plot_add_series(plot, NULL, FL_MARK_BARS),
             fl_dossier_table(dossier, "discrepancies"), layer,
             fl_table_number(thresholds, row, "samples"), exp2(round(log2(deviation / 4))));
    fl_series *normal = fl_plot_add_series(plot, "normal, with the same spread", FL_MARK_GUIDE);
    for (int step = 0; step <= STEPS_OF_A_CURVE; step++) {
        const double z = 8.0 * step / STEPS_OF_A_CURVE - 4;
        const double density = exp(-z * z / 2) / (deviation * sqrt(2 * G_PI));
        fl_series_add(normal, (fl_point){.x = fl_exactly(z * deviation), .y = fl_exactly(density)});
    }
    fl_figure_say(figure, "Observed less expected sums at calibration. Bins double in width away "
                          "from zero, and their areas add up to 1.");
}

/* Rows of `thresholds` are numbered in order where the run has no sites. */
static void add_by_layer(fl_series *series, const fl_run *run, const fl_table *thresholds,
                         const char *column) {
    for (size_t row = 0; row < fl_table_row_count(thresholds); row++) {
        const char *layer = fl_table_text(thresholds, row, "layer");
        if (fl_table_number(thresholds, row, column) > 0) {
            fl_series_add(
                series,
                (fl_point){run->site_count ? fl_layer_number(run, layer) : fl_exactly((double)row),
                           fl_table_estimate(thresholds, row, column), .label = layer});
        }
    }
}

void fl_thresholds_figure(fl_figure *figure, fl_dossier *dossier,
                          const char *choice G_GNUC_UNUSED) {
    const fl_table *thresholds = fl_dossier_table(dossier, "thresholds");
    if (!(fl_table_number(thresholds, 0, "mean magnitude") > 0)) {
        return;
    }
    fl_plot *plot = fl_add_run_plot(figure, dossier, FL_LAYER_AXIS,
                                    (fl_axis){"size of discrepancy", .logarithmic = true});
    add_by_layer(fl_plot_add_series(plot, "mean, with no fault", FL_MARK_JOINED), dossier->run,
                 thresholds, "mean magnitude");
    add_by_layer(fl_plot_add_series(plot, "typical threshold", FL_MARK_GUIDE), dossier->run,
                 thresholds, "typical threshold");
    fl_figure_say(figure, "Measured on the calibration images.");
}

static void add_sizes(fl_figure *figure, fl_plot *plot, const fl_dossier *dossier, bool detected,
                      uint64_t count) {
    const double ceiling = 1e6; /* or a flipped exponent would leave no threshold to be seen */
    const GArray *sizes = dossier->reading.sdc_sizes;
    g_autofree char *name =
        g_strdup_printf("%s (%" G_GUINT64_FORMAT ")", detected ? "detected" : "missed", count);
    fl_series *marks = fl_plot_add_series(plot, name, detected ? FL_MARK_CLOUD : FL_MARK_POINTS);
    for (guint i = 0; i < sizes->len; i++) {
        const fl_sdc_size *sdc = &g_array_index(sizes, fl_sdc_size, i);
        if (sdc->detected == detected) {
            fl_series_add(marks, (fl_point){.x = fl_exactly(sdc->site),
                                            .y = fl_exactly(fmin(sdc->size, ceiling))});
        }
        if (sdc->size > ceiling) {
            fl_figure_say(figure, "Larger errors, NaN and infinity are drawn at a million.");
        }
    }
}

void fl_detection_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    const fl_table *thresholds = fl_dossier_table(dossier, "thresholds");
    const fl_summary *summary = thresholds ? fl_dossier_summary(dossier) : NULL;
    /* Only in an output is the fault's size also the discrepancy that it makes. */
    if (!summary || !dossier->reading.sdc_sizes || dossier->reading.sdc_sizes->len == 0 ||
        g_strcmp0(fl_run_option(dossier->run, "fault-in"), "output") != 0) {
        return;
    }
    const fl_rate coverage = fl_summary_coverage(summary, FL_ALL_SITES);
    fl_plot *plot = fl_add_run_plot(figure, dossier, FL_LAYER_AXIS,
                                    (fl_axis){"size of the error", .logarithmic = true});
    fl_figure_say(figure, "Each mark is an SDC, or several of nearly one size; counts are not "
                          "weighted. A row's own threshold can differ from the typical one.");
    add_sizes(figure, plot, dossier, true, coverage.events);
    add_sizes(figure, plot, dossier, false, coverage.trials - coverage.events);
    add_by_layer(fl_plot_add_series(plot, "typical threshold", FL_MARK_GUIDE), dossier->run,
                 thresholds, "typical threshold");
}
