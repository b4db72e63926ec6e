/* Counts partitions by adding one part size at a time. Ramanujan's congruences must hold. */
#include "workloads/corpus/support.h"

int main(void) {
    const int limit = at_run_time(400); /* the counts still fit 64 bits */
    uint64_t *ways = NEW(uint64_t, limit + 1);
    ways[0] = 1;
    for (int part = 1; part <= limit; part++) {
        for (int total = part; total <= limit; total++) {
            ways[total] += ways[total - part];
        }
    }
    bool passed = ways[100] == 190569292 && ways[200] == 3972999029388;
    for (int n = 0; n <= limit; n++) {
        passed &= n % 5 != 4 || ways[n] % 5 == 0;
        passed &= n % 7 != 5 || ways[n] % 7 == 0;
        passed &= n % 11 != 6 || ways[n] % 11 == 0;
    }
    free(ways);
    return verdict(passed);
}
