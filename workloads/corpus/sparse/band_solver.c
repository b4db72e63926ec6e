/* Elimination within a band, in floats. A planted solution must return to four digits. */
#include "workloads/corpus/support.h"

int main(void) {
    const int n = at_run_time(400);
    const int half = at_run_time(12);
    const int width = 2 * half + 1;
    float *band = NEW(float, n *width); /* entry (i, j) is at i * width + half + j - i */
    float *x = NEW(float, n);
    for (int i = 0; i < n; i++) {
        for (int j = MAX(0, i - half); j <= MIN(n - 1, i + half); j++) {
            band[i * width + half + j - i] = i == j ? 8 : -1.0F / abs(i - j);
            x[i] += band[i * width + half + j - i] * (1 + j % 4);
        }
    }
    for (int k = 0; k < n; k++) {
        const int reach = MIN(half, n - 1 - k);
        for (int i = 1; i <= reach; i++) {
            float *row = band + (k + i) * width + half - i;
            const float factor = row[0] / band[k * width + half];
            for (int j = 1; j <= reach; j++) {
                row[j] -= factor * band[k * width + half + j];
            }
            x[k + i] -= factor * x[k];
        }
    }
    bool passed = true;
    for (int k = n - 1; k >= 0; k--) {
        for (int j = 1; j <= MIN(half, n - 1 - k); j++) {
            x[k] -= band[k * width + half + j] * x[k + j];
        }
        x[k] /= band[k * width + half];
        passed &= near(x[k], 1 + k % 4, 1e-4);
    }
    return verdict(passed);
}
