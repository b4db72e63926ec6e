/* Softened gravity between all pairs of bodies, by the leapfrog scheme, in units where G, the total
 * mass and the radius of the cluster are 1. */
#include "workloads/hpc/common.h"

enum {
    LANES = 8
};

/* Sums over the bodies, for each axis. */
typedef struct {
    double centre[3]; /* of mass, times the total mass */
    double momentum[3];
    double angular_momentum[3];
} totals;

typedef struct {
    size_t n;
    size_t steps;
    float dt;
    float softening_squared;
    double time;
    double first_energy;
    totals first_totals;
    double first_moment;
    float *position; /* [3][n] */
    float *velocity; /* [3][n] */
    float *mass;
} cluster;

FL_BODY void half_drift(size_t i, const cluster *a) {
    a->position[i] += a->dt / 2 * a->velocity[i];
}
FL_MAP(half_drift, cluster)

FL_BODY void kick(size_t i, const cluster *a) {
    const float *x = a->position;
    const float *y = x + a->n;
    const float *z = y + a->n;
    float pull[3][LANES] = {{0}};
    for (size_t first = 0; first < a->n; first += LANES) {
        IN_VECTORS for (size_t lane = 0; lane < LANES; lane++) {
            const size_t j = first + lane;
            const float dx = x[j] - x[i];
            const float dy = y[j] - y[i];
            const float dz = z[j] - z[i];
            const float squared = a->softening_squared + dx * dx + dy * dy + dz * dz;
            const float strength = a->mass[j] / (squared * sqrtf(squared));
            pull[0][lane] += strength * dx;
            pull[1][lane] += strength * dy;
            pull[2][lane] += strength * dz;
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        float sum = 0;
        for (size_t lane = 0; lane < LANES; lane++) {
            sum += pull[axis][lane];
        }
        a->velocity[axis * a->n + i] += a->dt * sum;
    }
}
FL_MAP(kick, cluster)

FL_BODY double moment(size_t i, const cluster *a) {
    double sum = 0;
    for (size_t at = i; at < 3 * a->n; at += a->n) {
        sum += a->position[at] - (1 + a->time) * a->velocity[at];
    }
    return a->mass[i] * sum;
}
FL_SUM(moment, cluster)

static double energy(const cluster *a) {
    const float *x = a->position;
    const float *y = x + a->n;
    const float *z = y + a->n;
    double total = 0;
    for (size_t i = 0; i < a->n; i++) {
        float sum = 0;
        SUM_IN_ANY_ORDER for (size_t j = 0; j < i; j++) {
            const float dx = x[j] - x[i];
            const float dy = y[j] - y[i];
            const float dz = z[j] - z[i];
            sum += a->mass[j] / sqrtf(a->softening_squared + dx * dx + dy * dy + dz * dz);
        }
        double speed_squared = 0;
        for (size_t at = i; at < 3 * a->n; at += a->n) {
            speed_squared += (double)a->velocity[at] * a->velocity[at];
        }
        total += a->mass[i] * (speed_squared / 2 - sum);
    }
    return total;
}

static totals add_up(const cluster *a) {
    totals sums = {{0}, {0}, {0}};
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t next = (axis + 1) % 3 * a->n;
        const size_t last = (axis + 2) % 3 * a->n;
        for (size_t i = 0; i < a->n; i++) {
            const double mass = a->mass[i];
            sums.centre[axis] += mass * a->position[axis * a->n + i];
            sums.momentum[axis] += mass * a->velocity[axis * a->n + i];
            sums.angular_momentum[axis] += mass * a->position[next + i] * a->velocity[last + i] -
                                           mass * a->position[last + i] * a->velocity[next + i];
        }
    }
    return sums;
}

/* A uniform ball, with speeds a little below virial equilibrium. */
static void scatter(fl_setup *setup, cluster *a) {
    for (size_t i = 0; i < a->n; i++) {
        a->mass[i] = (float)(fl_uniform(setup, 0.5, 1.5) / (double)a->n);
        for (float squared = 2; squared > 1;) {
            squared = 0;
            for (size_t at = i; at < 3 * a->n; at += a->n) {
                a->position[at] = (float)fl_uniform(setup, -1, 1);
                a->velocity[at] = (float)fl_uniform(setup, -0.6, 0.6);
                squared += a->position[at] * a->position[at];
            }
        }
    }
}

static void set_up(fl_setup *setup, void *state) {
    cluster *a = (cluster *)state;
    a->n = size_in_units(setup, "n", setup->large ? 4096 : 256, LANES, 1 << 20);
    a->steps = fl_size(setup, "steps", setup->large ? 32 : 64, 1, 1000000);
    a->dt = 0.005F;
    a->softening_squared = 0.01F;
    fl_buffer(setup, &a->position, "position", FL_F32, 3 * a->n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->velocity, "velocity", FL_F32, 3 * a->n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->mass, "mass", FL_F32, a->n, FL_ROLE_INPUT);
    scatter(setup, a);
    a->first_energy = energy(a);
    a->first_totals = add_up(a);
    setup->step_operations = 18 * (double)(a->n * a->n);
    setup->step_bytes = 112 * (double)a->n;
    setup->check_operations = 12 * (double)a->n;
}

static bool step(fl_stepper *run, void *state) {
    cluster *a = (cluster *)state;
    map_half_drift(run, 3 * a->n, a);
    map_kick(run, a->n, a);
    map_half_drift(run, 3 * a->n, a);
    a->time += a->dt;
    return run->step + 1 < a->steps;
}

/* The scheme is of second order, so energy errs by about (dt / the crossing time)^2 = 2.5e-5.
 * It keeps the totals exactly, but for rounding. They may err as if every rounding went one way:
 * an epsilon a step, on coordinates that grow from 1 to about 1 + the duration. */
static double verify(const void *state) {
    const cluster *a = (const cluster *)state;
    const double duration = (double)a->steps * a->dt;
    const double rounding = (double)a->steps * FLT_EPSILON * (1 + duration);
    const totals last = add_up(a);
    totals expected = a->first_totals;
    for (size_t axis = 0; axis < 3; axis++) {
        expected.centre[axis] += expected.momentum[axis] * duration;
    }
    double error = largest_difference(last.centre, expected.centre, 3);
    error = worse(error, largest_difference(last.momentum, expected.momentum, 3));
    error = worse(error, largest_difference(last.angular_momentum, expected.angular_momentum, 3));
    return worse(error / rounding, fabs(energy(a) / a->first_energy - 1) / 1e-4);
}

/* Momentum is conserved and the centre of mass moves evenly, so the sum of m (x - (1 + t) v) is
 * constant. Its roundings are independent over bodies and steps. */
static bool check(fl_stepper *run, void *state) {
    cluster *a = (cluster *)state;
    const double sum = sum_moment(run, a->n, a);
    if (run->step == 0) {
        a->first_moment = sum;
    }
    const double noise = FLT_EPSILON * (1 + a->time) * sqrt((double)run->step / (double)a->n);
    return fl_inputs_unchanged(run) && fabs(sum - a->first_moment) <= 8 * noise;
}

FL_NAMED_KERNEL(nbody) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(cluster),
    .criterion = "energy to 1e-4; momentum, angular momentum and the centre of mass to rounding",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
