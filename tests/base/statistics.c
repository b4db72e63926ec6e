/* Expected values are from SciPy: scipy.stats.beta.ppf, norm.isf and t.isf. */
#include "base/statistics.h"

#include <criterion/criterion.h>
#include <math.h>

static bool near(double value, double expected) {
    return fabs(value - expected) <= 1e-5 * fabs(expected);
}

Test(statistics, clopper_pearson_bounds_match_scipy) {
    const double known[][4] = {
        {0, 3000, 0, 0.0017645471},
        {1, 10, 0.00050112858, 0.54428706},
        {31, 3890, 0.0047716209, 0.012424276},
        {2.5, 40.25, 0.0051991342, 0.22912725},
        {5300, 5300, 0.99900082, 1},
        {4e+06, 1e+07, 0.39960095, 0.40039914},
        {3, 1e+09, 3.3786339e-10, 1.0977478e-08},
        {0.01, 0.02, 7.7617449e-231, 1},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const fl_estimate rate = fl_proportion(known[i][0], known[i][1], 0.99);
        cr_expect(near(rate.low, known[i][2]) && near(rate.high, known[i][3]), "case %zu: %g %g", i,
                  rate.low, rate.high);
    }
}

Test(statistics, no_trials_leave_every_rate_possible) {
    const fl_estimate rate = fl_weighted_proportion(0, 0, 0, 0.99);
    cr_expect(isnan(rate.value) && rate.low == 0 && rate.high == 1);
}

Test(statistics, tail_quantiles_match_scipy) {
    cr_expect(near(fl_normal_tail_quantile(1e-10), 6.3613409));
    cr_expect(near(fl_student_tail_quantile(0.005, 7), 3.4994833));
    cr_expect(near(fl_student_tail_quantile(1e-10, 49), 7.9870009));
}

Test(statistics, one_percent_at_99_percent_confidence_takes_16587_trials_and_a_bit) {
    cr_expect_eq(fl_sample_size(0.01, 0.99), 16588);
}

Test(statistics, the_median_of_100_values_lies_between_the_40th_and_the_61st) {
    double values[100];
    for (int i = 0; i < 100; i++) {
        values[i] = 100 - i;
    }
    const fl_estimate median = fl_median(values, 100, 0.95);
    cr_expect(median.value == 50.5 && median.low == 40 && median.high == 61);
    cr_expect(isinf(fl_median(values, 5, 0.95).high));
}
