/* Counts inversions with a Fenwick tree. With the reverse's, they must make up all pairs. */
#include "workloads/corpus/support.h"

static long inversions(const int *values, int count, int stride) {
    int *tree = NEW(int, count + 1);
    long total = 0;
    for (int seen = 0; seen < count; seen++, values += stride) {
        total += seen;
        for (int i = *values; i > 0; i -= i & -i) {
            total -= tree[i];
        }
        for (int i = *values; i <= count; i += i & -i) {
            tree[i]++;
        }
    }
    free(tree);
    return total;
}

int main(void) {
    const int count = at_run_time(2500);
    int *padded = NEW(int, count + 1);
    int *values = padded + 1;
    for (int i = 0; i < count; i++) {
        const int other = random_below(i + 1);
        values[i] = values[other];
        values[other] = i + 1;
    }
    const long both = inversions(values, count, 1) + inversions(values + count - 1, count, -1);
    free(padded);
    return verdict(both == (long)count * (count - 1) / 2);
}
