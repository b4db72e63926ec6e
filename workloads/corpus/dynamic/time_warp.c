/* Dynamic time warping in floats. Of several series, the query's own source must be nearest. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 64,
    SERIES = 8
};

static float warp_distance(const float *a, const float *b, int length) {
    float rows[2][LENGTH + 1];
    for (int j = 0; j <= length; j++) {
        rows[0][j] = j ? 1e30F : 0;
    }
    for (int i = 1; i <= length; i++) {
        const float *above = rows[(i - 1) % 2];
        float *row = rows[i % 2];
        row[0] = 1e30F;
        for (int j = 1; j <= length; j++) {
            const float gap = a[i - 1] - b[j - 1];
            row[j] = gap * gap + MIN(above[j - 1], MIN(above[j], row[j - 1]));
        }
    }
    return sqrtf(rows[length % 2][length]);
}

int main(void) {
    static float walks[SERIES][LENGTH];
    float query[LENGTH];
    for (int s = 0; s < SERIES; s++) {
        for (int t = 1; t < LENGTH; t++) {
            walks[s][t] = walks[s][t - 1] + random_unit() - 0.5;
        }
    }
    for (int t = 0; t < LENGTH; t++) {
        query[t] = walks[5][(int)(t + 4 * sin(PI * t / LENGTH))];
    }
    int nearest = -1;
    float least = 1e30F;
    for (int s = 0; s < SERIES; s++) {
        const float distance = warp_distance(query, walks[s], at_run_time(LENGTH));
        printf("%d %.2f\n", s, distance);
        if (distance < least) {
            least = distance;
            nearest = s;
        }
    }
    return verdict(nearest == 5);
}
