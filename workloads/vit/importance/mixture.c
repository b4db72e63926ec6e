#include "workloads/vit/importance/mixture.h"

#include <stdlib.h>

/* The ways to draw an image: by its rank in margin, counted from 2, to the power of 0, -1 or -2;
 * or among the scouts. Ranks need no scale, and an exact tie cannot take every draw. */
enum {
    POWERS = 3,
    BY_SCOUTING = POWERS,
    WAYS,
    MOST_SCOUTS = 16
};

/* Each table sums to 1. Within range the lenses are wide, since candidates are screened. */
static const double shares_in_range[FL_LENSES][WAYS] = {
    [FL_EVEN] = {FL_UNIFORM_SHARE, 0, 0, 0},  [FL_THREAT] = {0, 0.02, 0.03, 0.11},
    [FL_THREAT_2] = {0, 0.02, 0.04, 0.13},    [FL_THREAT_4] = {0.02, 0.03, 0.04, 0.09},
    [FL_THREAT_8] = {0.01, 0.01, 0.01, 0.04}, [FL_LARGE] = {0.04, 0.07, 0.03, 0.10},
    [FL_QUIET] = {0, 0.02, 0.04, 0},
};

/* Most of these mismatches come from huge values, which no margin withstands. */
static const double shares_of_any[FL_LENSES][WAYS] = {
    [FL_EVEN] = {FL_UNIFORM_SHARE, 0, 0, 0}, [FL_THREAT] = {0, 0.02, 0.02, 0},
    [FL_THREAT_2] = {0.04, 0.03, 0.02, 0},   [FL_THREAT_4] = {0.04, 0.03, 0.02, 0},
    [FL_THREAT_8] = {0.45, 0.03, 0.02, 0},   [FL_LARGE] = {0.06, 0.02, 0, 0},
    [FL_QUIET] = {0, 0.05, 0.05, 0},
};

struct fl_mixture {
    const double (*shares)[WAYS];
    size_t count;
    size_t *order;        /* the images, by margin */
    size_t *ranks;        /* by image: its place in that order */
    double *cumulative;   /* by rank: the powers' chances up to and with it */
    double means[POWERS]; /* of each power over the ranks */
    size_t scout_count;
    double (*threats)[MOST_SCOUTS]; /* by layer and rank */
};

static double power_of_rank(size_t rank, size_t power) {
    return pow((double)rank + 2, -(double)power);
}

static double boost_by_rank(const fl_mixture *mixture, fl_lens lens, size_t rank) {
    double boost = 0;
    for (size_t power = 0; power < POWERS; power++) {
        boost += mixture->shares[lens][power] * power_of_rank(rank, power) / mixture->means[power];
    }
    return boost;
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
    *mixture = (fl_mixture){
        .shares = in_range ? shares_in_range : shares_of_any,
        .count = count,
        .order = g_new(size_t, count),
        .ranks = g_new(size_t, count),
        .cumulative = g_new(double, count),
        .scout_count = in_range ? MIN(count, MOST_SCOUTS) : 0,
        .threats = g_malloc0_n(study->model->layer_count, sizeof *mixture->threats),
    };
    for (size_t i = 0; i < count; i++) {
        mixture->order[i] = i;
    }
    qsort_r(mixture->order, count, sizeof(size_t), by_margin, study->golden->data);
    for (size_t rank = 0; rank < count; rank++) {
        mixture->ranks[mixture->order[rank]] = rank;
        for (size_t power = 0; power < POWERS; power++) {
            mixture->means[power] += power_of_rank(rank, power) / (double)count;
        }
    }
    double total = 0;
    for (size_t rank = 0; rank < count; rank++) {
        for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
            total += boost_by_rank(mixture, lens, rank) / (double)count;
        }
        mixture->cumulative[rank] = total;
    }
    return mixture;
}

void fl_mixture_free(fl_mixture *mixture) {
    if (mixture) {
        g_free(mixture->order);
        g_free(mixture->ranks);
        g_free(mixture->cumulative);
        g_free(mixture->threats);
        g_free(mixture);
    }
}

const size_t *fl_mixture_scouts(const fl_mixture *mixture, size_t *count) {
    *count = mixture->scout_count;
    return mixture->order;
}

void fl_mixture_set_threat(fl_mixture *mixture, size_t layer, size_t image, double threat) {
    mixture->threats[layer][mixture->ranks[image]] = threat;
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

size_t fl_draw_in_proportion(const double *chances, size_t count, fl_random *random) {
    double left = sum_of(chances, count) * fl_random_unit(random);
    size_t index = 0;
    for (; index + 1 < count && left >= chances[index]; index++) {
        left -= chances[index];
    }
    return index;
}

size_t fl_mixture_draw_image(const fl_mixture *mixture, size_t layer, fl_random *random) {
    const double drawn = fl_random_unit(random);
    if (mixture->scout_count > 0 && drawn >= mixture->cumulative[mixture->count - 1]) {
        return mixture
            ->order[fl_draw_in_proportion(mixture->threats[layer], mixture->scout_count, random)];
    }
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
    return mixture->order[low];
}

void fl_mixture_boosts(const fl_mixture *mixture, size_t layer, size_t image,
                       double boosts[FL_LENSES]) {
    const size_t rank = mixture->ranks[image];
    const double *threats = mixture->threats[layer];
    const double scouted =
        rank < mixture->scout_count ? threats[rank] / sum_of(threats, mixture->scout_count) : 0;
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        boosts[lens] = boost_by_rank(mixture, lens, rank) +
                       mixture->shares[lens][BY_SCOUTING] * scouted * (double)mixture->count;
    }
}
