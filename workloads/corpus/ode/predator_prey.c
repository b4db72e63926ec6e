/* Bogacki and Shampine's adaptive steps on Lotka and Volterra's model. Its invariant must hold. */
#include "workloads/corpus/support.h"

typedef struct {
    double prey, predators;
} state;

static state slope(state s) {
    return (state){s.prey * (1.5 - s.predators), s.predators * (s.prey - 3)};
}

static state moved(state s, state rate, double step) {
    return (state){s.prey + step * rate.prey, s.predators + step * rate.predators};
}

static double invariant(state s) {
    return s.prey - 3 * log(s.prey) + s.predators - 1.5 * log(s.predators);
}

int main(void) {
    const state start = {10, 5};
    state now = start;
    double step = 0.01;
    for (double time = 0; time < 30;) {
        const state first = slope(now);
        const state second = slope(moved(now, first, step / 2));
        const state third = slope(moved(now, second, step * 3 / 4));
        const state next =
            moved(moved(moved(now, first, step * 2 / 9), second, step / 3), third, step * 4 / 9);
        const state rough =
            moved(moved(moved(moved(now, first, step * 7 / 24), second, step / 4), third, step / 3),
                  slope(next), step / 8);
        const double error = hypot(next.prey - rough.prey, next.predators - rough.predators) / 1e-7;
        if (error <= 1) {
            now = next;
            time += step;
        }
        step *= fmin(2, fmax(0.2, 0.9 / cbrt(error)));
    }
    return verdict(near(invariant(now), invariant(start), 1e-4));
}
