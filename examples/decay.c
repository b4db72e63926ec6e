/* Radioactive decay at many rates at once. docs/your-kernel.md walks through this file. */
#include <faultline.h>
#include <math.h>

typedef struct {
    size_t n, steps;
    double dt;
    double *rate, *parent, *stable;
} sample;

FL_BODY void decay(size_t i, const sample *s) {
    const double x = s->rate[i] * s->dt;
    const double decayed = s->parent[i] * x / (1 + x / 2); /* the trapezoidal rule */
    s->parent[i] -= decayed;
    s->stable[i] += decayed;
}
FL_MAP(decay, sample)

FL_BODY double atoms(size_t i, const sample *s) {
    return s->parent[i] + s->stable[i];
}
FL_SUM(atoms, sample)

static void set_up(fl_setup *setup, void *state) {
    sample *s = (sample *)state;
    s->n = fl_size(setup, "n", setup->large ? 1000000 : 2000, 1, 100000000);
    s->steps = 100;
    s->dt = 1.0 / (double)s->steps;
    fl_buffer(setup, &s->rate, "rate", FL_F64, s->n, FL_ROLE_INPUT);
    fl_buffer(setup, &s->parent, "parent", FL_F64, s->n, FL_ROLE_STATE);
    fl_buffer(setup, &s->stable, "stable", FL_F64, s->n, FL_ROLE_RESULT);
    for (size_t i = 0; i < s->n; i++) {
        s->rate[i] = fl_uniform(setup, 0.5, 2);
        s->parent[i] = 1;
    }
}

static bool step(fl_stepper *run, void *state) {
    const sample *s = (const sample *)state;
    map_decay(run, s->n, s);
    return run->step + 1 < s->steps;
}

/* The rule errs by at most rate^3 exp(-rate) dt^2 / 12, which is under dt^2 / 10. */
static double verify(const void *state) {
    const sample *s = (const sample *)state;
    double worst = 0;
    for (size_t i = 0; i < s->n; i++) {
        const double error = fabs(s->stable[i] - (1 - exp(-s->rate[i])));
        worst = error > worst || isnan(error) ? error : worst;
    }
    return worst / (s->dt * s->dt / 5);
}

/* No atom is lost, and no rate changes. */
static bool check(fl_stepper *run, void *state) {
    const sample *s = (const sample *)state;
    const double total = (double)s->n;
    return fl_inputs_unchanged(run) && fabs(sum_atoms(run, s->n, s) - total) <= 1e-13 * total;
}

FL_KERNEL = {.version = FL_API_VERSION,
             .state_bytes = sizeof(sample),
             .criterion = "within twice the truncation error of the analytic solution",
             .setup = set_up,
             .step = step,
             .verify = verify,
             .check = check};
