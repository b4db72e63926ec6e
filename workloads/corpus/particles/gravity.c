/* Softened gravity among all pairs, in floats. The total momentum must stay zero. */
#include "workloads/corpus/support.h"

typedef struct {
    float position[3], velocity[3], mass;
} body;

static void pull(body *own, const body *bodies, int count, float step) {
    float field[3] = {0};
    for (const body *other = bodies; other < bodies + count; other++) {
        float gap[3];
        float square = 0.01F;
        for (int axis = 0; axis < 3; axis++) {
            gap[axis] = other->position[axis] - own->position[axis];
            square += gap[axis] * gap[axis];
        }
        const float strength = other->mass / (square * sqrtf(square));
        for (int axis = 0; axis < 3; axis++) {
            field[axis] += strength * gap[axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        own->velocity[axis] += step * field[axis];
    }
}

int main(void) {
    const int count = at_run_time(48);
    const float step = 0.02F;
    body *bodies = NEW(body, count);
    for (int i = 0; i < count; i++) {
        bodies[i].mass = (0.5 + random_unit()) / count;
        for (int axis = 0; axis < 3; axis++) {
            bodies[i].position[axis] = random_unit();
        }
    }
    for (int time = 0; time < 10; time++) {
        for (int i = 0; i < count; i++) {
            pull(&bodies[i], bodies, count, step);
        }
        for (int i = 0; i < count; i++) {
            for (int axis = 0; axis < 3; axis++) {
                bodies[i].position[axis] += step * bodies[i].velocity[axis];
            }
        }
    }
    bool passed = true;
    for (int axis = 0; axis < 3; axis++) {
        double momentum = 0;
        for (int i = 0; i < count; i++) {
            momentum += bodies[i].mass * bodies[i].velocity[axis];
        }
        passed &= near(momentum, 0, 1e-6);
    }
    free(bodies);
    return verdict(passed);
}
