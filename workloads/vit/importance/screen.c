#include "workloads/vit/importance/screen.h"

#include "workloads/vit/importance/mixture.h"

/* The share of its upheaval by which a rehearsed loss may be too small. */
#define DOUBT 0.25

/* The ways to pick. The first would be ideal after a perfect rehearsal, and the others allow for
 * ever worse ones. */
enum {
    BY_LIKELY_HARM,
    BY_POSSIBLE_HARM,
    BY_UPHEAVAL,
    EVENLY,
    WAYS
};

static const double shares[WAYS] = {0.55, 0.25, 0.15, 0.05};

/* On a CPU, rehearsing that many adds about a third to the time of a trial. */
size_t fl_candidate_count(const fl_model *model) {
    return CLAMP(model->tokens / 3, 1, FL_MOST_CANDIDATES);
}

/* From a little above 0 to 1, and never NaN. */
static double share_of_margin(double loss, fl_fragility fragility) {
    const double share = loss / fragility.margin;
    return share < 1 ? fmax(share, 1e-6) : 1;
}

static void score(const fl_candidate *candidate, double weight, fl_fragility fragility,
                  double scores[WAYS]) {
    const double threat = share_of_margin(candidate->loss + DOUBT * candidate->upheaval, fragility);
    const double upheaval = share_of_margin(candidate->upheaval, fragility);
    scores[BY_LIKELY_HARM] = weight * (pow(threat, 16) + fragility.tie);
    scores[BY_POSSIBLE_HARM] = weight * pow(threat, 5);
    scores[BY_UPHEAVAL] = weight * pow(upheaval, 3);
    scores[EVENLY] = 1;
}

size_t fl_screen(const fl_candidate *candidates, const fl_origin *origins, size_t count,
                 fl_fragility fragility, fl_random *random, double *weight) {
    double scores[FL_MOST_CANDIDATES][WAYS];
    double totals[WAYS] = {0};
    double left = (double)count;
    for (size_t i = 0; i < count; i++) {
        score(&candidates[i], origins[i].weight, fragility, scores[i]);
        for (size_t way = 0; way < WAYS; way++) {
            totals[way] += scores[i][way];
        }
        left -= origins[i].exempt;
    }
    double boosts[FL_MOST_CANDIDATES]; /* a chance, times the count */
    for (size_t i = 0; i < count; i++) {
        boosts[i] = origins[i].exempt;
        for (size_t way = 0; way < WAYS; way++) {
            boosts[i] += fmax(left, 0) * shares[way] * scores[i][way] / totals[way];
        }
    }
    const size_t picked = fl_draw_in_proportion(boosts, count, random);
    *weight = origins[picked].weight / boosts[picked];
    return picked;
}
