/* Lanczos's method on a list of edges. A torus's Laplacian has 8 as its largest eigenvalue. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 16,
    N = SIDE * SIDE,
    STEPS = 56
};

static double diagonal[STEPS], beside[STEPS + 1];

static void reduce(int (*edges)[2]) {
    double *before = NEW(double, N);
    double *now = NEW(double, N);
    now[0] = 1;
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < N; i++) {
            before[i] *= -beside[step];
        }
        for (int e = 0; e < 2 * N; e++) {
            const double flow = now[edges[e][0]] - now[edges[e][1]];
            before[edges[e][0]] += flow;
            before[edges[e][1]] -= flow;
        }
        for (int i = 0; i < N; i++) {
            diagonal[step] += before[i] * now[i];
        }
        double norm = 0;
        for (int i = 0; i < N; i++) {
            before[i] -= diagonal[step] * now[i];
            norm += before[i] * before[i];
        }
        beside[step + 1] = sqrt(norm);
        for (int i = 0; i < N; i++) {
            before[i] /= beside[step + 1];
        }
        SWAP(double *, before, now);
    }
    free(before);
    free(now);
}

static bool is_above_all(double bound) {
    double pivot = -1;
    for (int i = 0; i < STEPS && pivot < 0; i++) {
        pivot = diagonal[i] - bound - beside[i] * beside[i] / pivot;
    }
    return pivot < 0;
}

int main(void) {
    int edges[2 * N][2];
    for (int i = 0; i < N; i++) {
        edges[i][0] = edges[N + i][0] = i;
        edges[i][1] = i - i % SIDE + (i + 1) % SIDE;
        edges[N + i][1] = (i + SIDE) % N;
    }
    reduce(edges);
    return verdict(is_above_all(8 + 1e-10) && !is_above_all(8 - 1e-10));
}
