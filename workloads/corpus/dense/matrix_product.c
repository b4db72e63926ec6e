/* A product of float matrices, checked by Freivalds's random vector. */
#include "workloads/corpus/support.h"

static void multiply(int rows, int inner, int columns, const float *a, const float *b, float *c) {
    for (int i = 0; i < rows; i++) {
        for (int k = 0; k < inner; k++) {
            for (int j = 0; j < columns; j++) {
                c[i * columns + j] += a[i * inner + k] * b[k * columns + j];
            }
        }
    }
}

static void apply(int n, const float *matrix, const double *in, double *out) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            out[i] += matrix[i * n + j] * in[j];
        }
    }
}

int main(void) {
    const int n = at_run_time(72);
    float *a = NEW(float, n *n);
    float *b = NEW(float, n *n);
    float *c = NEW(float, n *n);
    for (int i = 0; i < n * n; i++) {
        a[i] = (i * 7 % 31) / 31.0F;
        b[i] = (i * 5 % 43) / 43.0F - 0.5F;
    }
    multiply(n, n, n, a, b, c);
    double *probe = NEW(double, n);
    double *half = NEW(double, n);
    double *expected = NEW(double, n);
    double *found = NEW(double, n);
    for (int i = 0; i < n; i++) {
        probe[i] = 1 + random_unit();
    }
    apply(n, b, probe, half);
    apply(n, a, half, expected);
    apply(n, c, probe, found);
    bool passed = true;
    for (int i = 0; i < n; i++) {
        passed &= near(found[i], expected[i], 1e-4);
    }
    return verdict(passed);
}
