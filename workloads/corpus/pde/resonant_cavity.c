/* Yee's scheme for a cavity's fields. The magnetic divergence must stay zero; all are printed. */
#include "workloads/corpus/support.h"

int main(void) {
    const int n = at_run_time(24);
    float *electric = NEW(float, n *n);
    float *across = NEW(float, n *n);
    float *down = NEW(float, n *n);
    for (int step = 0; step < 80; step++) {
        electric[n / 3 * n + n / 2] += sinf(0.3F * step);
        for (int i = 0; i < n - 1; i++) {
            for (int j = 0; j < n - 1; j++) {
                across[i * n + j] -= 0.6F * (electric[i * n + j + 1] - electric[i * n + j]);
                down[i * n + j] += 0.6F * (electric[(i + 1) * n + j] - electric[i * n + j]);
            }
        }
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) {
                electric[i * n + j] += 0.6F * (down[i * n + j] - down[(i - 1) * n + j] -
                                               across[i * n + j] + across[i * n + j - 1]);
            }
        }
    }
    bool passed = true;
    for (int i = 0; i < n - 1; i++) {
        for (int j = 0; j < n - 1; j++) {
            passed &= near(across[(i + 1) * n + j] - across[i * n + j] + down[i * n + j + 1] -
                               down[i * n + j],
                           0, 1e-4);
            printf("%.2f%c", electric[i * n + j], j < n - 2 ? ' ' : '\n');
        }
    }
    free(electric);
    free(across);
    free(down);
    return verdict(passed);
}
