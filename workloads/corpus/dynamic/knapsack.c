/* The 0/1 knapsack. The chosen items must fit, and be worth what the table says. */
#include "workloads/corpus/support.h"

enum {
    ITEMS = 60,
    ROOM = 700
};

static int best[ITEMS + 1][ROOM + 1];

int main(void) {
    int weights[ITEMS];
    int values[ITEMS];
    for (int item = 0; item < ITEMS; item++) {
        weights[item] = 5 + random_below(50);
        values[item] = weights[item] + random_below(40);
    }
    for (int item = 0; item < ITEMS; item++) {
        for (int room = 0; room <= ROOM; room++) {
            best[item + 1][room] = best[item][room];
            if (weights[item] <= room &&
                best[item][room - weights[item]] + values[item] > best[item][room]) {
                best[item + 1][room] = best[item][room - weights[item]] + values[item];
            }
        }
    }
    int room = ROOM;
    int worth = 0;
    for (int item = ITEMS - 1; item >= 0 && room >= 0; item--) {
        if (best[item + 1][room] != best[item][room]) {
            room -= weights[item];
            worth += values[item];
        }
    }
    printf("worth %d\n", worth);
    return verdict(room >= 0 && worth == best[ITEMS][ROOM]);
}
