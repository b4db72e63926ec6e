/* A cascade of all-pass biquads in floats. A burst must keep its energy.
 */
#include "workloads/corpus/support.h"

enum {
    SECTIONS = 6,
    SAMPLES = 5000,
    BLOCK = 100
};

typedef struct {
    float first, second;
    float delayed[2];
} biquad;

static void run(biquad *section, float *samples, int count) {
    for (int i = 0; i < count; i++) {
        const float in = samples[i];
        samples[i] = section->second * in + section->delayed[0];
        section->delayed[0] = section->first * (in - samples[i]) + section->delayed[1];
        section->delayed[1] = in - section->second * samples[i];
    }
}

int main(void) {
    biquad *sections = NEW(biquad, SECTIONS);
    float *samples = NEW(float, SAMPLES);
    for (int s = 0; s < SECTIONS; s++) {
        sections[s] = (biquad){.first = -2 * 0.9F * cosf(0.4F * (s + 1)), .second = 0.81F};
    }
    double before = 0;
    double after = 0;
    for (int i = 0; i < SAMPLES - 3 * BLOCK; i++) {
        samples[i] = random_unit() - 0.5;
        before += samples[i] * samples[i];
    }
    for (int start = 0; start < SAMPLES; start += BLOCK) {
        for (int s = 0; s < SECTIONS; s++) {
            run(&sections[s], samples + start, at_run_time(BLOCK));
        }
    }
    for (int i = 0; i < SAMPLES; i++) {
        after += samples[i] * samples[i];
    }
    free(sections);
    free(samples);
    return verdict(near(after / before, 1, 1e-5));
}
