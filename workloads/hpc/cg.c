/* Conjugate gradients on a sparse matrix, one iteration a step. The matrix is the 27-point
 * Laplacian on a cube, or comes from a Matrix Market file. */
#include "workloads/hpc/common.h"
#include "workloads/hpc/matrix_market.h"

typedef struct {
    size_t rows;
    size_t entries;
    size_t most_iterations;
    double allowed_residual;
    double weighted_b;
    double r_squared;
    double alpha;
    double beta;
    int32_t *row_start; /* [rows + 1] */
    int32_t *columns;
    double *values;
    double *x;
    double *r;
    double *p;
    double *q;
    double *weights;
    double *weighted_columns; /* A^T weights */
    double *b;
} solver;

/* q = A p, and its part of p . q */
FL_BODY double product(size_t row, const solver *a) {
    const size_t end = fl_index(a->row_start[row + 1], a->entries + 1);
    double sum = 0;
    for (size_t k = fl_index(a->row_start[row], a->entries + 1); k < end; k++) {
        sum += a->values[k] * a->p[fl_index(a->columns[k], a->rows)];
    }
    a->q[row] = sum;
    return a->p[row] * sum;
}
FL_SUM(product, solver)

FL_BODY double descent(size_t i, const solver *a) {
    const double r = a->r[i] - a->alpha * a->q[i];
    a->x[i] += a->alpha * a->p[i];
    a->r[i] = r;
    return r * r;
}
FL_SUM(descent, solver)

FL_BODY void direction(size_t i, const solver *a) {
    a->p[i] = a->r[i] + a->beta * a->p[i];
}
FL_MAP(direction, solver)

FL_BODY double weighted(size_t i, const solver *a) {
    return a->weights[i] * a->r[i] + a->weighted_columns[i] * a->x[i];
}
FL_SUM(weighted, solver)

FL_BODY double squared_term(size_t i, const solver *a) {
    const double term = a->weighted_columns[i] * a->x[i];
    return term * term;
}
FL_SUM(squared_term, solver)

static fl_sparse laplacian(fl_setup *setup, int32_t n) {
    const int32_t rows = n * n * n;
    fl_sparse matrix = {(size_t)rows, 0, NULL};
    matrix.entries = (fl_entry *)fl_temporary(setup, 27 * matrix.rows * sizeof(fl_entry));
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t near = 0; near < 27; near++) {
            const int32_t x = row % n + near % 3 - 1;
            const int32_t y = row / n % n + near / 3 % 3 - 1;
            const int32_t z = row / n / n + near / 9 - 1;
            if (x >= 0 && x < n && y >= 0 && y < n && z >= 0 && z < n) {
                const int32_t column = (z * n + y) * n + x;
                const fl_entry entry = {row, column, row == column ? 26.0 : -1.0};
                matrix.entries[matrix.count++] = entry;
            }
        }
    }
    return matrix;
}

static fl_sparse choose_matrix(fl_setup *setup) {
    size_t bytes = 0;
    const char *text = fl_file(setup, "matrix", &bytes);
    return text ? fl_read_matrix_market(setup, text, bytes)
                : laplacian(setup, (int32_t)fl_size(setup, "n", setup->large ? 48 : 16, 2, 400));
}

static void declare_buffers(fl_setup *setup, solver *a) {
    fl_buffer(setup, &a->row_start, "row_start", FL_I32, a->rows + 1, FL_ROLE_INPUT);
    fl_buffer(setup, &a->columns, "columns", FL_I32, a->entries, FL_ROLE_INPUT);
    fl_buffer(setup, &a->values, "values", FL_F64, a->entries, FL_ROLE_INPUT);
    fl_buffer(setup, &a->x, "x", FL_F64, a->rows, FL_ROLE_RESULT);
    fl_buffer(setup, &a->r, "r", FL_F64, a->rows, FL_ROLE_STATE);
    fl_buffer(setup, &a->p, "p", FL_F64, a->rows, FL_ROLE_STATE);
    fl_buffer(setup, &a->q, "q", FL_F64, a->rows, FL_ROLE_SCRATCH);
    fl_buffer(setup, &a->weights, "weights", FL_F64, a->rows, FL_ROLE_CHECKSUM);
    fl_buffer(setup, &a->weighted_columns, "weighted_columns", FL_F64, a->rows, FL_ROLE_CHECKSUM);
    fl_buffer(setup, &a->b, "b", FL_F64, a->rows, FL_ROLE_REFERENCE);
}

/* b is random, so it has a part along every eigenvector. The residual's part along one whose
 * eigenvalue is not positive cannot shrink until p . A p is not positive either. So a matrix on
 * which the run converges is positive definite. */
static void set_up(fl_setup *setup, void *state) {
    solver *a = (solver *)state;
    const fl_sparse matrix = choose_matrix(setup);
    const double tolerance = fl_real(setup, "tolerance", 1e-8, 1e-14, 1e-2);
    a->most_iterations = fl_size(setup, "iterations", 10000, 1, 100000000);
    a->rows = matrix.rows;
    a->entries = matrix.count;
    declare_buffers(setup, a);
    for (size_t i = 0; i < a->rows; i++) {
        a->b[i] = a->r[i] = a->p[i] = fl_uniform(setup, -1, 1);
        a->weights[i] = random_weight(setup);
        a->r_squared += a->b[i] * a->b[i];
    }
    for (size_t k = 0; k < a->entries; k++) {
        const fl_entry entry = matrix.entries[k];
        a->row_start[entry.row + 1] = (int32_t)k + 1;
        a->columns[k] = entry.column;
        a->values[k] = entry.value;
        a->weighted_columns[entry.column] += a->weights[entry.row] * entry.value;
    }
    a->allowed_residual = tolerance * sqrt(a->r_squared);
    setup->step_operations = 2 * (double)a->entries + 10 * (double)a->rows;
    setup->step_bytes = 12 * (double)a->entries + 92 * (double)a->rows;
    setup->check_operations = 4 * (double)a->rows;
}

/* It stops at half the tolerance, since the true residual drifts from the recurrence's. */
static bool step(fl_stepper *run, void *state) {
    solver *a = (solver *)state;
    const double curvature = sum_product(run, a->rows, a);
    if (curvature <= 0) {
        return fl_stop(run, "the matrix is not positive definite: p . A p <= 0 for a direction p");
    }
    a->alpha = a->r_squared / curvature;
    const double r_squared = sum_descent(run, a->rows, a);
    a->beta = r_squared / a->r_squared;
    a->r_squared = r_squared;
    map_direction(run, a->rows, a);
    if (!(sqrt(r_squared) > a->allowed_residual / 2)) {
        return false;
    }
    return run->step + 1 < a->most_iterations ||
           fl_stop(run, "no convergence: the matrix is not positive definite, or it needs a larger "
                        "--set iterations=N or --set tolerance=T");
}

static double verify(const void *state) {
    const solver *a = (const solver *)state;
    double squares = 0;
    for (size_t row = 0; row < a->rows; row++) {
        double residual = a->b[row];
        for (int32_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
            residual -= a->values[k] * a->x[a->columns[k]];
        }
        squares += residual * residual;
    }
    return sqrt(squares) / a->allowed_residual;
}

/* r + A x = b in every iteration, so w . r + (A^T w) . x stays at w . b. That holds every product
 * so far to the matrix as it was loaded. The threshold is a hundredth of what verification allows,
 * unless rounding can cost more: each step rounds every term of (A^T w) . x, independently. */
static bool check(fl_stepper *run, void *state) {
    solver *a = (solver *)state;
    const double sum = sum_weighted(run, a->rows, a);
    if (run->step == 0) {
        a->weighted_b = sum;
    }
    const double drift = fabs(sum - a->weighted_b);
    if (drift <= a->allowed_residual / 100) {
        return true;
    }
    const double squares = (double)(run->step + 1) * sum_squared_term(run, a->rows, a);
    return isfinite(squares) && drift <= 16 * DBL_EPSILON * sqrt(squares);
}

FL_NAMED_KERNEL(cg) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(solver),
    .criterion = "the true residual |b - Ax| / |b| within the solver's tolerance",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
