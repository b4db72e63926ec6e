/* Rates by campaign, by place and by bit. */
#include "reports/figures/figures.h"
#include "reports/overview.h"
#include "reports/program/attribution.h"

#include <math.h>

enum {
    MOST_ROWS = 24,      /* that are named down the side of a run's panel */
    MOST_CAMPAIGNS = 40, /* in one panel */
    MOST_PLACES = 320,   /* across a heat map: each is then as thin as a line */
};

#define RATE_AXIS(name) ((fl_axis){name, "%", .from_zero = true})
#define BIT_AXIS ((fl_axis){.label = "bit (0 is the lowest)", .whole = true})

static bool any_above_zero(const fl_table *table, const char *column) {
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        if (fl_table_number(table, row, column) > 0) {
            return true;
        }
    }
    return false;
}

/* The rows from `first` on, named by the column `key`. */
static void add_rates(fl_plot *plot, const fl_table *table, const char *key, size_t first,
                      size_t count) {
    const bool interrupts = any_above_zero(table, "interruption_rate");
    fl_series *sdc = fl_plot_add_series(plot, interrupts ? "SDC" : NULL, FL_MARK_POINTS);
    fl_series *stops = fl_plot_add_series(plot, "interruption", FL_MARK_POINTS);
    plot->x.label = interrupts ? "share of faults" : "SDC rate";
    for (size_t row = first; row < MIN(first + count, fl_table_row_count(table)); row++) {
        const char *name = fl_table_text(table, row, key);
        const fl_estimate place = fl_axis_category(plot, &plot->y, name);
        fl_add_sideways(sdc, place, table, row, "sdc_rate", name);
        if (interrupts) {
            fl_add_sideways(stops, place, table, row, "interruption_rate", name);
        }
    }
}

static void add_places(fl_figure *figure, fl_dossier *dossier, const char *name, const char *key) {
    const fl_table *table = fl_dossier_table(dossier, name);
    if (fl_table_row_count(table) > 1) {
        fl_plot *plot = fl_add_run_plot(figure, dossier, RATE_AXIS(NULL), (fl_axis){0});
        add_rates(plot, table, key, 0, MOST_ROWS);
        fl_figure_say(figure, "Of the faults that fall there, unprotected.");
        if (fl_table_row_count(table) > MOST_ROWS) {
            fl_figure_say(figure, "These are the first %d rows of the table.", MOST_ROWS);
        }
        fl_explain_intervals(figure, plot);
    }
}

void fl_sites_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    if (!fl_is_model_campaign(dossier->run)) {
        add_places(figure, dossier, "sites", "site");
    }
}

void fl_functions_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    add_places(figure, dossier, "functions", "function");
}

void fl_classes_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    add_places(figure, dossier, "classes", "class");
}

void fl_bits_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    const fl_table *bits =
        fl_is_program_campaign(dossier->run) ? NULL : fl_dossier_table(dossier, "bits");
    if (fl_table_row_count(bits) == 0) {
        return;
    }
    fl_axis rates = RATE_AXIS("SDC rate");
    rates.logarithmic = fl_is_model_campaign(dossier->run);
    fl_plot *plot = fl_add_run_plot(figure, dossier, BIT_AXIS, rates);
    fl_series *series = fl_plot_add_series(plot, NULL, FL_MARK_POINTS);
    for (size_t row = 0; row < fl_table_row_count(bits); row++) {
        g_autofree char *label = g_strdup_printf("bit %.0f", fl_table_number(bits, row, "bit"));
        fl_series_add(series, (fl_point){fl_table_estimate(bits, row, "bit"),
                                         fl_table_estimate(bits, row, "sdc_rate"), .label = label});
    }
    fl_figure_say(figure, "Of the faults that flip that bit, unprotected.");
    fl_explain_intervals(figure, plot);
}

static void explain_cells(fl_figure *figure, const fl_dossier *dossier, const fl_table *cells) {
    double loosest = 0;
    double fewest = INFINITY;
    double most = 0;
    for (size_t row = 0; row < fl_table_row_count(cells); row++) {
        const fl_estimate rate = fl_table_estimate(cells, row, "sdc_rate");
        loosest = rate.value == 0 ? fmax(loosest, rate.high) : loosest;
        fewest = fmin(fewest, fl_table_number(cells, row, "trials"));
        most = fmax(most, fl_table_number(cells, row, "trials"));
    }
    fl_figure_say(figure, "Shades are estimates; a small cell's interval is wider than 50%%. A "
                          "dotted cell had no SDC, and a blank one no trial.");
    fl_figure_say(figure, "A cell%s%s has from %.0f to %.0f trials.",
                  figure->plots->len > 1 ? " of " : "",
                  figure->plots->len > 1 ? dossier->label : "", fewest, most);
    if (loosest > 0) {
        fl_figure_say(figure, "The loosest bound on a dotted cell is %g%%.",
                      ceil(1000 * loosest) / 10);
    }
}

void fl_heat_map_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    const fl_run *run = dossier->run;
    const bool is_program = fl_is_program_campaign(run);
    const size_t places = is_program ? 0 : fl_run_selected_sites(run);
    const fl_table *table = places == 1 || places > MOST_PLACES
                                ? NULL
                                : fl_dossier_table(dossier, is_program ? "bits" : "site-bits");
    if (fl_table_row_count(table) == 0) {
        return;
    }
    const bool is_model = fl_is_model_campaign(run);
    const bool is_numbered = is_model || places > MOST_ROWS;
    const fl_axis numbers = {is_model ? "layer number" : "site number", .whole = true};
    fl_plot *plot = is_numbered ? fl_add_run_plot(figure, dossier, numbers, BIT_AXIS)
                                : fl_add_run_plot(figure, dossier, BIT_AXIS, (fl_axis){0});
    fl_series *cells = fl_plot_add_series(plot, "SDC rate", FL_MARK_CELLS);
    const char *key = is_program ? "type" : "site";
    fl_estimate place = {0};
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        const char *name = fl_table_text(table, row, key);
        const fl_estimate bit = fl_table_estimate(table, row, "bit");
        g_autofree char *label = g_strdup_printf("%s, bit %.0f", name, bit.value);
        if (row == 0 || !fl_table_says(table, row - 1, key, name)) {
            place =
                is_numbered ? fl_layer_number(run, name) : fl_axis_category(plot, &plot->y, name);
        }
        const fl_estimate rate = fl_table_estimate(table, row, "sdc_rate");
        fl_series_add(cells, (fl_point){is_numbered ? place : bit, is_numbered ? bit : place, rate,
                                        label, rate.value > 0 && rate.high - rate.low > 0.5});
    }
    explain_cells(figure, dossier, table);
}

static void add_caption(fl_figure *figure, const fl_table *table) {
    for (guint i = 0; i < figure->plots->len; i++) {
        fl_explain_intervals(figure, figure->plots->pdata[i]);
    }
    fl_figure_say(figure, "%s", table->caption);
    for (guint i = 0; i < table->notes->len; i++) {
        fl_figure_say(figure, "%s", (const char *)table->notes->pdata[i]);
    }
}

void fl_outcomes_figure(fl_figure *figure, fl_collection *collection,
                        const char *choice G_GNUC_UNUSED) {
    g_autoptr(fl_table) table = fl_outcomes_table(collection);
    for (size_t first = 0; first < fl_table_row_count(table); first += MOST_CAMPAIGNS) {
        add_rates(fl_figure_add_plot(figure, NULL, RATE_AXIS(NULL), (fl_axis){0}), table,
                  "workload", first, MOST_CAMPAIGNS);
    }
    fl_figure_say(figure, "Unprotected.");
    add_caption(figure, table);
}

void fl_coverage_figure(fl_figure *figure, fl_collection *collection,
                        const char *choice G_GNUC_UNUSED) {
    g_autoptr(fl_table) table = fl_coverage_table(collection);
    fl_plot *plot = NULL;
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        const char *name = fl_table_text(table, row, "workload");
        if (isnan(fl_table_number(table, row, "coverage"))) {
            fl_figure_say(figure, "Campaigns with no SDC are left out.");
            continue;
        }
        if (!plot) {
            plot =
                fl_figure_add_plot(figure, NULL, RATE_AXIS("share of SDCs detected"), (fl_axis){0});
            fl_plot_add_series(plot, NULL, FL_MARK_POINTS);
        }
        fl_add_sideways(plot->series->pdata[0], fl_axis_category(plot, &plot->y, name), table, row,
                        "coverage", name);
    }
    add_caption(figure, table);
}
