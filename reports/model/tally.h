/* One reading of a model's trials, for its own tables and for plans. A trial weighs its layer's
 * share over that layer's trials, times its own weight within the layer. */
#pragma once

#include "base/weighted.h"
#include "harness/summary.h"

/* A larger change in loss, or logits that are not finite, count as this many nats. Otherwise one
 * logit of 1e38 would be a layer's whole mean. */
#define FL_LOSS_CAP 50.0

/* The trials that had some event, and those that did not. */
typedef struct {
    fl_weights events;
    fl_weights others;
} fl_share;

static inline uint64_t fl_share_trials(fl_share share) {
    return share.events.count + share.others.count;
}

/* With the trials' weights within their layer. */
typedef struct {
    uint64_t trials;
    fl_share caught; /* of the mismatches */
    double loss;     /* the weighted sum of the changes' magnitudes */
} fl_layer_counts;

/* Each layer's trials are split at random, so that one half can check what the other chose. */
typedef enum {
    FL_CHOOSING,
    FL_CHECKING
} fl_half;

typedef struct {
    const fl_run *run;
    double confidence;
    double largest_weight;        /* that any trial could have */
    fl_layer_counts (*layers)[2]; /* by site and fl_half */
    GArray *images;               /* fl_share of mismatches, by image */
    GArray *tokens;               /* the same by token */
    fl_share
        caught_clear_of_ties; /* of the mismatches on images that lead by the near-tie margin */
    fl_share caught_by_range; /* of the mismatches */
} fl_model_tally;

/* Whether the run is a campaign on a model. */
bool fl_is_model_campaign(const fl_run *run);

/* `run` must outlive the tally. */
fl_model_tally *fl_model_tally_read(fl_results *results, const fl_run *run,
                                    const fl_summary *summary, double confidence, fl_error *error);

/* The same from the number of trials at each site, passing the trials on to `also`. */
fl_model_tally *fl_model_tally_share_reading(fl_results *results, const fl_run *run,
                                             const uint64_t *site_trials, double confidence,
                                             fl_trial_visitor also, void *context, fl_error *error);
void fl_model_tally_free(fl_model_tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_model_tally, fl_model_tally_free)

/* The mismatches' share of some trials, on the run's own images. */
fl_estimate fl_share_estimate(const fl_model_tally *tally, fl_share share);

/* The share of some mismatches that is caught. */
fl_estimate fl_caught_estimate(const fl_model_tally *tally, fl_share caught);

/* The same from a random part of the trials, of which none could outweigh `largest_weight`. */
fl_estimate fl_coverage_estimate(const fl_model_tally *tally, fl_share caught,
                                 double largest_weight);

/* The whole-model rate for images like the run's. */
fl_estimate fl_rate_on_like_images(const fl_model_tally *tally);

/* A rate for images like these: the interval also allows for the choice of images, by
 * leaving out each in turn. `images` holds `count` shares, some perhaps of no trials. */
fl_estimate fl_rate_over_images(const fl_share *images, size_t count, double largest_weight,
                                double confidence);
