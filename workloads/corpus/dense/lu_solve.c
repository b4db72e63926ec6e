/* Gaussian elimination with partial pivoting, on rows by pointer; the residual must be tiny. */
#include "workloads/corpus/support.h"

static void eliminate(double **rows, int n) {
    for (int k = 0; k < n; k++) {
        int pivot = k;
        for (int i = k + 1; i < n; i++) {
            if (fabs(rows[i][k]) > fabs(rows[pivot][k])) {
                pivot = i;
            }
        }
        SWAP(double *, rows[k], rows[pivot]);
        for (int i = k + 1; i < n; i++) {
            const double factor = rows[i][k] / rows[k][k];
            for (int j = k + 1; j <= n; j++) {
                rows[i][j] -= factor * rows[k][j];
            }
        }
    }
}

int main(void) {
    const int n = at_run_time(64);
    double *system = NEW(double, n *(n + 1)); /* the last column is the right-hand side */
    double **rows = NEW(double *, n);
    double *x = NEW(double, n);
    for (int i = 0; i < n * (n + 1); i++) {
        system[i] = random_unit() - 0.5;
    }
    for (int i = 0; i < n; i++) {
        rows[i] = memcpy(NEW(double, n + 1), system + i * (n + 1), (n + 1) * sizeof(double));
    }
    eliminate(rows, n);
    for (int i = n - 1; i >= 0; i--) {
        double sum = rows[i][n];
        for (int j = i + 1; j < n; j++) {
            sum -= rows[i][j] * x[j];
        }
        x[i] = sum / rows[i][i];
    }
    bool passed = true;
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++) {
            sum += system[i * (n + 1) + j] * x[j];
        }
        passed &= near(sum, system[i * (n + 1) + n], 1e-11);
    }
    return verdict(passed);
}
