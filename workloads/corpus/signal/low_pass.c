/* A fixed-point FIR filter. It must remove a high tone, and pass a low one almost unchanged. */
#include "workloads/corpus/support.h"

enum {
    SAMPLES = 2000,
    HALF = 30,
    TAPS = 2 * HALF + 1
};

static void filter(const int16_t *in, const int16_t *taps, int count, int16_t *out) {
    for (int i = 0; i + count <= SAMPLES; i++) {
        int32_t sum = 1 << 14;
        for (int k = 0; k < count; k++) {
            sum += taps[k] * in[i + k];
        }
        out[i] = MAX(-32768, MIN(sum >> 15, 32767));
    }
}

int main(void) {
    static int16_t low[SAMPLES], mixed[SAMPLES], filtered[SAMPLES];
    int16_t taps[TAPS];
    for (int k = -HALF; k <= HALF; k++) {
        taps[k + HALF] = lround(32768 * (k ? sin(0.6 * k) / (PI * k) : 0.6 / PI) *
                                (0.54 + 0.46 * cos(PI * k / HALF)));
    }
    for (int i = 0; i < SAMPLES; i++) {
        low[i] = 10000 * sin(0.07 * i);
        mixed[i] = low[i] + 8000 * sin(1.9 * i);
    }
    filter(mixed, taps, at_run_time(TAPS), filtered);
    bool passed = true;
    for (int i = 0; i + TAPS <= SAMPLES; i++) {
        passed &= abs(filtered[i] - low[i + HALF]) < 60;
    }
    return verdict(passed);
}
