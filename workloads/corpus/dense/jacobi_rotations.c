/* Eigenvalues by Jacobi's rotations. They must keep the trace and the Frobenius norm. */
#include "workloads/corpus/support.h"

enum {
    N = 20
};

static double a[N][N];

static void rotate(int p, int q) {
    const double angle = atan(2 * a[p][q] / (a[q][q] - a[p][p])) / 2;
    const double c = cos(angle);
    const double s = sin(angle);
    for (int k = 0; k < N; k++) {
        const double left = a[k][p];
        a[k][p] = c * left - s * a[k][q];
        a[k][q] = s * left + c * a[k][q];
    }
    for (int k = 0; k < N; k++) {
        const double upper = a[p][k];
        a[p][k] = c * upper - s * a[q][k];
        a[q][k] = s * upper + c * a[q][k];
    }
}

int main(void) {
    double trace = 0;
    double squares = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            a[i][j] = a[j][i] = random_unit();
            squares += (i == j ? 1 : 2) * a[i][j] * a[i][j];
        }
        trace += a[i][i];
    }
    for (int sweep = 0, rotations = 1; sweep < 30 && rotations; sweep++) {
        rotations = 0;
        for (int p = 0; p < N; p++) {
            for (int q = p + 1; q < N; q++) {
                if (fabs(a[p][q]) > 1e-9) {
                    rotate(p, q);
                    rotations++;
                }
            }
        }
    }
    for (int i = 0; i < N; i++) {
        trace -= a[i][i];
        squares -= a[i][i] * a[i][i];
    }
    return verdict(near(trace, 0, 1e-9) && near(squares, 0, 1e-9));
}
