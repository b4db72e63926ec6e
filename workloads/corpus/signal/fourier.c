/* A radix-2 Fourier transform of three tones. Every bin must be the analytic one. */
#include "workloads/corpus/support.h"

typedef struct {
    double real, imaginary;
} phasor;

static phasor times(phasor a, phasor b) {
    return (phasor){a.real * b.real - a.imaginary * b.imaginary,
                    a.real * b.imaginary + a.imaginary * b.real};
}

static void transform(phasor *data, int n) {
    for (int i = 1, reversed = 0; i < n; i++) {
        int bit = n / 2;
        for (; reversed & bit; bit /= 2) {
            reversed ^= bit;
        }
        reversed |= bit;
        if (i < reversed) {
            SWAP(phasor, data[i], data[reversed]);
        }
    }
    for (int half = 1; half < n; half *= 2) {
        const phasor turn = {cos(PI / half), -sin(PI / half)};
        for (int start = 0; start < n; start += 2 * half) {
            phasor twiddle = {1, 0};
            for (int i = start; i < start + half; i++) {
                const phasor even = data[i];
                const phasor odd = times(data[i + half], twiddle);
                data[i] = (phasor){even.real + odd.real, even.imaginary + odd.imaginary};
                data[i + half] = (phasor){even.real - odd.real, even.imaginary - odd.imaginary};
                twiddle = times(twiddle, turn);
            }
        }
    }
}

int main(void) {
    const int n = at_run_time(4096);
    phasor *data = NEW(phasor, n);
    for (int i = 0; i < n; i++) {
        data[i].real =
            cos(2 * PI * 5 * i / n) + cos(2 * PI * 131 * i / n) + cos(2 * PI * 977 * i / n);
    }
    transform(data, n);
    bool passed = true;
    for (int bin = 0; bin < n; bin++) {
        const int tone = MIN(bin, n - bin);
        passed &=
            near(data[bin].real / n, tone == 5 || tone == 131 || tone == 977 ? 0.5 : 0, 1e-12) &&
            near(data[bin].imaginary / n, 0, 1e-12);
    }
    free(data);
    return verdict(passed);
}
