/* Estimates from a run's trials.
 *
 * In an overall rate, a trial weighs its site's share over that site's trials in this run, so that
 * partial rounds and shards are right. Selected sites with no trial widen the bounds by their
 * share. An --exhaustive run is no sample: its bounds are those that its missing faults leave
 * open, and so equal the value once it is complete.
 *
 * Under importance sampling a trial also has a weight of its own within its site. Events and
 * trials are then plain counts, whose ratio means nothing. */
#pragma once

#include "base/statistics.h"
#include "harness/store/results.h"

/* In place of a site's index: all selected sites, reweighted. */
#define FL_ALL_SITES SIZE_MAX

enum {
    FL_MAX_BITS = 64
};

typedef struct {
    uint64_t events;
    uint64_t trials; /* among which the events were counted */
    fl_estimate estimate;
} fl_rate;

typedef struct fl_summary fl_summary;

/* A summary of no trials yet. `run` must outlive it. */
fl_summary *fl_summary_new(const fl_run *run, double confidence);
void fl_summary_add(fl_summary *summary, const fl_trial *trials, size_t count);

/* The same as an fl_trial_visitor, which never fails. */
bool fl_summary_visit(void *summary, const fl_trial *trials, size_t count, fl_error *error);

/* As fl_summary_new, for a caller that will add all the stored trials of a loaded run. It allows
 * for a run that is lopsided. */
fl_summary *fl_summary_for_stored(const fl_run *run, double confidence);

/* A summary of all the stored trials of a loaded run. */
fl_summary *fl_summary_read(fl_results *results, const fl_run *run, double confidence,
                            fl_error *error);
void fl_summary_free(fl_summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_summary, fl_summary_free)

fl_rate fl_summary_outcome(const fl_summary *summary, size_t site, fl_variant variant,
                           fl_outcome outcome);
fl_rate fl_summary_cause(const fl_summary *summary, size_t site, fl_variant variant,
                         fl_cause cause);

/* An upper bound on the unprotected sdc rate that makes no assumption about the faults that
 * importance sampling seldom draws. Under uniform sampling it is the interval's own. */
double fl_summary_sdc_ceiling(const fl_summary *summary, size_t site);

/* Of all trials, those that protection detected. */
fl_rate fl_summary_detected(const fl_summary *summary, size_t site);

/* Of the trials that are sdc unprotected, those detected. The misses are trials - events. */
fl_rate fl_summary_coverage(const fl_summary *summary, size_t site);

/* The unprotected rate and the coverage, over all sites, of the trials that flipped one bit. */
fl_rate fl_summary_bit_outcome(const fl_summary *summary, unsigned bit, fl_outcome outcome);
fl_rate fl_summary_bit_coverage(const fl_summary *summary, unsigned bit);

/* The unprotected rate at one site, of the trials that flipped one bit. */
fl_rate fl_summary_site_bit_outcome(const fl_summary *summary, size_t site, unsigned bit,
                                    fl_outcome outcome);

/* The share of all faults about which the trials say nothing. */
double fl_summary_unseen_share(const fl_summary *summary);
