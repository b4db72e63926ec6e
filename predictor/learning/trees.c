/* Trees, which XGBoost grows with no regularisation, and which are then copied out of it. It draws
 * no random numbers here, so its version decides nothing but ties. */
#include "predictor/learning/regressors.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <xgboost/c_api.h>

enum {
    FOREST_TREES = 40,
    BOOSTED_TREES = 100,
    DEEPEST = 30,
};

typedef struct {
    DMatrixHandle matrix;
    BoosterHandle booster;
    size_t count;
    double mean;
    float *targets; /* less their mean */
} grower;

static void grower_clear(grower *self) {
    if (self->booster) {
        XGBoosterFree(self->booster);
    }
    if (self->matrix) {
        XGDMatrixFree(self->matrix);
    }
    g_free(self->targets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grower, grower_clear)

static bool check(int status, fl_error *error) {
    return status == 0 || fl_fail(error, FL_CANNOT_RUN, "XGBoost failed: %s", XGBGetLastError());
}

static bool set_number(const grower *self, const char *name, double value, fl_error *error) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(text, sizeof text, value);
    return check(XGBoosterSetParam(self->booster, name, text), error);
}

static bool start(grower *self, const fl_samples *samples, double depth, double leaf, double rate,
                  fl_error *error) {
    omp_set_num_threads(1); /* for this thread; the folds are what runs in parallel */
    const size_t cells = samples->count * samples->width;
    g_autofree float *inputs = g_new(float, cells);
    for (size_t i = 0; i < cells; i++) {
        inputs[i] = (float)samples->inputs[i];
    }
    self->count = samples->count;
    self->mean = fl_mean_of(samples->targets, samples->count, 1);
    self->targets = g_new(float, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        self->targets[i] = (float)(samples->targets[i] - self->mean);
    }
    return check(XGDMatrixCreateFromMat(inputs, self->count, samples->width, NAN, &self->matrix),
                 error) &&
           check(XGDMatrixSetFloatInfo(self->matrix, "label", self->targets, self->count), error) &&
           check(XGBoosterCreate(&self->matrix, 1, &self->booster), error) &&
           check(XGBoosterSetParam(self->booster, "tree_method", "exact"), error) &&
           set_number(self, "verbosity", 0, error) && set_number(self, "nthread", 1, error) &&
           set_number(self, "base_score", 0, error) && set_number(self, "lambda", 0, error) &&
           set_number(self, "max_depth", depth, error) && set_number(self, "eta", rate, error) &&
           set_number(self, "min_child_weight", leaf, error);
}

/* The arrays of a tree in XGBoost's JSON. A leaf's condition is its value. */
enum {
    LOWER,
    UPPER,
    CONDITIONS,
    INPUTS,
    ARRAY_COUNT
};

/* Reads the next array of this name, and moves `rest` past it. A JSON parser would take longer
 * than growing the trees did. */
static bool read_array(const char **rest, const char *end, const char *opening, GArray *values) {
    const char *found = memmem(*rest, (size_t)(end - *rest), opening, strlen(opening));
    if (!found) {
        return false;
    }
    g_array_set_size(values, 0);
    char *next = (char *)found + strlen(opening) - 1;
    do {
        const double value = (float)g_ascii_strtod(next + 1, &next);
        g_array_append_val(values, value);
    } while (*next == ',');
    *rest = next;
    return *next == ']';
}

static void copy_node(fl_fit *fit, GArray *const arrays[ARRAY_COUNT], size_t node, double scale) {
    const double condition = fl_doubles(arrays[CONDITIONS])[node];
    if (fl_doubles(arrays[LOWER])[node] < 0) {
        fl_fit_add_all(fit, (double[]){FL_LEAF, scale * condition}, 2);
        return;
    }
    fl_fit_add_all(fit, (double[]){fl_doubles(arrays[INPUTS])[node], condition, 0}, 3);
    const guint branch = fit->numbers->len;
    copy_node(fit, arrays, (size_t)fl_doubles(arrays[LOWER])[node], scale);
    fl_doubles(fit->numbers)[branch - 1] = fit->numbers->len - branch;
    copy_node(fit, arrays, (size_t)fl_doubles(arrays[UPPER])[node], scale);
}

static fl_fit *copy_trees(const grower *self, int trees, double scale, fl_error *error) {
    static const char *const openings[ARRAY_COUNT] = {"\"left_children\":[", "\"right_children\":[",
                                                      "\"split_conditions\":[",
                                                      "\"split_indices\":["};
    bst_ulong length = 0;
    const char *text = NULL;
    if (!check(XGBoosterSaveModelToBuffer(self->booster, "{\"format\":\"json\"}", &length, &text),
               error)) {
        return NULL;
    }
    g_autoptr(fl_fit) fit = fl_fit_new(FL_FORM_TREES, self->mean);
    GArray *arrays[] = {fl_doubles_new(), fl_doubles_new(), fl_doubles_new(), fl_doubles_new()};
    const char *rests[] = {text, text, text, text};
    bool read = true;
    for (int tree = 0; read && tree < trees; tree++) {
        for (size_t i = 0; read && i < ARRAY_COUNT; i++) {
            read = read_array(&rests[i], text + length, openings[i], arrays[i]) &&
                   arrays[i]->len == arrays[0]->len;
        }
        if (read) {
            fl_fit_add(fit, 0);
            const guint root = fit->numbers->len;
            copy_node(fit, arrays, 0, scale);
            fl_doubles(fit->numbers)[root - 1] = fit->numbers->len - root;
        }
    }
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        g_array_unref(arrays[i]);
    }
    if (!read) {
        fl_error_set(error, FL_CANNOT_RUN, "this version of XGBoost saves trees in another form");
    }
    return read ? g_steal_pointer(&fit) : NULL;
}

static fl_fit *boost(const fl_samples *samples, int trees, double depth, double leaf, double rate,
                     fl_error *error) {
    g_auto(grower) self = {0};
    bool grown = start(&self, samples, depth, leaf, rate, error);
    for (int i = 0; grown && i < trees; i++) {
        grown = check(XGBoosterUpdateOneIter(self.booster, i, self.matrix), error);
    }
    return grown ? copy_trees(&self, trees, 1, error) : NULL;
}

fl_fit *fl_fit_decision_tree(const fl_fitting *fitting, fl_error *error) {
    return boost(fitting->samples, 1, DEEPEST, fitting->setting.first, 1, error);
}

fl_fit *fl_fit_gradient_boosting(const fl_fitting *fitting, fl_error *error) {
    return boost(fitting->samples, BOOSTED_TREES, fitting->setting.first, 1,
                 fitting->setting.second, error);
}

/* Each tree gets the gradients at zero of a bootstrap sample, so it knows nothing of the others. A
 * negative second derivative leaves a sample out. */
fl_fit *fl_fit_random_forest(const fl_fitting *fitting, fl_error *error) {
    g_auto(grower) self = {0};
    bool grown = start(&self, fitting->samples, DEEPEST, fitting->setting.first, 1, error);
    g_autofree float *gradients = g_new(float, self.count);
    for (int tree = 0; grown && tree < FOREST_TREES; tree++) {
        g_autofree float *draws = g_new0(float, self.count);
        for (size_t i = 0; i < self.count; i++) {
            draws[fl_random_below(fitting->random, self.count)]++;
        }
        for (size_t i = 0; i < self.count; i++) {
            gradients[i] = -draws[i] * self.targets[i];
            draws[i] = draws[i] > 0 ? draws[i] : -1;
        }
        grown = check(
            XGBoosterBoostOneIter(self.booster, self.matrix, gradients, draws, self.count), error);
    }
    return grown ? copy_trees(&self, FOREST_TREES, 1.0 / FOREST_TREES, error) : NULL;
}
