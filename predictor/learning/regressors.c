#include "predictor/learning/regressors.h"

#include <string.h>

#define GRID(...)                                                                                  \
    .setting_count = sizeof((fl_hyperparameters[]){__VA_ARGS__}) / sizeof(fl_hyperparameters),     \
    .settings = {__VA_ARGS__}

/* A kernel's gamma is in units of 1 / (the inputs' count and variance); 0 is the linear kernel. */
const fl_regressor fl_regressors[FL_REGRESSOR_COUNT] = {
    {"gradient-boosting",
     fl_fit_gradient_boosting,
     {"depth", "rate"},
     GRID({3, 0.1}, {3, 0.03}, {2, 0.05}, {1, 0.1})},
    {"random-forest",
     fl_fit_random_forest,
     {"leaf"},
     GRID({1, 0}, {3, 0}, {6, 0}),
     .is_bagged = true},
    {"decision-tree", fl_fit_decision_tree, {"leaf"}, GRID({1, 0}, {3, 0}, {6, 0}, {12, 0})},
    {"svr",
     fl_fit_svr,
     {"C", "gamma"},
     GRID({1, 1}, {0.3, 1}, {3, 1}, {1, 0.25}, {3, 0.25}, {10, 0.1})},
    {"nu-svr",
     fl_fit_nu_svr,
     {"C", "gamma"},
     GRID({1, 1}, {0.3, 1}, {3, 1}, {1, 0.25}, {3, 0.25}, {10, 0.1})},
    {"k-neighbours", fl_fit_neighbours, {"k"}, GRID({5, 0}, {3, 0}, {8, 0}, {15, 0})},
    {"kernel-ridge",
     fl_fit_kernel_ridge,
     {"alpha", "gamma"},
     GRID({1, 0}, {30, 0}, {1, 1}, {0.3, 0.25}, {1, 0.25}, {0.1, 0.1})},
    {"least-squares", fl_fit_ridge, {NULL}, GRID({0, 0})},
    {"ridge", fl_fit_ridge, {"alpha"}, GRID({1, 0}, {0.1, 0}, {10, 0}, {30, 0}, {100, 0})},
    {"bayesian-ridge", fl_fit_bayesian_ridge, {NULL}, GRID({0, 0})},
    {"lasso",
     fl_fit_elastic_net,
     {"alpha"},
     GRID({1, 1}, {0.2, 1}, {0.1, 1}, {0.03, 1}, {0.01, 1})},
    {"elastic-net",
     fl_fit_elastic_net,
     {"alpha", "L1 share"},
     GRID({1, 0.5}, {0.3, 0.5}, {0.1, 0.5}, {0.03, 0.5}, {0.3, 0.1})},
    {"huber",
     fl_fit_huber,
     {"alpha", "epsilon"},
     GRID({1e-4, 1.35}, {10, 1.35}, {100, 1.35}, {10, 1.1})},
    {"theil-sen", fl_fit_theil_sen, {NULL}, GRID({0, 0})},
    {"ransac", fl_fit_ransac, {"threshold"}, GRID({1, 0}, {2, 0})},
    {"sgd", fl_fit_sgd, {"alpha"}, GRID({1e-4, 0}, {0.1, 0}, {1, 0})},
    {"passive-aggressive", fl_fit_passive_aggressive, {"C"}, GRID({1, 0}, {0.01, 0}, {0.001, 0})},
    {"mlp", fl_fit_network, {"alpha"}, GRID({1e-4, 0}, {1, 0}, {10, 0})},
};

const fl_regressor *fl_find_regressor(const char *name) {
    for (size_t i = 0; i < FL_REGRESSOR_COUNT; i++) {
        if (strcmp(fl_regressors[i].name, name) == 0) {
            return &fl_regressors[i];
        }
    }
    return NULL;
}

char *fl_describe_setting(const fl_regressor *regressor, uint32_t setting) {
    const double values[] = {regressor->settings[setting].first,
                             regressor->settings[setting].second};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(values) && regressor->hyperparameters[i]; i++) {
        g_string_append_printf(text, "%s%s %g", i ? ", " : "", regressor->hyperparameters[i],
                               values[i]);
    }
    return g_string_free(text, false);
}
