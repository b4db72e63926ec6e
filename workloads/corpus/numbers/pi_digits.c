/* Machin's formula in long arithmetic. The digits are printed, and must start as published. */
#include "workloads/corpus/support.h"

enum {
    LIMBS = 66,
    BASE = 100000000
};

static void divide(const int64_t *number, int divisor, int64_t *quotient) {
    int64_t remainder = 0;
    for (int i = 0; i < LIMBS; i++) {
        remainder = remainder * BASE + number[i];
        quotient[i] = remainder / divisor;
        remainder %= divisor;
    }
}

static void add_arctangent(int64_t *sum, int factor, int inverse) {
    int64_t power[LIMBS] = {factor * inverse};
    int64_t term[LIMBS];
    const int terms = 4 * LIMBS / log10(inverse);
    for (int k = 0; k < terms; k++) {
        divide(power, -inverse * inverse, power);
        divide(power, 2 * k + 1, term);
        for (int i = 0; i < LIMBS; i++) {
            sum[i] -= term[i];
        }
    }
}

int main(void) {
    int64_t sum[LIMBS] = {0};
    add_arctangent(sum, 16, 5);
    add_arctangent(sum, -4, 239);
    for (int i = LIMBS - 1; i > 0; i--) {
        const int64_t limb = (sum[i] % BASE + BASE) % BASE;
        sum[i - 1] += (sum[i] - limb) / BASE;
        sum[i] = limb;
    }
    for (int i = 1; i < LIMBS - 1; i++) {
        printf("%08d\n", (int)sum[i]);
    }
    return verdict(sum[0] == 3 && sum[1] == 14159265 && sum[2] == 35897932 && sum[3] == 38462643);
}
