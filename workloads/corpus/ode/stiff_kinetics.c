/* Robertson's reactions by implicit Euler steps, against the published state at time 40. */
#include "workloads/corpus/support.h"

static void advance(double *y, double step) {
    const double old[] = {y[0], y[2]};
    double change = 1;
    for (int round = 0; round < 20 && change > 1e-13;
         round++) { /* Newton's method; mass gives y[1] */
        const double first = y[0] - old[0] - step * (1e4 * y[1] * y[2] - 0.04 * y[0]);
        const double third = y[2] - old[1] - step * 3e7 * y[1] * y[1];
        const double jacobian[2][2] = {{1 + step * (0.04 + 1e4 * y[2]), step * 1e4 * (y[2] - y[1])},
                                       {step * 6e7 * y[1], 1 + step * 6e7 * y[1]}};
        const double determinant =
            jacobian[0][0] * jacobian[1][1] - jacobian[0][1] * jacobian[1][0];
        const double move[] = {(first * jacobian[1][1] - third * jacobian[0][1]) / determinant,
                               (third * jacobian[0][0] - first * jacobian[1][0]) / determinant};
        y[0] -= move[0];
        y[2] -= move[1];
        y[1] = 1 - y[0] - y[2];
        change = fabs(move[0]) + fabs(move[1]);
    }
}

int main(void) {
    const int steps = at_run_time(3000);
    double y[] = {1, 0, 0};
    for (int k = 0; k < steps; k++) {
        advance(y, 40.0 * (2 * k + 1) / steps / steps);
    }
    return verdict(near(y[0], 0.7158271, 2e-4) && near(y[1], 9.185535e-6, 1e-8));
}
