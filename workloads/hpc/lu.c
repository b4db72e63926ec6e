/* Blocked, right-looking LU factorisation in place, one panel a step. The matrix is diagonally
 * dominant, so it needs no pivoting. */
#include "workloads/hpc/common.h"

enum {
    PANEL = 32,
    TILE_ROWS = 4, /* a tile's sums fill eight AVX2 registers */
    TILE_COLUMNS = 8
};

typedef struct {
    size_t n;
    size_t done; /* rows and columns that are factorised */
    double norm; /* of A, by rows */
    bool recording;
    double *factors; /* [n][n]: L below the diagonal, U on and above it, and what is left of A */
    double *packed;  /* [n / TILE_COLUMNS][PANEL][TILE_COLUMNS]: the panel's rows of U */
    double *weights;
    double *weighted_rows;  /* A weights */
    double *weighted_upper; /* U weights */
    double *original;
    double *b;
} factorisation;

FL_BODY double *corner(const factorisation *a) {
    return a->factors + a->done * (a->n + 1);
}

FL_BODY void diagonal_block(size_t only, const factorisation *a) {
    (void)only;
    for (size_t k = 0; k < PANEL; k++) {
        const double *pivot_row = corner(a) + k * a->n;
        for (size_t i = k + 1; i < PANEL; i++) {
            double *row = corner(a) + i * a->n;
            const double multiplier = row[k] / pivot_row[k];
            row[k] = multiplier;
            for (size_t j = k + 1; j < PANEL; j++) {
                row[j] -= multiplier * pivot_row[j];
            }
        }
    }
}
FL_MAP(diagonal_block, factorisation)

/* Forward substitution on TILE_COLUMNS lines at once: columns right of the diagonal block, with
 * its L; or rows below it, with its U. `solved` is [PANEL][TILE_COLUMNS]. */
FL_BODY void substitute(const factorisation *a, size_t tile, bool below, double *solved) {
    const size_t along = below ? 1 : a->n;
    const size_t across = below ? a->n : 1;
    double *lines = corner(a) + (PANEL + tile * TILE_COLUMNS) * across;
    for (size_t j = 0; j < PANEL; j++) {
        double sums[TILE_COLUMNS];
        for (size_t c = 0; c < TILE_COLUMNS; c++) {
            sums[c] = lines[j * along + c * across];
        }
        for (size_t k = 0; k < j; k++) {
            const double factor = corner(a)[j * along + k * across];
            IN_VECTORS for (size_t c = 0; c < TILE_COLUMNS; c++) {
                sums[c] -= factor * solved[k * TILE_COLUMNS + c];
            }
        }
        const double pivot = below ? corner(a)[j * (a->n + 1)] : 1;
        for (size_t c = 0; c < TILE_COLUMNS; c++) {
            solved[j * TILE_COLUMNS + c] = lines[j * along + c * across] = sums[c] / pivot;
        }
    }
}

FL_BODY void panel(size_t tile, const factorisation *a) {
    double lower[PANEL * TILE_COLUMNS];
    substitute(a, tile, false, a->packed + tile * PANEL * TILE_COLUMNS);
    substitute(a, tile, true, lower);
}
FL_MAP(panel, factorisation)

FL_BODY void update(size_t tile_row, size_t tile_column, const factorisation *a) {
    double *lower = corner(a) + (PANEL + tile_row * TILE_ROWS) * a->n;
    double *tile = lower + PANEL + tile_column * TILE_COLUMNS;
    const double *upper = a->packed + tile_column * PANEL * TILE_COLUMNS;
    double sums[TILE_ROWS][TILE_COLUMNS] = {{0}};
    for (size_t k = 0; k < PANEL; k++) {
        for (size_t r = 0; r < TILE_ROWS; r++) {
            IN_VECTORS for (size_t c = 0; c < TILE_COLUMNS; c++) {
                sums[r][c] += lower[r * a->n + k] * upper[k * TILE_COLUMNS + c];
            }
        }
    }
    for (size_t r = 0; r < TILE_ROWS; r++) {
        IN_VECTORS for (size_t c = 0; c < TILE_COLUMNS; c++) {
            tile[r * a->n + c] -= sums[r][c];
        }
    }
}
FL_MAP_2D(update, factorisation)

FL_BODY double dot(const double *left, const double *right, size_t begin, size_t end) {
    double lanes[TILE_COLUMNS] = {0};
    for (; begin + TILE_COLUMNS <= end; begin += TILE_COLUMNS) {
        IN_VECTORS for (size_t c = 0; c < TILE_COLUMNS; c++) {
            lanes[c] += left[begin + c] * right[begin + c];
        }
    }
    double sum = 0;
    for (size_t c = 0; c < TILE_COLUMNS; c++) {
        sum += lanes[c] + (begin + c < end ? left[begin + c] * right[begin + c] : 0);
    }
    return sum;
}

/* Rows that are not yet factorised count as rows of U, under a unit diagonal in L. */
FL_BODY void upper_sums(size_t i, const factorisation *a) {
    const size_t split = i < a->done ? i : a->done;
    a->weighted_upper[i] = dot(a->factors + i * a->n, a->weights, split, a->n);
}
FL_MAP(upper_sums, factorisation)

/* The threshold is the textbook bound on the rounding of a dot product of n terms. */
FL_BODY double wrong_rows(size_t i, const factorisation *a) {
    const size_t split = i < a->done ? i : a->done;
    const double sum =
        a->weighted_upper[i] + dot(a->factors + i * a->n, a->weighted_upper, 0, split);
    if (a->recording) {
        a->weighted_rows[i] = sum;
    }
    return fabs(sum - a->weighted_rows[i]) <= (double)a->n * DBL_EPSILON / 2 * a->norm ? 0 : 1;
}
FL_SUM(wrong_rows, factorisation)

static void fill(fl_setup *setup, factorisation *a) {
    const size_t n = a->n;
    double *solution = (double *)fl_temporary(setup, n * sizeof *solution);
    for (size_t i = 0; i < n; i++) {
        solution[i] = random_weight(setup);
        a->weights[i] = random_weight(setup);
    }
    for (size_t i = 0; i < n; i++) {
        double *row = a->original + i * n;
        double magnitude = 0;
        for (size_t j = 0; j < n; j++) {
            row[j] = fl_uniform(setup, -0.5, 0.5);
            magnitude += fabs(row[j]);
        }
        row[i] = magnitude;
        a->norm = fmax(a->norm, 2 * magnitude);
        for (size_t j = 0; j < n; j++) {
            a->b[i] += row[j] * solution[j];
        }
    }
    memcpy(a->factors, a->original, n * n * sizeof *a->factors);
}

static void set_up(fl_setup *setup, void *state) {
    factorisation *a = (factorisation *)state;
    const size_t n = size_in_units(setup, "n", setup->large ? 2016 : 416, PANEL, 1 << 16);
    a->n = n;
    fl_buffer(setup, &a->factors, "matrix", FL_F64, n * n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->packed, "packed", FL_F64, n * PANEL, FL_ROLE_SCRATCH);
    fl_buffer(setup, &a->weights, "weights", FL_F64, n, FL_ROLE_CHECKSUM);
    fl_buffer(setup, &a->weighted_rows, "weighted_rows", FL_F64, n, FL_ROLE_CHECKSUM);
    fl_buffer(setup, &a->weighted_upper, "weighted_upper", FL_F64, n, FL_ROLE_SCRATCH);
    fl_buffer(setup, &a->original, "original", FL_F64, n * n, FL_ROLE_REFERENCE);
    fl_buffer(setup, &a->b, "b", FL_F64, n, FL_ROLE_REFERENCE);
    fill(setup, a);
    const double cells = (double)(n * n);
    setup->step_operations = 2 * cells * (double)PANEL / 3;
    setup->step_bytes = 16 * cells / 3;
    setup->check_operations = 2 * cells;
}

static bool step(fl_stepper *run, void *state) {
    factorisation *a = (factorisation *)state;
    const size_t rest = a->n - a->done - PANEL;
    map_diagonal_block(run, 1, a);
    map_panel(run, rest / TILE_COLUMNS, a);
    map_update(run, rest / TILE_ROWS, rest / TILE_COLUMNS, a);
    a->done += PANEL;
    return rest > 0;
}

static double dot_on_host(const double *left, const double *right, size_t count) {
    double sum = 0;
    SUM_IN_ANY_ORDER for (size_t j = 0; j < count; j++) {
        sum += left[j] * right[j];
    }
    return sum;
}

/* Solves A x = b with the factors, and applies HPL's test of the scaled residual. */
static double verify(const void *state) {
    const factorisation *a = (const factorisation *)state;
    const size_t n = a->n;
    double *x = (double *)calloc(n, sizeof *x);
    if (!x) {
        return NAN;
    }
    for (size_t i = 0; i < n; i++) {
        x[i] = a->b[i] - dot_on_host(a->factors + i * n, x, i);
    }
    for (size_t i = n; i-- > 0;) {
        const double *diagonal = a->factors + i * (n + 1);
        x[i] = (x[i] - dot_on_host(diagonal + 1, x + i + 1, n - i - 1)) / *diagonal;
    }
    double residual = 0;
    double x_norm = 0;
    double b_norm = 0;
    for (size_t i = 0; i < n; i++) {
        residual = worse(residual, fabs(a->b[i] - dot_on_host(a->original + i * n, x, n)));
        x_norm = worse(x_norm, fabs(x[i]));
        b_norm = worse(b_norm, fabs(a->b[i]));
    }
    free(x);
    return residual / (a->norm * x_norm + b_norm) / (16 * (double)n * DBL_EPSILON / 2);
}

/* L (U w) = A w in every row, at every step. */
static bool check(fl_stepper *run, void *state) {
    factorisation *a = (factorisation *)state;
    a->recording = run->step == 0;
    map_upper_sums(run, a->n, a);
    return sum_wrong_rows(run, a->n, a) == 0;
}

FL_NAMED_KERNEL(lu) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(factorisation),
    .criterion = "the scaled residual of a solve with the factors below 16, as in HPL",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
