/* Boruvka's spanning tree with union-find. It must weigh as much as a planted lightest tree. */
#include "workloads/corpus/support.h"

enum {
    NODES = 600,
    EDGES = 4000
};

static struct { int from, to, weight; } edges[EDGES];

static int parent[NODES];

static int find(int node) {
    while (parent[node] != node) {
        parent[node] = parent[parent[node]];
        node = parent[node];
    }
    return node;
}

static void find_lightest(int *lightest) {
    memset(lightest, -1, NODES * sizeof *lightest);
    for (int e = 0; e < EDGES; e++) {
        const int ends[] = {find(edges[e].from), find(edges[e].to)};
        for (int k = 0; k < 2 && ends[0] != ends[1]; k++) {
            if (lightest[ends[k]] < 0 || edges[e].weight < edges[lightest[ends[k]]].weight) {
                lightest[ends[k]] = e;
            }
        }
    }
}

int main(void) {
    int planted = 0;
    for (int e = 0; e < EDGES; e++) {
        const bool in_tree = e < NODES - 1;
        edges[e].from = in_tree ? e + 1 : e % NODES;
        edges[e].to = random_below(in_tree ? e + 1 : NODES);
        edges[e].weight = random_below(1000) + (in_tree ? 0 : 1000);
        planted += in_tree ? edges[e].weight : 0;
    }
    for (int node = 0; node < NODES; node++) {
        parent[node] = node;
    }
    int weight = 0;
    for (int parts = NODES; parts > 1;) {
        int lightest[NODES];
        find_lightest(lightest);
        for (int node = 0; node < NODES; node++) {
            const int e = lightest[node];
            if (e >= 0 && find(edges[e].from) != find(edges[e].to)) {
                parent[find(edges[e].from)] = find(edges[e].to);
                weight += edges[e].weight;
                parts--;
            }
        }
    }
    return verdict(weight == planted);
}
