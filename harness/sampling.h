/* Which fault a trial gets. It depends on the seed, the sites, the fault options and the trial's
 * number, and on nothing else.
 *
 * Trials go to the selected sites in rounds, one to each site in a freshly shuffled order, so that
 * every site gets its own interval and no shard is blind to a site. Within a site, elements and
 * allowed bits are uniform. Overall rates are therefore reweighted by the sites' shares. A workload
 * may move a fault within its site, by importance, if it corrects the fault's weight. */
#pragma once

#include "base/random.h"
#include "harness/options.h"
#include "harness/sizing.h"
#include "harness/trial.h"

typedef struct fl_sampler fl_sampler;

/* Copies what it needs. Fails with FL_BAD_INPUT if the options select no site or no bit, or ask
 * for more than FL_MAX_TRIALS. */
fl_sampler *fl_sampler_new(const fl_experiment *experiment, const fl_site *sites, size_t site_count,
                           fl_error *error);
void fl_sampler_free(fl_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_sampler, fl_sampler_free)

/* The campaign's size, from -n or --exhaustive; or the most trials that a precision may take. */
uint64_t fl_sampler_trials(const fl_sampler *sampler);

/* A site's share of the selected sites' weight; 0 if it is not selected. */
double fl_sampler_share(const fl_sampler *sampler, size_t site);

/* Quickest when trials are drawn in order. */
fl_fault fl_sampler_draw(fl_sampler *sampler, uint64_t trial);

/* Draws the fault's bits afresh from `random`, for workloads that reject some faults. */
void fl_sampler_draw_bits(const fl_sampler *sampler, fl_random *random, fl_fault *fault);

enum {
    FL_MOST_FAULTS_AN_ELEMENT = 64
};

/* Lists the faults of one of a site's elements, all equally likely, and returns their number. The
 * experiment must pass fl_can_list_faults. */
size_t fl_sampler_list_faults(const fl_sampler *sampler, uint32_t site,
                              fl_fault faults[FL_MOST_FAULTS_AN_ELEMENT]);
