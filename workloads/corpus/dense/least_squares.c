/* Least squares by Householder's reflections. The residual must be normal to every column. */
#include "workloads/corpus/support.h"

static double dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

int main(void) {
    const int rows = at_run_time(100);
    const int columns = at_run_time(30);
    double *given = NEW(double, rows *(columns + 1)); /* by columns; the last is to be fitted */
    double *a = NEW(double, rows *(columns + 1));
    double *diagonal = NEW(double, columns);
    for (int i = 0; i < rows * (columns + 1); i++) {
        a[i] = given[i] = random_unit() - 0.5;
    }
    for (int k = 0; k < columns; k++) {
        double *normal = a + k * rows + k;
        diagonal[k] = -copysign(sqrt(dot(normal, normal, rows - k)), normal[0]);
        normal[0] -= diagonal[k];
        for (int j = k + 1; j <= columns; j++) {
            const double amount =
                dot(normal, a + j * rows + k, rows - k) / (diagonal[k] * normal[0]);
            for (int i = 0; i < rows - k; i++) {
                a[j * rows + k + i] += amount * normal[i];
            }
        }
    }
    double *x = a + columns * rows;
    double *residual = given + columns * rows;
    for (int k = columns - 1; k >= 0; k--) {
        x[k] /= diagonal[k];
        for (int i = 0; i < k; i++) {
            x[i] -= x[k] * a[k * rows + i];
        }
        for (int i = 0; i < rows; i++) {
            residual[i] -= x[k] * given[k * rows + i];
        }
    }
    bool passed = true;
    for (int k = 0; k < columns; k++) {
        passed &= near(dot(given + k * rows, residual, rows), 0, 1e-9);
    }
    return verdict(passed);
}
