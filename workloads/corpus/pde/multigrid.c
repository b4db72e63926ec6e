/* Multigrid V-cycles on Poisson's equation, against a solution that the grid holds exactly. */
#include "workloads/corpus/support.h"

static void smooth(int n, double *u, const double *load) {
    for (int colour = 1; colour <= 4; colour++) {
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2) {
                u[i * n + j] = (load[i * n + j] + u[i * n + j - 1] + u[i * n + j + 1] +
                                u[(i - 1) * n + j] + u[(i + 1) * n + j]) /
                               4;
            }
        }
    }
}

static void cycle(int n, double *u, const double *load) {
    smooth(n, u, load);
    if (n == 3) {
        return;
    }
    const int m = n / 2 + 1;
    double *defect = NEW(double, m *m);
    double *error = NEW(double, m *m);
    for (int i = 1; i < m - 1; i++) {
        for (int j = 1; j < m - 1; j++) {
            const int at =
                2 * i * n + 2 * j; /* half weighting: smoothing leaves its neighbours no defect */
            defect[i * m + j] =
                2 * (load[at] + u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - 4 * u[at]);
        }
    }
    cycle(m, error, defect);
    for (int i = 1; i < n - 1; i++) {
        for (int j = 1; j < n - 1; j++) {
            u[i * n + j] +=
                (error[i / 2 * m + j / 2] + error[i / 2 * m + (j + 1) / 2] +
                 error[(i + 1) / 2 * m + j / 2] + error[(i + 1) / 2 * m + (j + 1) / 2]) /
                4;
        }
    }
    smooth(n, u, load);
    free(defect);
    free(error);
}

int main(void) {
    const int n = at_run_time(33);
    double *u = NEW(double, n *n);
    double *load = NEW(double, n *n);
    double *arch = NEW(double, n);
    for (int i = 0; i < n; i++) {
        arch[i] = 4.0 * i * (n - 1 - i) / ((n - 1) * (n - 1));
    }
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            load[i * n + j] = 8 * (arch[i] + arch[j]) / ((n - 1) * (n - 1));
        }
    }
    for (int round = 0; round < 7; round++) {
        cycle(n, u, load);
    }
    bool passed = true;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            passed &= near(u[i * n + j], arch[i] * arch[j], 1e-8);
        }
    }
    return verdict(passed);
}
