/* A pulse in a box by leapfrog. Run backwards, it must return to rounding error. */
#include "workloads/corpus/support.h"

enum {
    N = 12,
    STEPS = 18
};

typedef double field[N][N][N];

static void advance(field now, field other) {
    for (int i = 1; i < N - 1; i++) {
        for (int j = 1; j < N - 1; j++) {
            for (int k = 1; k < N - 1; k++) {
                const double around = now[i - 1][j][k] + now[i + 1][j][k] + now[i][j - 1][k] +
                                      now[i][j + 1][k] + now[i][j][k - 1] + now[i][j][k + 1];
                other[i][j][k] =
                    2 * now[i][j][k] - other[i][j][k] + 0.3 * (around - 6 * now[i][j][k]);
            }
        }
    }
}

int main(void) {
    static field pressure[2];
    pressure[0][5][6][7] = pressure[1][5][6][7] = 1;
    for (int step = 0; step < STEPS; step++) {
        advance(pressure[step % 2], pressure[(step + 1) % 2]);
    }
    const bool has_spread = fabs(pressure[0][5][6][7]) < 0.5;
    for (int step = STEPS - 1; step >= 0; step--) {
        advance(pressure[step % 2], pressure[(step + 1) % 2]);
    }
    pressure[0][5][6][7] -= 1;
    double left = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            for (int k = 0; k < N; k++) {
                left += pressure[0][i][j][k] * pressure[0][i][j][k];
            }
        }
    }
    return verdict(has_spread && sqrt(left) < 1e-12);
}
