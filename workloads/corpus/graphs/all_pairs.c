/* Floyd and Warshall's shortest paths. Each must be the best of an edge and a path after it. */
#include "workloads/corpus/support.h"

enum {
    NODES = 48,
    DEGREE = 3,
    FAR = 9999
};

static void close_paths(int n, int (*distance)[NODES]) {
    for (int via = 0; via < n; via++) {
        for (int from = 0; from < n; from++) {
            for (int to = 0; to < n; to++) {
                distance[from][to] =
                    MIN(distance[from][to], distance[from][via] + distance[via][to]);
            }
        }
    }
}

int main(void) {
    int(*distance)[NODES] = calloc(NODES, sizeof *distance);
    int targets[NODES][DEGREE];
    int lengths[NODES][DEGREE];
    for (int from = 0; from < NODES; from++) {
        for (int to = 0; to < NODES; to++) {
            distance[from][to] = from == to ? 0 : FAR;
        }
        for (int e = 0; e < DEGREE; e++) {
            targets[from][e] = (from + 1 + (e ? e * 15 + random_below(15) : 0)) % NODES;
            distance[from][targets[from][e]] = lengths[from][e] = 1 + random_below(20);
        }
    }
    close_paths(at_run_time(NODES), distance);
    bool passed = true;
    for (int from = 0; from < NODES; from++) {
        for (int to = 0; to < NODES; to++) {
            int best = from == to ? 0 : FAR;
            for (int e = 0; e < DEGREE; e++) {
                best = MIN(best, lengths[from][e] + distance[targets[from][e]][to]);
            }
            passed &= distance[from][to] == best;
        }
    }
    free(distance);
    return verdict(passed);
}
