/* Shell sort of pointers to records, by distance. Only every eighth pair's order is checked. */
#include "workloads/corpus/support.h"

typedef struct {
    double x, y, z;
} point;

static double reach(const point *p) {
    return p->x * p->x + p->y * p->y + p->z * p->z;
}

int main(void) {
    enum {
        COUNT = 1500
    };

    static point points[COUNT];
    const point *order[COUNT];
    for (int i = 0; i < COUNT; i++) {
        points[i].x = random_unit();
        points[i].y = random_unit();
        points[i].z = random_unit();
        order[i] = &points[i];
    }
    for (int gap = 364; gap > 0; gap /= 3) {
        for (int i = gap; i < COUNT; i++) {
            const point *moved = order[i];
            int place = i;
            for (; place >= gap && reach(order[place - gap]) > reach(moved); place -= gap) {
                order[place] = order[place - gap];
            }
            order[place] = moved;
        }
    }
    bool passed = true;
    for (int i = 1; i < COUNT; i += 8) {
        passed &= reach(order[i - 1]) <= reach(order[i]);
    }
    return verdict(passed);
}
