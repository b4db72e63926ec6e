/* Kalman filters track noisy targets. Their errors must be as large as they claim. */
#include "workloads/corpus/support.h"

typedef struct {
    double position, speed;
    double covariance[2][2];
} track;

static void observe(track *t, double seen, double wander, double noise) {
    double(*p)[2] = t->covariance;
    t->position += t->speed;
    p[0][0] += p[0][1] + p[1][0] + p[1][1];
    p[0][1] += p[1][1];
    p[1][0] += p[1][1];
    p[1][1] += wander;
    const double gain[] = {p[0][0] / (p[0][0] + noise), p[1][0] / (p[0][0] + noise)};
    const double surprise = seen - t->position;
    t->position += gain[0] * surprise;
    t->speed += gain[1] * surprise;
    for (int i = 1; i >= 0; i--) {
        for (int j = 0; j < 2; j++) {
            p[i][j] -= gain[i] * p[0][j];
        }
    }
}

int main(void) {
    enum {
        TARGETS = 30,
        STEPS = 300
    };

    track *tracks = NEW(track, TARGETS);
    double position[TARGETS] = {0};
    double speed[TARGETS] = {0};
    double scaled = 0;
    for (int step = 0; step < STEPS; step++) {
        for (int k = 0; k < TARGETS; k++) {
            position[k] += speed[k];
            speed[k] += 0.1 * (random_unit() - 0.5);
            observe(&tracks[k], position[k] + random_unit() - 0.5, 0.01 / 12, 1.0 / 12);
            scaled +=
                step ? pow(tracks[k].position - position[k], 2) / tracks[k].covariance[0][0] : 0;
        }
    }
    free(tracks);
    return verdict(near(scaled / (TARGETS * STEPS), 1, 0.1));
}
