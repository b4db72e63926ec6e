/* The tables of a `train` run. Each function adds to the run's facts. */
#pragma once

#include "predictor/tables/scored.h"
#include "predictor/tables/stored.h"

/* `accuracy`, `probe` and `programs` (the paper's Table 4), and the fact "errors". */
void fl_add_accuracy_tables(json_t *facts, const GArray *sets, const fl_predictor *predictor,
                            double confidence);

/* `speed` (its Figure 5), and the facts "speedup" and "native_runs". */
void fl_add_speed_table(json_t *facts, const GArray *sets);

/* `screening`, `regressors` (its Table 2), `votes` (its Table 3) and `ablation` (its Figure 6). */
void fl_add_selection_tables(json_t *facts, const GArray *sets, const fl_study *study);
