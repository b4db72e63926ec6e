/* Breadth-first search by frontier masks. On a torus, depths must be Manhattan distances. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 40,
    NODES = SIDE * SIDE
};

typedef struct {
    int first;
    int count;
} adjacency;

static bool expand(const adjacency *nodes, const int *edges, int *depth, bool *frontier,
                   bool *found) {
    for (int node = 0; node < NODES; node++) {
        if (!frontier[node]) {
            continue;
        }
        frontier[node] = false;
        for (int e = nodes[node].first; e < nodes[node].first + nodes[node].count; e++) {
            if (depth[edges[e]] < 0) {
                depth[edges[e]] = depth[node] + 1;
                found[edges[e]] = true;
            }
        }
    }
    return memchr(found, true, NODES) != NULL;
}

int main(void) {
    adjacency *nodes = NEW(adjacency, NODES);
    int *edges = NEW(int, 4 * NODES);
    int *depth = NEW(int, NODES);
    bool *frontier = NEW(bool, NODES);
    bool *found = NEW(bool, NODES);
    for (int node = 0; node < NODES; node++) {
        const int row = node - node % SIDE;
        nodes[node] = (adjacency){4 * node, 4};
        edges[4 * node] = row + (node + 1) % SIDE;
        edges[4 * node + 1] = row + (node + SIDE - 1) % SIDE;
        edges[4 * node + 2] = (node + SIDE) % NODES;
        edges[4 * node + 3] = (node + NODES - SIDE) % NODES;
        depth[node] = node ? -1 : 0;
    }
    frontier[0] = true;
    while (expand(nodes, edges, depth, frontier, found)) {
        SWAP(bool *, frontier, found);
    }
    bool passed = true;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            passed &= depth[y * SIDE + x] == MIN(x, SIDE - x) + MIN(y, SIDE - y);
        }
    }
    return verdict(passed);
}
