#include "workloads/vit/importance/mixture.h"

#include <stdlib.h>

enum {
    POWERS = 3
};

/* An image's chance goes as its rank by margin, counted from 2, to the power of 0, -1 or -2. Ranks
 * need no scale, and an exact tie cannot take every draw. Each table sums to 1. */
static const double shares_in_range[FL_LENSES][POWERS] = {
    [FL_EVEN] = {FL_UNIFORM_SHARE, 0, 0}, [FL_THREAT] = {0.02, 0.03, 0},
    [FL_THREAT_2] = {0.03, 0.04, 0.03},   [FL_THREAT_4] = {0.04, 0.08, 0.10},
    [FL_THREAT_8] = {0.06, 0.14, 0.25},   [FL_QUIET] = {0, 0.04, 0.04},
};

/* Most of these mismatches come from huge values, which no margin withstands. */
static const double shares_of_any[FL_LENSES][POWERS] = {
    [FL_EVEN] = {FL_UNIFORM_SHARE, 0, 0}, [FL_THREAT] = {0.02, 0.03, 0},
    [FL_THREAT_2] = {0.05, 0.03, 0.02},   [FL_THREAT_4] = {0.05, 0.03, 0.02},
    [FL_THREAT_8] = {0.50, 0.03, 0.02},   [FL_QUIET] = {0, 0.05, 0.05},
};

struct fl_mixture {
    const double (*shares)[POWERS];
    size_t count;
    size_t *ranks;        /* by image, from 0 for the smallest margin */
    double *cumulative;   /* by image: the chances up to and with it, times `count` */
    double means[POWERS]; /* of each power over the ranks */
};

static double power_of_rank(size_t rank, size_t power) {
    return pow((double)rank + 2, -(double)power);
}

static int by_margin(const void *left, const void *right, void *golden) {
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;
    const double first = ((const fl_golden_image *)golden)[a].answer.margin;
    const double second = ((const fl_golden_image *)golden)[b].answer.margin;
    return first == second ? (a > b) - (a < b) : (first > second) - (first < second);
}

fl_mixture *fl_mixture_new(const fl_study *study) {
    const size_t count = study->golden->len;
    const bool in_range = fl_option_is(study->context->experiment, "range", "profiled");
    fl_mixture *mixture = g_new(fl_mixture, 1);
    *mixture = (fl_mixture){.shares = in_range ? shares_in_range : shares_of_any,
                            .count = count,
                            .ranks = g_new(size_t, count),
                            .cumulative = g_new(double, count)};
    g_autofree size_t *order = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
    }
    qsort_r(order, count, sizeof *order, by_margin, study->golden->data);
    for (size_t rank = 0; rank < count; rank++) {
        mixture->ranks[order[rank]] = rank;
        for (size_t power = 0; power < POWERS; power++) {
            mixture->means[power] += power_of_rank(rank, power) / (double)count;
        }
    }
    double total = 0;
    for (size_t image = 0; image < count; image++) {
        double boosts[FL_LENSES];
        fl_mixture_boosts(mixture, image, boosts);
        for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
            total += boosts[lens];
        }
        mixture->cumulative[image] = total;
    }
    return mixture;
}

void fl_mixture_free(fl_mixture *mixture) {
    if (mixture) {
        g_free(mixture->ranks);
        g_free(mixture->cumulative);
        g_free(mixture);
    }
}

size_t fl_mixture_draw_image(const fl_mixture *mixture, fl_random *random) {
    const double drawn = fl_random_unit(random) * mixture->cumulative[mixture->count - 1];
    size_t low = 0;
    size_t high = mixture->count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (drawn < mixture->cumulative[middle]) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

void fl_mixture_boosts(const fl_mixture *mixture, size_t image, double boosts[FL_LENSES]) {
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        boosts[lens] = 0;
        for (size_t power = 0; power < POWERS; power++) {
            boosts[lens] += mixture->shares[lens][power] *
                            power_of_rank(mixture->ranks[image], power) / mixture->means[power];
        }
    }
}
