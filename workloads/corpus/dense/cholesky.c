/* Cholesky's factor of the matrix min(i, j) + 1, scaled. It is known in closed form. */
#include "workloads/corpus/support.h"

enum {
    N = 80
};

static void factor(int n, double (*a)[N]) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            for (int k = 0; k < j; k++) {
                a[i][j] -= a[i][k] * a[j][k];
            }
            a[i][j] = j < i ? a[i][j] / a[j][j] : sqrt(a[i][j]);
        }
    }
}

int main(void) {
    double(*a)[N] = calloc(N, sizeof *a);
    double scale[N];
    for (int i = 0; i < N; i++) {
        scale[i] = 1 + random_unit();
        for (int j = 0; j <= i; j++) {
            a[i][j] = scale[i] * scale[j] * (j + 1);
        }
    }
    factor(at_run_time(N), a);
    bool passed = true;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            passed &= near(a[i][j], scale[i], 5e-3);
        }
    }
    free(a);
    return verdict(passed);
}
