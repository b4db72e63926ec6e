/* Gift wrapping on integer points. The hull must turn left, and enclose a sample of them. */
#include "workloads/corpus/support.h"

typedef struct {
    int x, y;
} point;

static long turn(point a, point b, point c) {
    return (long)(b.x - a.x) * (c.y - a.y) - (long)(b.y - a.y) * (c.x - a.x);
}

int main(void) {
    const int count = at_run_time(900);
    point *points = NEW(point, count);
    point *hull = NEW(point, count);
    int leftmost = 0;
    for (int i = 0; i < count; i++) {
        const double radius = 1e6 * sqrt(random_unit());
        points[i] = (point){radius * cos(i), radius * sin(i)};
        leftmost = points[i].x < points[leftmost].x ? i : leftmost;
    }
    int corners = 0;
    int current = leftmost;
    do {
        hull[corners++] = points[current];
        int next = (current + 1) % count;
        for (int i = 0; i < count; i++) {
            if (turn(points[current], points[next], points[i]) < 0) {
                next = i;
            }
        }
        current = next;
    } while (current != leftmost && corners < count);
    bool passed = corners >= 3;
    for (int k = 0; k < corners; k++) {
        const point ahead = hull[(k + 1) % corners];
        passed &= turn(hull[k], ahead, hull[(k + 2) % corners]) > 0;
        for (int i = 0; i < count; i += 16) {
            passed &= turn(hull[k], ahead, points[i]) >= 0;
        }
    }
    printf("%d corners\n", corners);
    return verdict(passed);
}
