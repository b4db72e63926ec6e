/* Volumes of a warped mesh's tetrahedra, gathered by index. They must fill the cube. */
#include "workloads/corpus/support.h"

enum {
    CELLS = 11,
    SIDE = CELLS + 1,
    NODES = SIDE * SIDE * SIDE
};

typedef struct {
    double *x, *y, *z;
    int (*corners)[4];
    int count;
} mesh;

static double volume(const mesh *m, const int *corner) {
    double edge[3][3];
    for (int k = 0; k < 3; k++) {
        edge[k][0] = m->x[corner[k + 1]] - m->x[corner[0]];
        edge[k][1] = m->y[corner[k + 1]] - m->y[corner[0]];
        edge[k][2] = m->z[corner[k + 1]] - m->z[corner[0]];
    }
    double determinant = 0;
    for (int k = 0; k < 3; k++) {
        determinant += edge[0][k] * (edge[1][(k + 1) % 3] * edge[2][(k + 2) % 3] -
                                     edge[1][(k + 2) % 3] * edge[2][(k + 1) % 3]);
    }
    return fabs(determinant) / 6;
}

static double place(int index) {
    return (index + (index % CELLS ? 0.2 * random_unit() : 0)) / CELLS;
}

int main(void) {
    mesh m = {NEW(double, NODES), NEW(double, NODES), NEW(double, NODES),
              calloc(6 * NODES, sizeof *m.corners), 0};
    const int strides[] = {1, SIDE, SIDE * SIDE};
    for (int node = 0; node < NODES; node++) {
        const int i = node % SIDE;
        const int j = node / SIDE % SIDE;
        const int k = node / SIDE / SIDE;
        m.x[node] = place(i);
        m.y[node] = place(j);
        m.z[node] = place(k);
        for (int t = 0; t < 6 && MAX(i, MAX(j, k)) < CELLS; t++) {
            int *corner = m.corners[m.count++];
            corner[0] = node;
            corner[1] = node + strides[t / 2];
            corner[2] = corner[1] + strides[(t / 2 + 1 + t % 2) % 3];
            corner[3] = node + 1 + SIDE + SIDE * SIDE;
        }
    }
    double *nodal = NEW(double, NODES);
    for (int t = 0; t < m.count; t++) {
        const double share = volume(&m, m.corners[t]) / 4;
        for (int k = 0; k < 4; k++) {
            nodal[m.corners[t][k]] += share;
        }
    }
    double total = 0;
    for (int node = 0; node < NODES; node++) {
        total += nodal[node];
    }
    return verdict(near(total, 1, 1e-10));
}
