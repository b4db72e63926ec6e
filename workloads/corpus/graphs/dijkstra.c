/* Dijkstra's shortest paths by linear scans. No edge may shorten one; each ends in an edge.
 */
#include "workloads/corpus/support.h"

enum {
    NODES = 300,
    DEGREE = 5,
    FAR = 1 << 28
};

static struct {
    int to;
    int length;
} edges[NODES][DEGREE];

static int distance[NODES];
static bool settled[NODES];

static void search(void) {
    for (int node = 1; node < NODES; node++) {
        distance[node] = FAR;
    }
    for (int round = 0; round < NODES; round++) {
        int nearest = -1;
        for (int node = 0; node < NODES; node++) {
            if (!settled[node] && (nearest < 0 || distance[node] < distance[nearest])) {
                nearest = node;
            }
        }
        settled[nearest] = true;
        for (int e = 0; e < DEGREE; e++) {
            const int through = distance[nearest] + edges[nearest][e].length;
            if (through < distance[edges[nearest][e].to]) {
                distance[edges[nearest][e].to] = through;
            }
        }
    }
}

int main(void) {
    for (int node = 0; node < NODES; node++) {
        for (int e = 0; e < DEGREE; e++) {
            edges[node][e].to = e ? random_below(NODES) : (node + 1) % NODES;
            edges[node][e].length = 1 + random_below(100);
        }
    }
    search();
    bool passed = distance[0] == 0;
    bool reached[NODES] = {true};
    for (int node = 0; node < NODES; node++) {
        for (int e = 0; e < DEGREE; e++) {
            const int slack = distance[node] + edges[node][e].length - distance[edges[node][e].to];
            passed &= slack >= 0;
            reached[edges[node][e].to] |= slack == 0;
        }
    }
    return verdict(passed && !memchr(reached, false, NODES));
}
