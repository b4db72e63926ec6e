/* Tarjan's strongly connected components, which must be the planted rings. */
#include "workloads/corpus/support.h"

enum {
    RING = 20,
    NODES = 200 * RING,
    DEGREE = 4
};

typedef struct vertex {
    struct vertex *out[DEGREE];
    struct vertex *below;
    int order, low, component;
} vertex;

static vertex *stack;
static int visited, components;

static void visit(vertex *here) {
    here->order = here->low = ++visited;
    here->below = stack;
    stack = here;
    for (int e = 0; e < DEGREE; e++) {
        vertex *there = here->out[e];
        if (!there->order) {
            visit(there);
        }
        if (!there->component) {
            here->low = MIN(here->low, there->low);
        }
    }
    if (here->low == here->order) {
        components++;
        for (; stack != here->below; stack = stack->below) {
            stack->component = components;
        }
    }
}

int main(void) {
    vertex *graph = NEW(vertex, NODES);
    for (int i = 0; i < NODES; i++) {
        const int first = i - i % RING;
        graph[i].out[0] = &graph[first + (i + 1) % RING];
        for (int e = 1; e < DEGREE; e++) {
            graph[i].out[e] = &graph[random_below(first + RING)];
        }
    }
    for (int i = NODES - 1; i >= 0; i--) {
        if (!graph[i].order) {
            visit(&graph[i]);
        }
    }
    bool passed = components == NODES / RING;
    for (int i = 0; i < NODES; i++) {
        passed &= graph[i].component == graph[i].out[0]->component;
    }
    free(graph);
    return verdict(passed);
}
