#include "reports/figures/figures.h"

#include <string.h>

const fl_figure_kind fl_figure_kinds[] = {
    {"outcomes", "Outcome rates", .of_all = fl_outcomes_figure},
    {"coverage", "Coverage", .of_all = fl_coverage_figure},
    {"overhead", "The measured overhead of protection", .of_all = fl_overhead_figure},
    {"selective", "The cost of 99% coverage", .of_all = fl_selective_figure},
    {"trends", "Trends", .of_all = fl_trends_figure, .takes_choice = true},
    {"propagation", "Propagation probability by layer", .of_run = fl_propagation_figure},
    {"sites", "SDC rate by site", .of_run = fl_sites_figure},
    {"functions", "Rates by function", .of_run = fl_functions_figure},
    {"classes", "Rates by instruction class", .of_run = fl_classes_figure},
    {"bits", "SDC rate by bit", .of_run = fl_bits_figure},
    {"heat-map", "SDC rate by place and bit", .of_run = fl_heat_map_figure},
    {"origination", "Origination probability by layer", .of_run = fl_origination_figure},
    {"vulnerability", "Vulnerability by layer", .of_run = fl_vulnerability_figure},
    {"loss", "Vulnerability by layer, from the loss", .of_run = fl_loss_figure},
    {"duplication", "Selective duplication", .of_run = fl_duplication_figure},
    {"protection", "Checksums against duplication", .of_run = fl_protection_figure},
    {"discrepancies", "Fault-free checksum discrepancies", .of_run = fl_discrepancies_figure,
     .takes_choice = true},
    {"thresholds", "Discrepancies and thresholds by layer", .of_run = fl_thresholds_figure},
    {"detection", "Detected and missed SDCs", .of_run = fl_detection_figure},
    {"predictions", "Predicted against measured rates", .of_run = fl_predictions_figure},
    {"ablation", "Accuracy as techniques are added", .of_run = fl_ablation_figure},
    {"speedup", "Speedup of prediction over injection", .of_run = fl_speedup_figure},
    {0},
};

fl_plot *fl_add_run_plot(fl_figure *figure, const fl_dossier *dossier, fl_axis x, fl_axis y) {
    g_autofree char *title = g_strconcat(
        dossier->label, fl_has_random_weights(dossier->run) ? " (random weights)" : NULL, NULL);
    return fl_figure_add_plot(figure, title, x, y);
}

void fl_explain_intervals(fl_figure *figure, const fl_plot *plot) {
    const bool can_crop = plot->x.crops || plot->y.crops || plot->y.logarithmic;
    for (guint i = 0; i < plot->series->len; i++) {
        const GArray *points = ((const fl_series *)plot->series->pdata[i])->points;
        for (guint j = 0; j < points->len; j++) {
            const fl_point *point = &g_array_index(points, fl_point, j);
            if (fl_is_bound(point->x, &plot->x) || fl_is_bound(point->y, &plot->y)) {
                fl_figure_say(
                    figure,
                    "Where none or all of the trials count, an open arrowhead marks the bound.");
            } else if (point->x.low < point->x.high || point->y.low < point->y.high) {
                fl_figure_say(figure, "Whiskers are confidence intervals%s.",
                              can_crop ? "; one with no cap runs off the axis" : "");
            }
        }
    }
}

void fl_add_sideways(fl_series *series, fl_estimate place, const fl_table *table, size_t row,
                     const char *column, const char *label) {
    fl_series_add(series, (fl_point){fl_table_estimate(table, row, column), place, .label = label});
}

static fl_figure *draw(fl_collection *collection, const fl_figure_kind *kind, const char *choice) {
    fl_figure *figure = fl_figure_new(kind->name, kind->title);
    g_autoptr(GString) origins = g_string_new(NULL);
    if (kind->of_all) {
        kind->of_all(figure, collection, choice);
        return figure;
    }
    for (size_t i = 0; i < collection->count; i++) {
        const guint before = figure->plots->len;
        kind->of_run(figure, &collection->dossiers[i], choice);
        if (figure->plots->len > before) {
            g_autofree char *caption = fl_run_caption(&collection->dossiers[i].subject);
            g_string_append_printf(origins, " %s", caption);
        }
    }
    g_string_append(figure->caption, origins->str);
    return figure;
}

static char *available_figures(fl_collection *collection) {
    GString *names = g_string_new(NULL);
    for (const fl_figure_kind *kind = fl_figure_kinds; kind->name; kind++) {
        g_autoptr(fl_figure) figure = draw(collection, kind, NULL);
        if (figure->plots->len > 0) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", kind->name);
        }
    }
    return g_string_free(names, FALSE);
}

fl_figure *fl_build_figure(fl_collection *collection, const char *wanted, fl_error *error) {
    g_auto(GStrv) parts = g_strsplit(wanted, ":", 2);
    g_autoptr(fl_figure) figure = NULL;
    for (const fl_figure_kind *kind = fl_figure_kinds; parts[0] && kind->name; kind++) {
        if (!figure && strcmp(kind->name, parts[0]) == 0 && (!parts[1] || kind->takes_choice)) {
            figure = draw(collection, kind, parts[1]);
        }
    }
    if (figure && figure->plots->len > 0) {
        return fl_collection_check(collection, error) ? g_steal_pointer(&figure) : NULL;
    }
    g_autofree char *names = available_figures(collection);
    if (fl_collection_check(collection, error)) {
        fl_error_set(error, FL_BAD_INPUT,
                     "there is no figure '%s' here; %s%s%s another run with --run", wanted,
                     *names ? "choose from " : "choose", names, *names ? ", or" : "");
    }
    return NULL;
}
