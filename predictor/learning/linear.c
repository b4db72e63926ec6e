/* The regressors that need the normal equations alone. */
#include "predictor/learning/regressors.h"

#include <float.h>
#include <math.h>

fl_fit *fl_weighted_ridge(const fl_samples *samples, const double *weights, double ridge,
                          fl_error *error) {
    g_auto(fl_normal_equations) equations = fl_normal_equations_of(samples, weights);
    return fl_solve_symmetric(equations.matrix, ridge, equations.vector, samples->width, error)
               ? fl_line_through(&equations, equations.vector)
               : NULL;
}

fl_fit *fl_fit_ridge(const fl_fitting *fitting, fl_error *error) {
    return fl_weighted_ridge(fitting->samples, NULL, fitting->setting.first, error);
}

/* Ridge regression in the basis of the eigenvectors, where each slope stands alone. */
typedef struct {
    const fl_normal_equations *equations; /* its matrix holds the eigenvectors */
    const double *eigenvalues;
    double total_squares; /* of the centred targets */
} spectrum;

typedef struct {
    double freedom; /* the effective number of slopes */
    double residual_squares;
} ridge_summary;

static ridge_summary solve_spectrum(const spectrum *problem, double ridge, double *slopes) {
    const size_t width = problem->equations->width;
    ridge_summary summary = {0, problem->total_squares};
    memset(slopes, 0, width * sizeof *slopes);
    for (size_t i = 0; i < width; i++) {
        const double *direction = problem->equations->matrix + i * width;
        const double eigenvalue = fmax(0, problem->eigenvalues[i]);
        const double pull = fl_dot(direction, problem->equations->vector, width);
        const double slope = pull / (eigenvalue + ridge);
        fl_add_scaled(slopes, slope, direction, width);
        summary.freedom += eigenvalue / (eigenvalue + ridge);
        summary.residual_squares -= slope * (2 * pull - slope * eigenvalue);
    }
    summary.residual_squares = fmax(0, summary.residual_squares);
    return summary;
}

/* MacKay's updates of the precisions of the noise and the slopes, under vague gamma priors. */
fl_fit *fl_fit_bayesian_ridge(const fl_fitting *fitting, fl_error *error) {
    const fl_samples *samples = fitting->samples;
    const size_t width = samples->width;
    g_auto(fl_normal_equations) equations = fl_normal_equations_of(samples, NULL);
    g_autofree double *eigenvalues = g_new(double, width);
    if (!fl_decompose_symmetric(equations.matrix, eigenvalues, width, error)) {
        return NULL;
    }
    const double count = (double)samples->count;
    const double variance = fl_variance_of(samples->targets, samples->count, 1);
    const spectrum problem = {&equations, eigenvalues, count * variance};
    const double prior = 2e-6;
    g_autofree double *slopes = g_new(double, width);
    g_autofree double *earlier = g_new0(double, width);
    double ridge = variance + DBL_EPSILON;
    for (int round = 0; round < 300; round++) {
        const ridge_summary summary = solve_spectrum(&problem, ridge, slopes);
        const double of_slopes =
            (summary.freedom + prior) / (fl_dot(slopes, slopes, width) + prior);
        const double of_noise =
            (fmax(0, count - summary.freedom) + prior) / (summary.residual_squares + prior);
        ridge = of_slopes / of_noise;
        double change = 0;
        for (size_t i = 0; i < width; i++) {
            change += fabs(slopes[i] - earlier[i]);
            earlier[i] = slopes[i];
        }
        if (round > 0 && change < 1e-3) {
            break;
        }
    }
    solve_spectrum(&problem, ridge, slopes);
    return fl_line_through(&equations, slopes);
}

/* Coordinate descent. The lasso is the net with no L2 part. */
fl_fit *fl_fit_elastic_net(const fl_fitting *fitting, G_GNUC_UNUSED fl_error *error) {
    const size_t width = fitting->samples->width;
    const double penalty = fitting->setting.first * (double)fitting->samples->count;
    const double absolute = penalty * fitting->setting.second;
    g_auto(fl_normal_equations) equations = fl_normal_equations_of(fitting->samples, NULL);
    g_autofree double *slopes = g_new0(double, width);
    double *unexplained = equations.vector; /* X'(y - X slopes) */
    double change = INFINITY;
    for (int sweep = 0; sweep < 1000 && change > 1e-7; sweep++) {
        change = 0;
        for (size_t i = 0; i < width; i++) {
            const double *row = equations.matrix + i * width;
            const double pull = unexplained[i] + row[i] * slopes[i];
            const double excess = fabs(pull) - absolute;
            const double slope =
                excess > 0 ? copysign(excess, pull) / (row[i] + penalty - absolute) : 0;
            if (slope != slopes[i]) {
                fl_add_scaled(unexplained, slopes[i] - slope, row, width);
            }
            change = fmax(change, fabs(slope - slopes[i]));
            slopes[i] = slope;
        }
    }
    return fl_line_through(&equations, slopes);
}
