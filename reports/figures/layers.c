/* A model's vulnerability, layer by layer: Figures 5 to 7 of the ALBERTA paper. */
#include "reports/figures/figures.h"

#include <math.h>
#include <string.h>

fl_estimate fl_layer_number(const fl_run *run, const char *layer) {
    for (size_t i = 0; i < run->site_count; i++) {
        if (strcmp(run->sites[i].name, layer) == 0) {
            return fl_exactly((double)i);
        }
    }
    return fl_exactly(NAN);
}

typedef struct {
    const char *column;
    bool times_share; /* the column is multiplied by V_orig */
    fl_axis axis;
    fl_mark mark;
    const char *caption;
} layer_view;

static void add_layers(fl_figure *figure, fl_dossier *dossier, const layer_view *view) {
    const fl_table *layers = fl_dossier_table(dossier, "layers");
    if (fl_table_row_count(layers) == 0) {
        return;
    }
    fl_plot *plot = fl_add_run_plot(figure, dossier, FL_LAYER_AXIS, view->axis);
    fl_series *series = fl_plot_add_series(plot, NULL, view->mark);
    bool has_pale = false;
    for (size_t row = 0; row < fl_table_row_count(layers); row++) {
        const char *name = fl_table_text(layers, row, "layer");
        const fl_estimate value = fl_table_estimate(layers, row, view->column);
        const double by = view->times_share ? fl_table_number(layers, row, "v_orig") : 1;
        const fl_estimate y = {by * value.value, by * value.low, by * value.high};
        const bool is_pale =
            view->mark == FL_MARK_POINTS && fl_table_says(layers, row, "resolved", "unresolved");
        fl_series_add(series, (fl_point){fl_layer_number(dossier->run, name), y, .label = name,
                                         .is_doubtful = is_pale});
        has_pale |= is_pale;
    }
    fl_figure_say(figure, "%s", view->caption);
    if (has_pale) {
        fl_figure_say(figure, "Pale layers are unresolved: a bound differs from the estimate by "
                              "more than half of it.");
    }
    fl_explain_intervals(figure, plot);
}

void fl_origination_figure(fl_figure *figure, fl_dossier *dossier,
                           const char *choice G_GNUC_UNUSED) {
    static const layer_view view = {
        .column = "v_orig",
        .axis = {"V_orig", "%", .logarithmic = true},
        .mark = FL_MARK_BARS,
        .caption = "A layer's share of the faults is its share of the multiply-adds.",
    };
    add_layers(figure, dossier, &view);
}

void fl_propagation_figure(fl_figure *figure, fl_dossier *dossier,
                           const char *choice G_GNUC_UNUSED) {
    static const layer_view view = {
        .column = "p_prop",
        .axis = {"P_prop", "%", .logarithmic = true},
        .mark = FL_MARK_POINTS,
        .caption = "The chance that a fault in a layer gives a mismatch.",
    };
    add_layers(figure, dossier, &view);
}

void fl_vulnerability_figure(fl_figure *figure, fl_dossier *dossier,
                             const char *choice G_GNUC_UNUSED) {
    static const layer_view view = {
        .column = "p_prop",
        .times_share = true,
        .axis = {"V_layer", "%", .logarithmic = true},
        .mark = FL_MARK_POINTS,
        .caption = "V_orig times P_prop: each layer's part of the model's SDC rate.",
    };
    add_layers(figure, dossier, &view);
}

void fl_loss_figure(fl_figure *figure, fl_dossier *dossier, const char *choice G_GNUC_UNUSED) {
    static const layer_view view = {
        .column = "v_layer_by_loss",
        .axis = {"V_layer by loss (nats)", .logarithmic = true},
        .mark = FL_MARK_BARS,
        .caption = "V_orig times the mean size of the change in loss. These means have no "
                   "intervals, and a few large changes can decide them.",
    };
    add_layers(figure, dossier, &view);
}
