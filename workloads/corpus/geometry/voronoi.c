/* Voronoi cells by clipping polygons. Their areas must tile the unit square. */
#include "workloads/corpus/support.h"

enum {
    SITES = 60
};

typedef struct {
    double x, y;
} point;

typedef struct {
    int count;
    point corners[SITES + 4];
} polygon;

static double excess(point p, point own, point other) {
    return (p.x - (own.x + other.x) / 2) * (other.x - own.x) +
           (p.y - (own.y + other.y) / 2) * (other.y - own.y);
}

static void clip(const polygon *in, point own, point other, polygon *out) {
    out->count = 0;
    for (int i = 0; i < in->count; i++) {
        const point a = in->corners[i];
        const point b = in->corners[(i + 1) % in->count];
        const double from = excess(a, own, other);
        const double to = excess(b, own, other);
        if (from <= 0) {
            out->corners[out->count++] = a;
        }
        if ((from <= 0) != (to <= 0)) {
            const double share = from / (from - to);
            out->corners[out->count++] =
                (point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
        }
    }
}

int main(void) {
    point sites[SITES];
    for (int i = 0; i < SITES; i++) {
        sites[i].x = random_unit();
        sites[i].y = random_unit();
    }
    double area = 0;
    for (int own = 0; own < SITES; own++) {
        polygon cells[2] = {{4, {{0, 0}, {1, 0}, {1, 1}, {0, 1}}}};
        for (int other = 0; other < SITES; other++) {
            clip(&cells[other % 2], sites[own], sites[other], &cells[(other + 1) % 2]);
        }
        const polygon *cell = &cells[SITES % 2];
        for (int i = 0; i < cell->count; i++) {
            const point a = cell->corners[i];
            const point b = cell->corners[(i + 1) % cell->count];
            area += (a.x * b.y - a.y * b.x) / 2;
        }
    }
    return verdict(near(area, 1, 1e-12));
}
