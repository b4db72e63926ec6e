/* Gustavson's square of a sparse stochastic matrix. Its rows must still sum to one. */
#include "workloads/corpus/support.h"

typedef struct {
    int *starts;
    int *columns;
    double *values;
} matrix;

static matrix make(int rows, int entries) {
    return (matrix){NEW(int, rows + 1), NEW(int, entries), NEW(double, entries)};
}

static void square(int n, const matrix *a, matrix *result) {
    int *place = NEW(int, n); /* one past a column's latest entry */
    for (int row = 0, filled = 0; row < n; row++) {
        for (int i = a->starts[row]; i < a->starts[row + 1]; i++) {
            for (int j = a->starts[a->columns[i]]; j < a->starts[a->columns[i] + 1]; j++) {
                const int column = a->columns[j];
                if (place[column] <= result->starts[row]) {
                    result->columns[filled] = column;
                    place[column] = ++filled;
                }
                result->values[place[column] - 1] += a->values[i] * a->values[j];
            }
        }
        result->starts[row + 1] = filled;
    }
    free(place);
}

int main(void) {
    const int n = at_run_time(160);
    const int widest = 16;
    matrix a = make(n, n * widest);
    matrix result = make(n, n * n);
    for (int row = 0; row < n; row++) {
        const int width = widest - random_below(8);
        a.starts[row + 1] = a.starts[row] + width;
        for (int k = 0; k < width; k++) {
            a.columns[a.starts[row] + k] = (row + 3 * k + random_below(3)) % n;
            a.values[a.starts[row] + k] = 2.0 * (k + 1) / (width * (width + 1));
        }
    }
    square(n, &a, &result);
    bool passed = true;
    for (int row = 0; row < n; row++) {
        double sum = 0;
        for (int k = result.starts[row]; k < result.starts[row + 1]; k++) {
            sum += result.values[k];
        }
        passed &= near(sum, 1, 1e-13);
    }
    return verdict(passed);
}
