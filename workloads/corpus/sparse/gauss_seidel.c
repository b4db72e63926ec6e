/* Gauss-Seidel sweeps over rows of fixed width, until they settle. The residual is checked. */
#include "workloads/corpus/support.h"

enum {
    WIDTH = 6
};

typedef struct {
    int columns[WIDTH];
    double values[WIDTH];
    double diagonal;
    double target;
} row;

static double defect(const row *equation, const double *x, double own) {
    double sum = equation->target - equation->diagonal * own;
    for (int k = 0; k < WIDTH; k++) {
        sum -= equation->values[k] * x[equation->columns[k]];
    }
    return sum;
}

int main(void) {
    const int n = at_run_time(300);
    row *rows = NEW(row, n);
    double *x = NEW(double, n);
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < WIDTH; k++) {
            rows[i].columns[k] = random_below(n);
            rows[i].values[k] = -random_unit();
            rows[i].diagonal -= 1.15 * rows[i].values[k];
        }
        rows[i].target = random_unit();
    }
    double change = 1;
    for (int sweep = 0; sweep < 150 && change > 1e-5; sweep++) {
        change = 0;
        for (int i = 0; i < n; i++) {
            const double step = defect(&rows[i], x, x[i]) / rows[i].diagonal;
            x[i] += step;
            change += fabs(step);
        }
    }
    bool passed = true;
    for (int i = 0; i < n; i++) {
        passed &= near(defect(&rows[i], x, x[i]), 0, 1e-5);
    }
    free(rows);
    free(x);
    return verdict(passed);
}
