/* Nearest neighbours in a k-d tree. None may be farther than the point that the query came from. */
#include "workloads/corpus/support.h"

enum {
    POINTS = 1000,
    AXES = 3
};

typedef struct node {
    float at[AXES];
    struct node *child[2];
} node;

static float squared_distance(const float *a, const float *b) {
    float sum = 0;
    for (int axis = 0; axis < AXES; axis++) {
        sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    }
    return sum;
}

static void search(const node *tree, int axis, const float *query, const node **best,
                   float *least) {
    if (!tree) {
        return;
    }
    const float distance = squared_distance(tree->at, query);
    if (distance < *least) {
        *least = distance;
        *best = tree;
    }
    const float beyond = query[axis] - tree->at[axis];
    search(tree->child[beyond > 0], (axis + 1) % AXES, query, best, least);
    if (beyond * beyond < *least) {
        search(tree->child[beyond <= 0], (axis + 1) % AXES, query, best, least);
    }
}

int main(void) {
    node *points = NEW(node, POINTS);
    node *root = NULL;
    for (node *added = points; added < points + POINTS; added++) {
        for (int axis = 0; axis < AXES; axis++) {
            added->at[axis] = random_unit();
        }
        node **link = &root;
        for (int axis = 0; *link; axis = (axis + 1) % AXES) {
            link = &(*link)->child[added->at[axis] > (*link)->at[axis]];
        }
        *link = added;
    }
    bool passed = true;
    for (int i = 0; i < POINTS; i += 2) {
        const float query[] = {points[i].at[0] + 0.02F, points[i].at[1] - 0.01F, points[i].at[2]};
        const node *best = NULL;
        float least = 9;
        search(root, 0, query, &best, &least);
        passed &=
            best && squared_distance(best->at, query) <= squared_distance(points[i].at, query);
    }
    free(points);
    return verdict(passed);
}
