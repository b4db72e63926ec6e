#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

/* Pearson's statistic has mean `cells` - 1 and variance twice that. */
static void expect_even(const double *counts, int cells, double draws) {
    double statistic = 0;
    for (int i = 0; i < cells; i++) {
        statistic += pow(counts[i] - draws / cells, 2) / (draws / cells);
    }
    cr_expect_lt(fabs(statistic - (cells - 1)), 5 * sqrt(2.0 * (cells - 1)));
}

Test(random, the_first_two_draws_of_neighbouring_streams_are_jointly_uniform) {
    double counts[32 * 32] = {0};
    for (uint64_t index = 0; index < 200000; index++) {
        fl_random random = fl_random_stream(1, "test", index);
        const uint64_t first = fl_random_below(&random, 32);
        counts[first * 32 + fl_random_below(&random, 32)]++;
    }
    expect_even(counts, 32 * 32, 200000);
}

Test(random, every_order_of_three_is_equally_likely) {
    double counts[6] = {0};
    fl_random random = fl_random_stream(1, "test", 0);
    for (int i = 0; i < 60000; i++) {
        size_t order[3];
        fl_random_permutation(&random, order, 3);
        counts[2 * order[0] + (order[1] > order[2])]++;
    }
    expect_even(counts, 6, 60000);
}
