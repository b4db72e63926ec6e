/* The sieve of Eratosthenes on bits. There are 9,592 primes below 100,000. */
#include "workloads/corpus/support.h"

int main(void) {
    const int limit = at_run_time(100000);
    uint32_t *crossed = NEW(uint32_t, limit / 64 + 1); /* odd numbers only */
    int count = 1;
    for (int odd = 3; odd < limit; odd += 2) {
        if (crossed[odd / 64] >> (odd / 2 % 32) & 1) {
            continue;
        }
        count++;
        for (long multiple = (long)odd * odd; multiple < limit; multiple += 2 * odd) {
            crossed[multiple / 64] |= 1U << (multiple / 2 % 32);
        }
    }
    free(crossed);
    return verdict(count == 9592);
}
