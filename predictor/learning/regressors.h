/* The paper's eighteen regressors. Each one's first setting is scikit-learn's default, but for the
 * sizes of the forest and of Theil-Sen's sample. */
#pragma once

#include "base/random.h"
#include "predictor/learning/samples.h"

enum {
    FL_REGRESSOR_COUNT = 18,
    FL_MOST_SETTINGS = 6
};

/* One point of a grid: the values of at most two hyperparameters. */
typedef struct {
    double first;
    double second;
} fl_hyperparameters;

typedef struct {
    const fl_samples *samples;
    fl_hyperparameters setting;
    fl_random *random;
} fl_fitting;

/* A new fit. It fails only if a library does. Several threads may fit at once. */
typedef fl_fit *fl_fitter(const fl_fitting *fitting, fl_error *error);

typedef struct {
    const char *name;
    fl_fitter *fit;
    const char *hyperparameters[2]; /* their names; NULL where there is none */
    fl_hyperparameters settings[FL_MOST_SETTINGS];
    uint32_t setting_count;
    bool is_bagged; /* by its nature, so that it is not bagged again */
} fl_regressor;

extern const fl_regressor fl_regressors[FL_REGRESSOR_COUNT];

/* NULL if there is none of this name. */
const fl_regressor *fl_find_regressor(const char *name);

/* A new string, such as "depth 3, rate 0.1". */
char *fl_describe_setting(const fl_regressor *regressor, uint32_t setting);

/* linear.c */
fl_fitter fl_fit_ridge, fl_fit_bayesian_ridge, fl_fit_elastic_net;
fl_fit *fl_weighted_ridge(const fl_samples *samples, const double *weights, double ridge,
                          fl_error *error);

/* robust.c */
fl_fitter fl_fit_huber, fl_fit_theil_sen, fl_fit_ransac;

/* online.c */
fl_fitter fl_fit_sgd, fl_fit_passive_aggressive;

/* kernel.c. The first keeps libsvm off standard output: call it before any thread fits. */
void fl_silence_libsvm(void);
fl_fitter fl_fit_svr, fl_fit_nu_svr, fl_fit_kernel_ridge, fl_fit_neighbours;

/* trees.c */
fl_fitter fl_fit_decision_tree, fl_fit_random_forest, fl_fit_gradient_boosting;

/* network.c */
fl_fitter fl_fit_network;
