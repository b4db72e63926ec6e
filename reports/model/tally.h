/* One reading of a model's trials, for its own tables and for plans. A trial weighs its layer's
 * share over that layer's trials. */
#pragma once

#include "harness/summary.h"

/* A larger change in loss, or logits that are not finite, count as this many nats. Otherwise one
 * logit of 1e38 would be a layer's whole mean. */
#define FL_LOSS_CAP 50.0

/* Events among trials, plainly counted and weighted. */
typedef struct {
    uint64_t events;
    uint64_t trials;
    double event_weight;
    double weight;
} fl_share;

typedef struct {
    uint64_t trials;
    uint64_t mismatches;
    uint64_t caught; /* of the mismatches */
    double loss;     /* the sum of the changes' magnitudes */
} fl_layer_counts;

/* Each layer's trials are split at random, so that one half can check what the other chose. */
typedef enum {
    FL_CHOOSING,
    FL_CHECKING
} fl_half;

typedef struct {
    const fl_run *run;
    double confidence;
    double largest_weight;
    fl_layer_counts (*layers)[2]; /* by site and fl_half */
    GArray *images;               /* fl_share of mismatches, by image */
    GArray *tokens;               /* the same by token */
    fl_share mismatches;
    fl_share
        caught_clear_of_ties; /* of the mismatches on images that lead by the near-tie margin */
    fl_share caught_by_range; /* of the mismatches */
} fl_model_tally;

/* Whether the run is a campaign on a model. */
bool fl_is_model_campaign(const fl_run *run);

/* `run` must outlive the tally. */
fl_model_tally *fl_model_tally_read(fl_results *results, const fl_run *run,
                                    const fl_summary *summary, double confidence, fl_error *error);
void fl_model_tally_free(fl_model_tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_model_tally, fl_model_tally_free)

/* A share with its interval, on the run's own images. */
fl_estimate fl_share_estimate(const fl_model_tally *tally, fl_share share);

/* The same rate for images like these: the interval also allows for the choice of images, by
 * leaving out each in turn. `images` holds `count` shares, some perhaps of no trials. */
fl_estimate fl_rate_over_images(const fl_share *images, size_t count, double largest_weight,
                                double confidence);
