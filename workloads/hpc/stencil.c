/* The heat equation on an insulated square, by the explicit five-point scheme. The plate starts as
 * a constant plus one cosine mode, whose decay is known. */
#include "workloads/hpc/common.h"

typedef struct {
    size_t n;
    size_t steps;
    double rate; /* diffusivity * dt / dx^2; stable up to 1/4 */
    double tolerance;
    double total_heat;
    double *temperature; /* [n][n] */
    double *next;
    double *exact;
} plate;

FL_BODY void diffuse(const plate *a, size_t at, size_t up, size_t down, size_t left, size_t right) {
    const double *u = a->temperature;
    a->next[at] = u[at] + a->rate * ((u[up] + u[down]) + (u[left] + u[right]) - 4 * u[at]);
}

FL_BODY void interior(size_t row, size_t column, const plate *a) {
    const size_t at = (row + 1) * a->n + column + 1;
    diffuse(a, at, at - a->n, at + a->n, at - 1, at + 1);
}
FL_MAP_2D(interior, plate)

/* Each side has n - 1 cells. A missing neighbour is the cell itself, so no heat leaves. */
FL_BODY void rim(size_t side, size_t i, const plate *a) {
    const size_t last = a->n - 1;
    const size_t rows[] = {0, i, last, i + 1};
    const size_t columns[] = {i, last, i + 1, 0};
    const size_t row = rows[side];
    const size_t column = columns[side];
    const size_t at = row * a->n + column;
    diffuse(a, at, row > 0 ? at - a->n : at, row < last ? at + a->n : at, column > 0 ? at - 1 : at,
            column < last ? at + 1 : at);
}
FL_MAP_2D(rim, plate)

FL_BODY double heat(size_t i, const plate *a) {
    return a->temperature[i];
}
FL_SUM(heat, plate)

static void fill_mode(fl_setup *setup, plate *a) {
    const size_t half_waves[] = {a->n / 32 + 1, a->n / 48 + 1};
    const double across = M_PI * (double)half_waves[0] / (double)a->n;
    const double down = M_PI * (double)half_waves[1] / (double)a->n;
    const double decay_rate = a->rate * (across * across + down * down);
    const double amplitude = exp(-decay_rate * (double)a->steps);
    double *wave = (double *)fl_temporary(setup, a->n * sizeof *wave);
    for (size_t column = 0; column < a->n; column++) {
        wave[column] = cos(across * ((double)column + 0.5));
    }
    for (size_t row = 0; row < a->n; row++) {
        const double height = cos(down * ((double)row + 0.5));
        for (size_t column = 0; column < a->n; column++) {
            a->temperature[row * a->n + column] = 2 + height * wave[column];
            a->exact[row * a->n + column] = 2 + amplitude * height * wave[column];
        }
    }
    /* Twice the leading terms of the truncation error in space and in time, and rounding. */
    const double truncation =
        a->rate * (pow(across, 4) + pow(down, 4)) / 12 + decay_rate * decay_rate / 2;
    a->tolerance = (double)a->steps * (2 * amplitude * truncation + 8 * DBL_EPSILON);
}

static void set_up(fl_setup *setup, void *state) {
    plate *a = (plate *)state;
    a->n = fl_size(setup, "n", setup->large ? 2048 : 128, 16, 1 << 16);
    a->steps = fl_size(setup, "steps", setup->large ? 64 : 128, 1, 1000000);
    a->rate = 0.2;
    const size_t cells = a->n * a->n;
    fl_buffer(setup, &a->temperature, "temperature", FL_F64, cells, FL_ROLE_RESULT);
    fl_buffer(setup, &a->next, "next", FL_F64, cells, FL_ROLE_SCRATCH);
    fl_buffer(setup, &a->exact, "exact", FL_F64, cells, FL_ROLE_REFERENCE);
    fill_mode(setup, a);
    setup->step_operations = 7 * (double)cells;
    setup->step_bytes = 16 * (double)cells;
    setup->check_operations = (double)cells;
}

static bool step(fl_stepper *run, void *state) {
    plate *a = (plate *)state;
    map_interior(run, a->n - 2, a->n - 2, a);
    map_rim(run, 4, a->n - 1, a);
    double *old = a->temperature;
    a->temperature = a->next;
    a->next = old;
    return run->step + 1 < a->steps;
}

static double verify(const void *state) {
    const plate *a = (const plate *)state;
    return largest_difference(a->temperature, a->exact, a->n * a->n) / a->tolerance;
}

/* Heat is conserved, but for a rounding of each cell in each step, and those of the sum. */
static bool check(fl_stepper *run, void *state) {
    plate *a = (plate *)state;
    const double total = sum_heat(run, a->n * a->n, a);
    if (run->step == 0) {
        a->total_heat = total;
    }
    return fabs(total - a->total_heat) <= DBL_EPSILON * (double)(run->step + 64) * a->total_heat;
}

FL_NAMED_KERNEL(stencil) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(plate),
    .criterion = "every cell within twice the truncation error of the analytic solution",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
