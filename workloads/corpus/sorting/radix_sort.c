/* Radix sort of 64-bit keys, a byte a pass. It must give order, and keep the keys' sum. */
#include "workloads/corpus/support.h"

int main(void) {
    const int count = at_run_time(4000);
    uint64_t *keys = NEW(uint64_t, count);
    uint64_t *spare = NEW(uint64_t, count);
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        keys[i] = random_bits() * 0x9E3779B97F4A7C15U;
        sum += keys[i];
    }
    for (int shift = 0; shift < 64; shift += 8) {
        int starts[257] = {0};
        for (int i = 0; i < count; i++) {
            starts[(keys[i] >> shift & 255) + 1]++;
        }
        for (int digit = 0; digit < 256; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (int i = 0; i < count; i++) {
            spare[starts[keys[i] >> shift & 255]++] = keys[i];
        }
        SWAP(uint64_t *, keys, spare);
    }
    bool passed = true;
    for (int i = 0; i < count; i++) {
        passed &= i == 0 || keys[i - 1] <= keys[i];
        sum -= keys[i];
    }
    free(keys);
    free(spare);
    return verdict(passed && sum == 0);
}
