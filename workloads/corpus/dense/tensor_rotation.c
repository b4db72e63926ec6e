/* Rotates each axis of a tensor. Its norm must be kept, and a slice is printed. */
#include "workloads/corpus/support.h"

enum {
    N = 14
};

/* Contracts the last axis, and moves it to the front. */
static void contract(int n, double (*basis)[N], double (*in)[N][N], double (*out)[N][N]) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            for (int mode = 0; mode < n; mode++) {
                double sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += basis[mode][k] * in[i][j][k];
                }
                out[mode][i][j] = sum;
            }
        }
    }
}

int main(void) {
    static double basis[N][N], tensors[2][N][N][N];
    double before = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            basis[i][j] = sqrt(2.0 / (N + 1)) * sin(PI * (i + 1) * (j + 1) / (N + 1));
            for (int k = 0; k < N; k++) {
                tensors[0][i][j][k] = (i * j + k) % 13 / 13.0;
                before += tensors[0][i][j][k] * tensors[0][i][j][k];
            }
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        contract(at_run_time(N), basis, tensors[axis % 2], tensors[(axis + 1) % 2]);
    }
    double after = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            for (int k = 0; k < N; k++) {
                after += tensors[1][i][j][k] * tensors[1][i][j][k];
            }
            printf("%.3f\n", tensors[1][i][j][0]);
        }
    }
    return verdict(near(after / before, 1, 1e-6));
}
