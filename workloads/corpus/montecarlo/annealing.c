/* Anneals a tour of cities on a circle. Its running length must be true, and near the best. */
#include "workloads/corpus/support.h"

enum {
    CITIES = 24
};

static float distance[CITIES][CITIES];
static int tour[CITIES + 1];

static float length(void) {
    float sum = 0;
    for (int i = 0; i < CITIES; i++) {
        sum += distance[tour[i]][tour[i + 1]];
    }
    return sum;
}

int main(void) {
    for (int i = 0; i < CITIES; i++) {
        tour[i] = i * 7 % CITIES;
        for (int j = 0; j < CITIES; j++) {
            distance[i][j] = 2 * sinf(PI * abs(i - j) / CITIES);
        }
    }
    float running = length();
    float temperature = 1;
    for (int stage = 0; stage < 16; stage++, temperature *= 0.75F) {
        for (int first = 1; first < CITIES - 1; first++) {
            for (int attempt = 0; attempt < 30; attempt++) {
                const int last = first + 1 + random_below(CITIES - 1 - first);
                const float change =
                    distance[tour[first - 1]][tour[last]] + distance[tour[first]][tour[last + 1]] -
                    distance[tour[first - 1]][tour[first]] - distance[tour[last]][tour[last + 1]];
                if (change < 0 ||
                    (change < 8 * temperature && random_unit() < expf(-change / temperature))) {
                    for (int i = first, j = last; i < j; i++, j--) {
                        SWAP(int, tour[i], tour[j]);
                    }
                    running += change;
                }
            }
        }
    }
    return verdict(near(running, length(), 1e-2) &&
                   near(running, 2 * CITIES * sin(PI / CITIES), 0.6));
}
