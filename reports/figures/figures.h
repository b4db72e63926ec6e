/* The figures that are drawn from stored results. */
#pragma once

#include "reports/dossier.h"
#include "reports/plot/plot.h"

/* A builder adds panels and says what they show; with no data, it adds none. `choice` is what
 * follows the colon in NAME:CHOICE, or NULL. */
typedef void fl_run_figure(fl_figure *figure, fl_dossier *dossier, const char *choice);
typedef void fl_joint_figure(fl_figure *figure, fl_collection *collection, const char *choice);

/* It has one of the two builders. */
typedef struct {
    const char *name;
    const char *title;
    fl_run_figure *of_run;
    fl_joint_figure *of_all;
    bool takes_choice;
} fl_figure_kind;

/* Ends with a zeroed row. */
extern const fl_figure_kind fl_figure_kinds[];

/* The new figure NAME or NAME:CHOICE, with a panel for each run that has it, and a caption that
 * says how those runs were made. Fails with FL_BAD_INPUT if none has it, naming those they have. */
fl_figure *fl_build_figure(fl_collection *collection, const char *wanted, fl_error *error);

/* For builders: a panel titled with its run, and the sentence that explains a figure's marks. */
fl_plot *fl_add_run_plot(fl_figure *figure, const fl_dossier *dossier, fl_axis x, fl_axis y);
void fl_explain_intervals(fl_figure *figure, const fl_plot *plot);

/* Adds a row's estimate in `column` to a plot whose categories run downwards. */
void fl_add_sideways(fl_series *series, fl_estimate place, const fl_table *table, size_t row,
                     const char *column, const char *label);

/* layers.c */
fl_run_figure fl_origination_figure, fl_propagation_figure, fl_vulnerability_figure, fl_loss_figure;

/* For builders: the axis of a model's layers, and a layer's place on it; NaN if there is none. */
#define FL_LAYER_AXIS ((fl_axis){.label = "layer number", .whole = true})
fl_estimate fl_layer_number(const fl_run *run, const char *layer);

/* checksums.c */
fl_run_figure fl_discrepancies_figure, fl_thresholds_figure, fl_detection_figure;

/* costs.c */
fl_run_figure fl_duplication_figure, fl_protection_figure;
fl_joint_figure fl_selective_figure, fl_overhead_figure;

/* rates.c */
fl_run_figure fl_sites_figure, fl_functions_figure, fl_classes_figure, fl_bits_figure,
    fl_heat_map_figure;
fl_joint_figure fl_outcomes_figure, fl_coverage_figure;

/* predictor.c */
fl_run_figure fl_speedup_figure, fl_ablation_figure, fl_predictions_figure;

/* trends.c */
fl_joint_figure fl_trends_figure;

/* The panels of one measure, from a table of trends; of the experiments that `glob` matches, or of
 * all if it is NULL. */
void fl_add_trends(fl_figure *figure, const fl_table *trends, const fl_table_column *measure,
                   const char *glob);
