/* The cheapest order of a chain of products. Following its splits must cost as much. */
#include "workloads/corpus/support.h"

enum {
    COUNT = 64
};

static long cost[COUNT][COUNT];
static int split[COUNT][COUNT], sides[COUNT + 1];

static long follow(int first, int last) {
    if (first == last) {
        return 0;
    }
    const int middle = split[first][last];
    return follow(first, middle) + follow(middle + 1, last) +
           (long)sides[first] * sides[middle + 1] * sides[last + 1];
}

int main(void) {
    for (int i = 0; i <= COUNT; i++) {
        sides[i] = 10 + random_below(90);
    }
    for (int first = COUNT - 2; first >= 0; first--) {
        for (int last = first + 1; last < COUNT; last++) {
            cost[first][last] = INT64_MAX;
            for (int middle = first; middle < last; middle++) {
                const long tried = cost[first][middle] + cost[middle + 1][last] +
                                   (long)sides[first] * sides[middle + 1] * sides[last + 1];
                if (tried < cost[first][last]) {
                    cost[first][last] = tried;
                    split[first][last] = middle;
                }
            }
        }
    }
    for (int last = 0; last < COUNT; last++) {
        printf("%ld\n", cost[0][last]);
    }
    return verdict(follow(0, COUNT - 1) == cost[0][COUNT - 1]);
}
