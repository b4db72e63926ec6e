/* Minimal residual steps on an unsymmetric matrix of triplets. The true residual must fall. */
#include "workloads/corpus/support.h"

typedef struct {
    int row, column;
    float value;
} entry;

static void multiply(const entry *entries, int count, const float *in, float *out, int n) {
    memset(out, 0, n * sizeof *out);
    for (const entry *e = entries; e < entries + count; e++) {
        out[e->row] += e->value * in[e->column];
    }
}

int main(void) {
    const int n = at_run_time(300);
    const int count = 6 * n;
    entry *entries = NEW(entry, count);
    float *x = NEW(float, n);
    float *residual = NEW(float, n);
    float *image = NEW(float, n);
    for (int k = 0; k < count; k++) {
        entries[k] = k < n ? (entry){k, k, 2 + k % 5}
                           : (entry){k % n, random_below(n), k % 2 ? 0.4F : -0.3F};
    }
    for (int i = 0; i < n; i++) {
        residual[i] = 1;
    }
    for (int step = 0; step < 30; step++) {
        multiply(entries, count, residual, image, n);
        float along = 0;
        float norm = 0;
        for (int i = 0; i < n; i++) {
            along += image[i] * residual[i];
            norm += image[i] * image[i];
        }
        for (int i = 0; i < n; i++) {
            x[i] += along / norm * residual[i];
            residual[i] -= along / norm * image[i];
        }
    }
    multiply(entries, count, x, image, n);
    float squares = 0;
    for (int i = 0; i < n; i++) {
        squares += (1 - image[i]) * (1 - image[i]);
    }
    return verdict(sqrtf(squares / n) < 1e-3F);
}
