/* The dominant eigenvector by repeated products. Its residual must be small. */
#include "workloads/corpus/support.h"

int main(void) {
    const int n = at_run_time(56);
    double *a = NEW(double, n *n);
    double *vector = NEW(double, n);
    double *image = NEW(double, n);
    for (int i = 0; i < n; i++) {
        vector[i] = 1;
        for (int j = 0; j < n; j++) {
            a[i * n + j] = 1.0 / (1 + i + 2 * j);
        }
    }
    double value = 0;
    double residual = 0;
    for (int round = 0; round < 40; round++) {
        double norm = 0;
        for (int i = 0; i < n; i++) {
            image[i] = 0;
            for (int j = 0; j < n; j++) {
                image[i] += a[i * n + j] * vector[j];
            }
            norm += image[i] * image[i];
        }
        value = sqrt(norm);
        residual = 0;
        for (int i = 0; i < n; i++) {
            residual += fabs(image[i] - value * vector[i]);
            vector[i] = image[i] / value;
        }
    }
    printf("eigenvalue %.6f\n", value);
    free(a);
    free(vector);
    free(image);
    return verdict(residual < 1e-8);
}
