#include "base/weighted.h"

#include <math.h>

/* With fewer effective events, their weights say too little about those of others. */
#define FEW_EVENTS 5.0

/* The heaviest event seen is seldom the heaviest that matters. With 1 here, over 2% of simulated
 * 99% intervals lay below the truth. */
#define HEAVIER 2.5

/* Trials without the event that are imagined beside the real ones, so that the variance is not 0
 * when every trial has it. */
#define IMAGINED_TRIALS 4.0

void fl_weights_add(fl_weights *weights, double weight) {
    fl_weights_join(weights, (fl_weights){1, 1, 1, 1}, weight);
}

void fl_weights_join(fl_weights *weights, fl_weights more, double scale) {
    weights->count += more.count;
    weights->sum += scale * more.sum;
    weights->squares += scale * scale * more.squares;
    weights->largest = fmax(weights->largest, scale * more.largest);
}

fl_weights fl_weights_among(fl_weights events, uint64_t trials) {
    events.squares -= events.sum * events.sum / ((double)trials + IMAGINED_TRIALS);
    return events;
}

/* The number of equal weights whose sum would vary as much. */
static double effective_count(fl_weights weights) {
    return weights.squares > 0 ? weights.sum * weights.sum / weights.squares : 0;
}

/* Lower than the above when nearly every trial has the event. */
static double telling_count(fl_weights events) {
    return fmin(effective_count(events), (double)events.count);
}

/* Moves `seen` towards `bound`, by less the more events there are. */
static double unseen_weight(fl_weights events, double seen, double bound) {
    const double count = telling_count(events);
    return count < FEW_EVENTS ? bound
                              : fmin(HEAVIER * seen * pow(bound / seen, 1 / (count + 1)), bound);
}

/* The gamma distribution's quantile that matches the normal one `z`, by Wilson and Hilferty. */
static double gamma_quantile(fl_weights weights, double z) {
    const double variance = 1 / (9 * effective_count(weights));
    const double root = 1 - variance + z * sqrt(variance);
    return weights.sum > 0 && root > 0 ? fmin(weights.sum * root * root * root, 1) : 0;
}

double fl_weighted_ceiling(fl_weights events, double bound, double confidence) {
    events.squares = events.sum * bound;
    fl_weights_add(&events, bound);
    return gamma_quantile(events, fl_normal_tail_quantile((1 - confidence) / 2));
}

fl_estimate fl_weighted_total(fl_weights events, double bound, double confidence) {
    const double z = fl_normal_tail_quantile((1 - confidence) / 2);
    fl_weights more = events;
    fl_weights_add(&more, unseen_weight(events, events.largest, bound));
    const double high = telling_count(events) < FEW_EVENTS
                            ? fl_weighted_ceiling(events, bound, confidence)
                            : gamma_quantile(more, z);
    return (fl_estimate){fmin(events.sum, 1), gamma_quantile(events, -z), high};
}

/* The most that `part` can be of the whole, were it to gain an event of weight `unseen`. With
 * equal weights this is Clopper and Pearson's bound. */
static double highest_share(fl_weights part, double unseen, fl_weights rest, double confidence) {
    if (!(rest.squares > 0)) {
        return 1;
    }
    fl_weights_add(&part, unseen);
    const double x =
        fl_beta_quantile((1 + confidence) / 2, effective_count(part), effective_count(rest));
    const double most = x * part.squares / part.sum;
    return most / (most + (1 - x) * rest.squares / rest.sum);
}

static fl_estimate share_of(fl_weights part, double unseen_part, fl_weights rest,
                            double unseen_rest, double confidence) {
    return (fl_estimate){part.sum + rest.sum > 0 ? part.sum / (part.sum + rest.sum) : NAN,
                         1 - highest_share(rest, unseen_rest, part, confidence),
                         highest_share(part, unseen_part, rest, confidence)};
}

fl_estimate fl_weighted_share(fl_weights part, fl_weights rest, double bound, double confidence) {
    return share_of(part, unseen_weight(part, part.largest, bound), rest,
                    unseen_weight(rest, rest.largest, bound), confidence);
}

fl_estimate fl_weighted_split(fl_weights part, fl_weights rest, double bound, double confidence) {
    fl_weights both = part;
    fl_weights_join(&both, rest, 1);
    const double typical = both.sum > 0 ? both.squares / both.sum : bound;
    return share_of(part, unseen_weight(both, fmax(part.largest, typical), bound), rest,
                    unseen_weight(both, fmax(rest.largest, typical), bound), confidence);
}
