/* European calls and puts by the Black-Scholes formula, one batch of options a step. */
#include "workloads/hpc/common.h"

/* glibc has vector forms of these, and declares them only under -ffast-math. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__cplusplus)
__attribute__((simd("notinbranch"))) double exp(double);
__attribute__((simd("notinbranch"))) double log(double);
#endif

typedef struct {
    size_t n;
    size_t batch;
    size_t priced;
    double *spot;
    double *strike;
    double *years;
    double *rate;
    double *volatility;
    double *prices; /* [2][n]: calls, then puts */
    double *exact;
} book;

/* Formula 26.2.17 of Abramowitz and Stegun, which errs by less than 7.5e-8. */
FL_BODY double normal_distribution(double x) {
    const double t = 1 / (1 + 0.2316419 * fabs(x));
    const double series =
        t * (0.319381530 +
             t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
    return 0.5 + copysign(0.5 - 0.3989422804014327 * exp(-x * x / 2) * series, x);
}

FL_BODY double discounted_strike(const book *a, size_t i) {
    return a->strike[i] * exp(-a->rate[i] * a->years[i]);
}

FL_BODY void price(size_t place, const book *a) {
    const size_t i = a->priced + place;
    const double spot = a->spot[i];
    const double strike = discounted_strike(a, i);
    const double spread = a->volatility[i] * sqrt(a->years[i]);
    const double d1 = log(spot / strike) / spread + spread / 2;
    const double first = normal_distribution(d1);
    const double second = normal_distribution(d1 - spread);
    a->prices[i] = spot * first - strike * second;
    a->prices[a->n + i] = strike * (1 - second) - spot * (1 - first);
}
FL_MAP(price, book)

/* Put-call parity holds to a few roundings of prices below 200. */
FL_BODY double parity_breaks(size_t i, const book *a) {
    const double gap = a->prices[i] - a->prices[a->n + i] - a->spot[i] + discounted_strike(a, i);
    return fabs(gap) <= 1e-11 ? 0 : 1;
}
FL_SUM(parity_breaks, book)

static void price_exactly(book *a, size_t i) {
    const double growth = a->rate[i] + a->volatility[i] * a->volatility[i] / 2;
    const double spread = a->volatility[i] * sqrt(a->years[i]);
    const double d1 = (log(a->spot[i] / a->strike[i]) + growth * a->years[i]) / spread;
    const double strike = a->strike[i] / exp(a->rate[i] * a->years[i]);
    a->exact[i] = (a->spot[i] * erfc(-d1 / M_SQRT2) - strike * erfc((spread - d1) / M_SQRT2)) / 2;
    a->exact[a->n + i] = a->exact[i] - a->spot[i] + strike;
}

static void set_up(fl_setup *setup, void *state) {
    book *a = (book *)state;
    a->n = fl_size(setup, "n", setup->large ? 1 << 22 : 1 << 15, 1, 1 << 30);
    const size_t batches = fl_size(setup, "batches", 32, 1, 1000000);
    a->batch = (a->n + batches - 1) / batches;
    fl_buffer(setup, &a->spot, "spot", FL_F64, a->n, FL_ROLE_INPUT);
    fl_buffer(setup, &a->strike, "strike", FL_F64, a->n, FL_ROLE_INPUT);
    fl_buffer(setup, &a->years, "years", FL_F64, a->n, FL_ROLE_INPUT);
    fl_buffer(setup, &a->rate, "rate", FL_F64, a->n, FL_ROLE_INPUT);
    fl_buffer(setup, &a->volatility, "volatility", FL_F64, a->n, FL_ROLE_INPUT);
    fl_buffer(setup, &a->prices, "prices", FL_F64, 2 * a->n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->exact, "exact", FL_F64, 2 * a->n, FL_ROLE_REFERENCE);
    for (size_t i = 0; i < a->n; i++) {
        a->spot[i] = fl_uniform(setup, 50, 150);
        a->strike[i] = fl_uniform(setup, 50, 150);
        a->years[i] = fl_uniform(setup, 0.1, 3);
        a->rate[i] = fl_uniform(setup, 0.01, 0.08);
        a->volatility[i] = fl_uniform(setup, 0.1, 0.6);
        price_exactly(a, i);
    }
    setup->step_operations = 56 * (double)a->batch; /* exp, log and sqrt count as one each */
    setup->step_bytes = 56 * (double)a->batch;
    setup->check_operations = 18 * (double)a->n;
}

static bool step(fl_stepper *run, void *state) {
    book *a = (book *)state;
    const size_t count = a->n - a->priced < a->batch ? a->n - a->priced : a->batch;
    map_price(run, count, a);
    a->priced += count;
    return a->priced < a->n;
}

/* The approximation can cost 7.5e-8 of the spot and of the strike: 2.3e-5 in all. */
static double verify(const void *state) {
    const book *a = (const book *)state;
    return largest_difference(a->prices, a->exact, 2 * a->n) / 1e-4;
}

static bool check(fl_stepper *run, void *state) {
    const book *a = (const book *)state;
    return fl_inputs_unchanged(run) && sum_parity_breaks(run, a->priced, a) == 0;
}

FL_NAMED_KERNEL(blackscholes) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(book),
    .criterion = "every price within 1e-4 of the closed form",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
