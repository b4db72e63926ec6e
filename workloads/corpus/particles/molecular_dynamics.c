/* A Lennard-Jones crystal with neighbour lists. Energy must be kept; the heat is printed. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 4,
    ATOMS = SIDE * SIDE * SIDE
};

static const double spacing = 1.12;
static double position[ATOMS][3], velocity[ATOMS][3];
static int neighbours[ATOMS][ATOMS], counts[ATOMS];

static double separation(int a, int b, double *gap) {
    const double box = SIDE * spacing;
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        gap[axis] = position[a][axis] - position[b][axis];
        if (fabs(gap[axis]) > box / 2) {
            gap[axis] -= copysign(box, gap[axis]);
        }
        square += gap[axis] * gap[axis];
    }
    return square;
}

/* Returns the potential energy. */
static double kick(double step) {
    double potential = 0;
    for (int a = 0; a < ATOMS; a++) {
        for (int k = 0; k < counts[a]; k++) {
            const int b = neighbours[a][k];
            double gap[3];
            const double inverse = 1 / separation(a, b, gap);
            const double sixth = inverse * inverse * inverse;
            potential += 4 * sixth * (sixth - 1);
            for (int axis = 0; axis < 3; axis++) {
                const double impulse = step * 48 * sixth * (sixth - 0.5) * inverse * gap[axis];
                velocity[a][axis] += impulse;
                velocity[b][axis] -= impulse;
            }
        }
    }
    return potential;
}

static double kinetic(void) {
    double sum = 0;
    for (int i = 0; i < 3 * ATOMS; i++) {
        sum += velocity[i / 3][i % 3] * velocity[i / 3][i % 3] / 2;
    }
    return sum;
}

int main(void) {
    const double step = 0.004;
    const int steps = 25;
    for (int a = 0; a < ATOMS; a++) {
        for (int axis = 0, rest = a; axis < 3; axis++, rest /= SIDE) {
            position[a][axis] = rest % SIDE * spacing;
            velocity[a][axis] = random_unit() - 0.5;
        }
        for (int b = 0; b < a; b++) {
            double gap[3];
            if (separation(a, b, gap) < 3) {
                neighbours[a][counts[a]++] = b;
            }
        }
    }
    double drift = kinetic();
    drift += kick(step / 2);
    for (int time = 1; time <= steps; time++) {
        for (int a = 0; a < ATOMS; a++) {
            for (int axis = 0; axis < 3; axis++) {
                position[a][axis] += step * velocity[a][axis];
            }
        }
        const double potential = kick(time < steps ? step : step / 2);
        drift -= time < steps ? 0 : potential + kinetic();
    }
    printf("temperature %.6e\n", 2 * kinetic() / (3 * ATOMS));
    return verdict(near(drift, 0, 0.02));
}
