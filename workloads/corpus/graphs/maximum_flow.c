/* Edmonds and Karp's maximum flow, which must equal the capacity of the cut that it leaves. */
#include "workloads/corpus/support.h"

enum {
    NODES = 56,
    SINK = NODES - 1
};

static int capacity[NODES][NODES], flow[NODES][NODES], previous[NODES];

static bool find_path(void) {
    int queue[NODES] = {0};
    memset(previous, -1, sizeof previous);
    previous[0] = 0;
    for (int head = 0, tail = 1; head < tail && previous[SINK] < 0; head++) {
        const int from = queue[head];
        for (int to = 0; to < NODES; to++) {
            if (previous[to] < 0 && flow[from][to] < capacity[from][to]) {
                previous[to] = from;
                queue[tail++] = to;
            }
        }
    }
    return previous[SINK] >= 0;
}

int main(void) {
    for (int from = 0; from < NODES; from++) {
        for (int e = 0; e < 16; e++) {
            const int to = random_below(NODES);
            capacity[from][to] += 1 + random_below(from ? 30 : 90);
        }
    }
    int total = 0;
    while (find_path()) {
        int room = 1 << 30;
        for (int to = SINK; to; to = previous[to]) {
            room = MIN(room, capacity[previous[to]][to] - flow[previous[to]][to]);
        }
        for (int to = SINK; to; to = previous[to]) {
            flow[previous[to]][to] += room;
            flow[to][previous[to]] -= room;
        }
        total += room;
    }
    int cut = 0;
    for (int from = 0; from < NODES; from++) {
        for (int to = 0; to < NODES; to++) {
            cut += previous[from] >= 0 && previous[to] < 0 ? capacity[from][to] : 0;
        }
    }
    return verdict(total > 0 && total == cut);
}
