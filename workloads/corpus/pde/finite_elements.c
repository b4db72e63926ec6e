/* The patch test: on distorted triangles, relaxation must reproduce a linear field. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 9,
    NODES = SIDE * SIDE,
    TRIANGLES = 2 * (SIDE - 1) * (SIDE - 1)
};

typedef struct {
    double x, y, value, force, stiffness;
    bool is_fixed;
} node;

static void add_forces(node *const *corners) {
    double normals[3][2];
    double gradient[2] = {0};
    for (int k = 0; k < 3; k++) {
        normals[k][0] = corners[(k + 1) % 3]->y - corners[(k + 2) % 3]->y;
        normals[k][1] = corners[(k + 2) % 3]->x - corners[(k + 1) % 3]->x;
        gradient[0] += normals[k][0] * corners[k]->value;
        gradient[1] += normals[k][1] * corners[k]->value;
    }
    const double area = fabs(normals[0][0] * normals[1][1] - normals[0][1] * normals[1][0]) / 2;
    for (int k = 0; k < 3; k++) {
        corners[k]->force -= (normals[k][0] * gradient[0] + normals[k][1] * gradient[1]) / area;
        corners[k]->stiffness +=
            (normals[k][0] * normals[k][0] + normals[k][1] * normals[k][1]) / area;
    }
}

int main(void) {
    node *nodes = NEW(node, NODES);
    node *triangles[TRIANGLES][3];
    for (int y = 0, made = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            node *here = &nodes[y * SIDE + x];
            here->x = x + 0.3 * random_unit();
            here->y = y + 0.3 * random_unit();
            here->is_fixed = x % (SIDE - 1) == 0 || y % (SIDE - 1) == 0;
            here->value = here->is_fixed ? here->x - 2 * here->y : 0;
            for (int half = 0; half < 2 && x > 0 && y > 0; half++, made++) {
                triangles[made][0] = here;
                triangles[made][1] = here - (half ? 1 : SIDE);
                triangles[made][2] = here - SIDE - 1;
            }
        }
    }
    for (int sweep = 0; sweep < 90; sweep++) {
        for (int t = 0; t < TRIANGLES; t++) {
            add_forces(triangles[t]);
        }
        for (node *at = nodes; at < nodes + NODES; at++) {
            at->value += at->is_fixed ? 0 : at->force / at->stiffness;
            at->force = at->stiffness = 0;
        }
    }
    bool passed = true;
    for (const node *at = nodes; at < nodes + NODES; at++) {
        passed &= near(at->value, at->x - 2 * at->y, 0.02);
    }
    free(nodes);
    return verdict(passed);
}
