/* Explicit heat flow on a plate, in floats. A sine mode must decay at the analytic rate. */
#include "workloads/corpus/support.h"

int main(void) {
    const int side = at_run_time(34);
    const int steps = 90;
    const float diffusion = 0.2F;
    float *now = NEW(float, side *side);
    float *next = NEW(float, side *side);
    float *mode = NEW(float, side);
    for (int i = 0; i < side; i++) {
        mode[i] = sin(PI * i / (side - 1));
    }
    for (int i = 0; i < side; i++) {
        for (int j = 0; j < side; j++) {
            now[i * side + j] = mode[i] * mode[j];
        }
    }
    for (int step = 0; step < steps; step++) {
        for (int i = 1; i < side - 1; i++) {
            for (int j = 1; j < side - 1; j++) {
                const int at = i * side + j;
                next[at] = now[at] + diffusion * (now[at - 1] + now[at + 1] + now[at - side] +
                                                  now[at + side] - 4 * now[at]);
            }
        }
        SWAP(float *, now, next);
    }
    const double decay = exp(-2 * PI * PI * diffusion * steps / ((side - 1) * (side - 1)));
    bool passed = true;
    for (int i = 0; i < side; i++) {
        for (int j = 0; j < side; j++) {
            passed &= near(now[i * side + j], decay * mode[i] * mode[j], 1e-3);
        }
    }
    free(now);
    free(next);
    free(mode);
    return verdict(passed);
}
