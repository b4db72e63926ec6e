/* Implicit diffusion along rows and columns in turn. A mode must shrink by its exact factor. */
#include "workloads/corpus/support.h"

enum {
    N = 32,
    STEPS = 16
};

static const double ratio = 0.8;

/* Implicit along the rows of `in`, explicit across them; `out` is transposed. */
static void half_step(int n, double (*in)[N], double (*out)[N]) {
    for (int i = 1; i < n - 1; i++) {
        double upper[N] = {0};
        double right[N] = {0};
        for (int j = 1; j < n - 1; j++) {
            const double pivot = 1 + 2 * ratio - ratio * upper[j - 1];
            upper[j] = ratio / pivot;
            right[j] =
                (in[i][j] + ratio * (in[i - 1][j] - 2 * in[i][j] + in[i + 1][j] + right[j - 1])) /
                pivot;
        }
        for (int j = n - 2; j > 0; j--) {
            out[j][i] = right[j] + upper[j] * out[j + 1][i];
        }
    }
}

int main(void) {
    double(*u)[N] = calloc(N, sizeof *u);
    double(*turned)[N] = calloc(N, sizeof *u);
    double mode[N];
    for (int i = 0; i < N; i++) {
        mode[i] = sin(PI * i / (N - 1));
    }
    for (int i = 1; i < N - 1; i++) {
        for (int j = 1; j < N - 1; j++) {
            u[i][j] = mode[i] * mode[j];
        }
    }
    for (int step = 0; step < STEPS; step++) {
        half_step(at_run_time(N), u, turned);
        half_step(at_run_time(N), turned, u);
    }
    const double damping = 2 * ratio * (1 - cos(PI / (N - 1)));
    const double factor = pow((1 - damping) / (1 + damping), 2 * STEPS);
    double squares = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            squares += pow(u[i][j] - factor * mode[i] * mode[j], 2);
        }
    }
    free(u);
    free(turned);
    return verdict(sqrt(squares) / N < 1e-10);
}
