/* Regressors that keep their samples, and weigh them by distance. */
#include "predictor/learning/regressors.h"

#include <math.h>
#include <svm.h>

static void say_nothing(G_GNUC_UNUSED const char *text) {
}

void fl_silence_libsvm(void) {
    svm_set_print_string_function(say_nothing);
}

static double gamma_of(const fl_fitting *fitting) {
    const fl_samples *samples = fitting->samples;
    const double variance = fl_variance_of(samples->inputs, samples->count * samples->width, 1);
    return fitting->setting.second / (variance > 0 ? (double)samples->width * variance : 1);
}

static void add_sample(fl_fit *fit, double weight, const fl_samples *samples, size_t row) {
    fl_fit_add(fit, weight);
    fl_fit_add_all(fit, fl_samples_row(samples, row), samples->width);
}

static fl_fit *fit_support_vectors(const fl_fitting *fitting, int kind) {
    const fl_samples *samples = fitting->samples;
    const size_t length = samples->width + 1; /* an index of -1 ends a row */
    g_autofree struct svm_node *nodes = g_new(struct svm_node, samples->count * length);
    g_autofree struct svm_node **rows = g_new(struct svm_node *, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        rows[i] = nodes + i * length;
        for (size_t j = 0; j < samples->width; j++) {
            rows[i][j] = (struct svm_node){(int)j + 1, fl_samples_row(samples, i)[j]};
        }
        rows[i][samples->width] = (struct svm_node){-1, 0};
    }
    const struct svm_problem problem = {(int)samples->count, samples->targets, rows};
    const struct svm_parameter parameters = {.svm_type = kind,
                                             .kernel_type = RBF,
                                             .gamma = gamma_of(fitting),
                                             .cache_size = 64,
                                             .eps = 1e-3,
                                             .C = fitting->setting.first,
                                             .nu = 0.5,
                                             .p = 0.1,
                                             .shrinking = 1};
    struct svm_model *model = svm_train(&problem, &parameters);
    fl_fit *fit = fl_fit_new(FL_FORM_KERNEL, -model->rho[0]);
    fl_fit_add(fit, parameters.gamma);
    for (int i = 0; i < model->l; i++) {
        add_sample(fit, model->sv_coef[0][i], samples, (size_t)model->sv_indices[i] - 1);
    }
    svm_free_and_destroy_model(&model);
    return fit;
}

fl_fit *fl_fit_svr(const fl_fitting *fitting, G_GNUC_UNUSED fl_error *error) {
    return fit_support_vectors(fitting, EPSILON_SVR);
}

fl_fit *fl_fit_nu_svr(const fl_fitting *fitting, G_GNUC_UNUSED fl_error *error) {
    return fit_support_vectors(fitting, NU_SVR);
}

/* It has no intercept. */
fl_fit *fl_fit_kernel_ridge(const fl_fitting *fitting, fl_error *error) {
    const fl_samples *samples = fitting->samples;
    const size_t count = samples->count;
    const double gamma = gamma_of(fitting);
    g_autofree double *products = fl_row_products(samples, 0);
    g_autofree double *matrix = g_new(double, count *count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            const double product = products[i * count + j];
            const double distance =
                products[i * (count + 1)] + products[j * (count + 1)] - 2 * product;
            matrix[i * count + j] = gamma > 0 ? exp(-gamma * distance) : product;
        }
    }
    g_autofree double *weights = g_memdup2(samples->targets, count * sizeof(double));
    if (!fl_solve_symmetric(matrix, fitting->setting.first, weights, count, error)) {
        return NULL;
    }
    fl_fit *fit = fl_fit_new(gamma > 0 ? FL_FORM_KERNEL : FL_FORM_LINEAR, 0);
    if (gamma > 0) {
        fl_fit_add(fit, gamma);
        for (size_t i = 0; i < count; i++) {
            add_sample(fit, weights[i], samples, i);
        }
        return fit;
    }
    g_array_set_size(fit->numbers, (guint)samples->width + 1);
    for (size_t i = 0; i < count; i++) {
        fl_add_scaled(fl_doubles(fit->numbers) + 1, weights[i], fl_samples_row(samples, i),
                      samples->width);
    }
    return fit;
}

fl_fit *fl_fit_neighbours(const fl_fitting *fitting, G_GNUC_UNUSED fl_error *error) {
    fl_fit *fit = fl_fit_new(FL_FORM_NEIGHBOURS, fitting->setting.first);
    for (size_t i = 0; i < fitting->samples->count; i++) {
        add_sample(fit, fitting->samples->targets[i], fitting->samples, i);
    }
    return fit;
}
