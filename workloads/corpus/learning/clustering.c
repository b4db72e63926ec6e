/* Lloyd's k-means in floats. It must find the planted centres; the clusters' sizes are printed. */
#include "workloads/corpus/support.h"

enum {
    POINTS = 360,
    AXES = 8,
    CLUSTERS = 6
};

static int nearest(const float *point, float (*centres)[AXES], int axes) {
    int best = 0;
    float least = 1e30F;
    for (int c = 0; c < CLUSTERS; c++) {
        float distance = 0;
        for (int axis = 0; axis < axes; axis++) {
            distance += (point[axis] - centres[c][axis]) * (point[axis] - centres[c][axis]);
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    return best;
}

int main(void) {
    const int axes = at_run_time(AXES);
    float *points = NEW(float, POINTS *axes);
    int *member = NEW(int, POINTS);
    float centres[CLUSTERS][AXES];
    int sizes[CLUSTERS];
    for (int p = 0; p < POINTS; p++) {
        for (int axis = 0; axis < axes; axis++) {
            points[p * axes + axis] = (axis == p % CLUSTERS) + 1.1 * (random_unit() - 0.5);
        }
    }
    memcpy(centres, points, sizeof centres);
    for (int round = 0, moved = 1; round < 30 && moved; round++) {
        float sums[CLUSTERS][AXES] = {0};
        memset(sizes, 0, sizeof sizes);
        moved = 0;
        for (int p = 0; p < POINTS; p++) {
            const int c = nearest(points + p * axes, centres, axes);
            moved += member[p] != c;
            member[p] = c;
            sizes[c]++;
            for (int axis = 0; axis < axes; axis++) {
                sums[c][axis] += points[p * axes + axis];
            }
        }
        for (int c = 0; c < CLUSTERS; c++) {
            for (int axis = 0; axis < axes; axis++) {
                centres[c][axis] = sums[c][axis] / MAX(sizes[c], 1);
            }
        }
    }
    bool passed = true;
    for (int c = 0; c < CLUSTERS; c++) {
        printf("%d\n", sizes[c]);
        for (int axis = 0; axis < axes; axis++) {
            passed &= near(centres[c][axis], axis == c, 0.2);
        }
    }
    return verdict(passed);
}
