/* Breadth-first search from vertex 0, one level a step. The graph is undirected and random, with
 * edges between vertices of nearby numbers, so that it has about two dozen levels. */
#include "workloads/hpc/common.h"

enum {
    UNREACHED = INT32_MAX,
    LEVELS = 24
};

typedef struct {
    size_t vertices;
    size_t edges; /* both directions counted */
    int32_t depth;
    int32_t *first_edge; /* [vertices + 1] */
    int32_t *neighbours;
    int32_t *level;
    int32_t *parent;
} search;

/* Counts the frontier. The lowest parent wins, so the tree does not depend on the order. */
FL_BODY double frontier(size_t vertex, const search *a) {
    if (__builtin_expect(a->level[vertex] != a->depth, 1)) {
        return 0;
    }
    const size_t end = fl_index(a->first_edge[vertex + 1], a->edges + 1);
    for (size_t k = fl_index(a->first_edge[vertex], a->edges + 1); k < end; k++) {
        const size_t other = fl_index(a->neighbours[k], a->vertices);
        if (fl_atomic_min(&a->level[other], a->depth + 1) > a->depth) {
            fl_atomic_min(&a->parent[other], (int32_t)vertex);
        }
    }
    return 1;
}
FL_SUM(frontier, search)

static void connect_vertices(fl_setup *setup, search *a, size_t each) {
    const size_t window = a->vertices / LEVELS;
    size_t *ends = (size_t *)fl_temporary(setup, a->edges / 2 * sizeof *ends);
    for (size_t k = 0; k < a->edges / 2; k++) {
        const size_t vertex = k / each;
        const size_t reach = (size_t)fl_uniform(setup, 1, (double)window + 1);
        ends[k] = vertex + reach < a->vertices ? vertex + reach : vertex - reach;
        a->first_edge[vertex]++;
        a->first_edge[ends[k]]++;
    }
    /* Each count becomes the end of its list, and filling the list brings it to the start. */
    for (size_t vertex = 0; vertex < a->vertices; vertex++) {
        a->first_edge[vertex + 1] += a->first_edge[vertex];
    }
    for (size_t k = 0; k < a->edges / 2; k++) {
        a->neighbours[--a->first_edge[k / each]] = (int32_t)ends[k];
        a->neighbours[--a->first_edge[ends[k]]] = (int32_t)(k / each);
    }
}

static void set_up(fl_setup *setup, void *state) {
    search *a = (search *)state;
    a->vertices = fl_size(setup, "n", setup->large ? 1 << 20 : 1 << 13, LEVELS, 1 << 26);
    const size_t degree = size_in_units(setup, "degree", 16, 2, 30);
    a->edges = a->vertices * degree;
    fl_buffer(setup, &a->first_edge, "first_edge", FL_I32, a->vertices + 1, FL_ROLE_INPUT);
    fl_buffer(setup, &a->neighbours, "neighbours", FL_I32, a->edges, FL_ROLE_INPUT);
    fl_buffer(setup, &a->level, "level", FL_I32, a->vertices, FL_ROLE_RESULT);
    fl_buffer(setup, &a->parent, "parent", FL_I32, a->vertices, FL_ROLE_RESULT);
    connect_vertices(setup, a, degree / 2);
    for (size_t vertex = 1; vertex < a->vertices; vertex++) {
        a->level[vertex] = a->parent[vertex] = UNREACHED;
    }
    setup->step_operations = (double)a->vertices + (double)a->edges / (double)LEVELS;
    setup->step_bytes =
        4 * (double)a->vertices + 4 * (double)(a->edges + 3 * a->vertices) / (double)LEVELS;
    setup->check_operations = 1.5 * (double)(a->edges + a->vertices);
}

static bool step(fl_stepper *run, void *state) {
    search *a = (search *)state;
    const double visited = sum_frontier(run, a->vertices, a);
    a->depth++;
    return visited > 0;
}

/* Graph 500's rules: a tree edge is an edge of the graph and spans one level; no edge spans more,
 * or leaves the tree. */
static bool is_valid(const search *a, size_t vertex) {
    const int32_t level = a->level[vertex];
    const int32_t parent = a->parent[vertex];
    int32_t lowest = UNREACHED;
    int found = 0;
    for (int32_t k = a->first_edge[vertex]; k < a->first_edge[vertex + 1]; k++) {
        const int32_t theirs = a->level[a->neighbours[k]];
        lowest = theirs < lowest ? theirs : lowest;
        found |= a->neighbours[k] == parent;
    }
    if (vertex == 0) {
        return level == 0 && parent == 0;
    }
    if (lowest == UNREACHED) {
        return level == UNREACHED && parent == UNREACHED;
    }
    return level == lowest + 1 && found && a->level[parent] == lowest;
}

static double verify(const void *state) {
    const search *a = (const search *)state;
    for (size_t vertex = 0; vertex < a->vertices; vertex++) {
        if (!is_valid(a, vertex)) {
            return INFINITY;
        }
    }
    return 0;
}

/* The tree has no invariant that is cheaper than its verification. */
static bool check(fl_stepper *run, void *state) {
    (void)state;
    return fl_inputs_unchanged(run);
}

FL_NAMED_KERNEL(bfs) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(search),
    .criterion = "a valid breadth-first tree",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
