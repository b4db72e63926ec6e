/* Conjugate gradients on compressed rows, which must recover a planted solution. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 18,
    N = SIDE * SIDE
};

static int starts[N + 1], columns[5 * N];
static double values[5 * N], x[N], residual[N], direction[N], product[N], planted[N];

static void multiply(const double *in, double *out) {
    for (int row = 0; row < N; row++) {
        double sum = 0;
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            sum += values[k] * in[columns[k]];
        }
        out[row] = sum;
    }
}

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < N; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

int main(void) {
    const int offsets[] = {-SIDE, -1, 0, 1, SIDE};
    for (int row = 0, filled = 0; row < N; row++) {
        for (int k = 0; k < 5; k++) {
            if (row + offsets[k] >= 0 && row + offsets[k] < N) {
                columns[filled] = row + offsets[k];
                values[filled++] = offsets[k] ? -1 : 4.5;
            }
        }
        starts[row + 1] = filled;
        planted[row] = random_unit();
    }
    multiply(planted, residual);
    memcpy(direction, residual, sizeof direction);
    double norm = dot(residual, residual);
    for (int step = 0; step < 60 && norm > 1e-18; step++) {
        multiply(direction, product);
        const double length = norm / dot(direction, product);
        for (int i = 0; i < N; i++) {
            x[i] += length * direction[i];
            residual[i] -= length * product[i];
        }
        const double previous = norm;
        norm = dot(residual, residual);
        for (int i = 0; i < N; i++) {
            direction[i] = residual[i] + norm / previous * direction[i];
        }
    }
    bool passed = true;
    for (int i = 0; i < N; i++) {
        passed &= near(x[i], planted[i], 1e-8);
    }
    return verdict(passed);
}
