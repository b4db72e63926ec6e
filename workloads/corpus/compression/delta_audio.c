/* Lossy four-bit adaptive coding of sound. The noise must stay 20 dB under the signal. */
#include "workloads/corpus/support.h"

enum {
    SAMPLES = 8000
};

typedef struct {
    int level;
    int step;
} predictor;

static void advance(predictor *p, int code) {
    static const int growth[] = {230, 230, 230, 230, 307, 409, 512, 614}; /* in 256ths */
    const int change = (2 * (code & 7) + 1) * p->step >> 3;
    p->level += code & 8 ? -change : change;
    p->level = MAX(-32768, MIN(p->level, 32767));
    p->step = MAX(16, MIN(p->step * growth[code & 7] >> 8, 24000));
}

int main(void) {
    static int16_t sound[SAMPLES];
    static uint8_t packed[SAMPLES / 2];
    for (int i = 0; i < SAMPLES; i++) {
        sound[i] = 9000 * sin(0.05 * i) + 3000 * sin(0.21 * i);
    }
    predictor encoder = {0, 500};
    for (int i = 0; i < SAMPLES; i++) {
        const int gap = sound[i] - encoder.level;
        const int code = MIN(7, 4 * abs(gap) / encoder.step) | (gap < 0 ? 8 : 0);
        packed[i / 2] |= code << i % 2 * 4;
        advance(&encoder, code);
    }
    predictor decoder = {0, 500};
    int64_t signal = 0;
    int64_t noise = 0;
    for (int i = 0; i < SAMPLES; i++) {
        advance(&decoder, packed[i / 2] >> i % 2 * 4 & 15);
        signal += sound[i] * sound[i];
        noise += (int64_t)(sound[i] - decoder.level) * (sound[i] - decoder.level);
    }
    return verdict(noise < signal / 100);
}
