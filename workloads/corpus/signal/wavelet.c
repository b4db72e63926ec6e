/* The reversible 5/3 wavelet by lifting, over five levels and back. No sample may change. */
#include "workloads/corpus/support.h"

static void predict(int *x, int n, int stride, int sign) {
    for (int i = stride; i < n; i += 2 * stride) {
        x[i] += sign * ((x[i - stride] + x[i + stride < n ? i + stride : i - stride]) >> 1);
    }
}

static void update(int *x, int n, int stride, int sign) {
    for (int i = 0; i < n; i += 2 * stride) {
        x[i] += sign * ((x[i ? i - stride : stride] + x[i + stride] + 2) >> 2);
    }
}

int main(void) {
    const int n = at_run_time(8192);
    int *original = NEW(int, n);
    int *x = NEW(int, n);
    for (int i = 1; i < n; i++) {
        x[i] = original[i] = original[i - 1] + random_below(33) - 16;
    }
    for (int stride = 1; stride <= 16; stride *= 2) {
        predict(x, n, stride, -1);
        update(x, n, stride, 1);
    }
    const bool is_detail_small = abs(x[n - 3]) <= 16;
    for (int stride = 16; stride >= 1; stride /= 2) {
        update(x, n, stride, -1);
        predict(x, n, stride, 1);
    }
    return verdict(is_detail_small && memcmp(x, original, n * sizeof *x) == 0);
}
