/* Rates and coverage. Where two campaigns drew the same faults, only the trials whose results
 * differ say anything about a change, and its interval comes from them alone. */
#include "harness/store/differences.h"
#include "harness/summary.h"
#include "reports/compare/measures.h"
#include "reports/tables.h"

#include <inttypes.h>
#include <math.h>

enum {
    TRIALS_A_READ = 8192,
    FIRST_RATE = FL_MEASURE_COVERAGE,
    RATES = FL_MEASURE_INTERRUPTION - FIRST_RATE + 1
};

/* For each rate, a summary of made-up trials that stand for the pairs: an sdc where the new trial
 * alone was harmed, and an interruption where the baseline's alone was. So pairs are weighted and
 * bounded by the one estimator that serves all rates. */
typedef struct {
    fl_summary *pairs[RATES];
    uint64_t count;
    uint64_t same_faults;
    bool whole;   /* every trial of the baseline has a pair */
    bool aligned; /* each pair has one site and one weight */
} pairing;

static void clear_pairing(pairing *paired) {
    for (unsigned i = 0; i < RATES; i++) {
        g_clear_pointer(&paired->pairs[i], fl_summary_free);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pairing, clear_pairing)

static bool is_harmed(const fl_trial *trial, fl_measure measure) {
    const fl_outcome outcome = fl_outcome_of(trial->cause);
    switch (measure) {
    case FL_MEASURE_COVERAGE:
        return outcome == FL_SDC && !trial->detected;
    case FL_MEASURE_SDC:
        return outcome == FL_SDC;
    case FL_MEASURE_PROTECTED_SDC:
        return fl_outcome_of(trial->protected_cause) == FL_SDC;
    default:
        return outcome == FL_INTERRUPTION;
    }
}

static void add_pair(pairing *paired, const fl_trial *before, const fl_trial *after) {
    const fl_fault *one = &before->fault;
    const fl_fault *other = &after->fault;
    paired->aligned = paired->aligned && one->site == other->site && one->weight == other->weight;
    paired->same_faults += one->position == other->position && one->mask == other->mask;
    fl_trial pair = {.fault = *other};
    for (unsigned i = 0; paired->aligned && i < RATES; i++) {
        const bool was = is_harmed(before, FIRST_RATE + i);
        const bool is = is_harmed(after, FIRST_RATE + i);
        pair.cause = was == is ? FL_CAUSE_IDENTICAL : is ? FL_CAUSE_WRONG_RESULT : FL_CAUSE_CRASH;
        pair.protected_cause = pair.cause;
        fl_summary_add(paired->pairs[i], &pair, 1);
    }
}

/* Pairs trials by number, as far as the shorter campaign goes. */
static bool pair_trials(const fl_measuring *work, const fl_match *match, pairing *paired,
                        fl_error *error) {
    const fl_run *shorter =
        match->before->trial_count < match->after->trial_count ? match->before : match->after;
    paired->count = shorter->trial_count;
    paired->whole = paired->count == match->before->trial_count;
    paired->aligned = fl_same_sites(match->before, match->after) &&
                      fl_run_is_exhaustive(match->before) == fl_run_is_exhaustive(match->after);
    for (unsigned i = 0; i < RATES; i++) {
        paired->pairs[i] = fl_summary_new(shorter, work->confidence);
    }
    g_autofree fl_trial *before = g_new(fl_trial, TRIALS_A_READ);
    g_autofree fl_trial *after = g_new(fl_trial, TRIALS_A_READ);
    for (uint64_t first = 0; paired->aligned && first < paired->count; first += TRIALS_A_READ) {
        const size_t count = MIN(TRIALS_A_READ, paired->count - first);
        if (!fl_results_read(work->before, match->before, first, count, before, error) ||
            !fl_results_read(work->after, match->after, first, count, after, error)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            add_pair(paired, &before[i], &after[i]);
        }
    }
    return true;
}

/* Pairs of unrelated faults would be valid too, but say less than the two rates do. */
static bool is_worth_pairing(const pairing *paired) {
    return paired->aligned && paired->same_faults > paired->count / 2;
}

static fl_estimate rate_of(const fl_summary *summary, fl_measure measure) {
    if (measure == FL_MEASURE_COVERAGE) {
        return fl_summary_coverage(summary, FL_ALL_SITES).estimate;
    }
    return fl_summary_outcome(summary, FL_ALL_SITES,
                              measure == FL_MEASURE_PROTECTED_SDC ? FL_PROTECTED : FL_PLAIN,
                              measure == FL_MEASURE_INTERRUPTION ? FL_INTERRUPTION : FL_SDC)
        .estimate;
}

typedef struct {
    uint64_t worse;
    uint64_t better;
    fl_estimate rise; /* in the share of all faults that do harm */
} discordance;

static discordance discordance_of(const pairing *paired, fl_measure measure) {
    const fl_summary *pairs = paired->pairs[measure - FIRST_RATE];
    const fl_rate worse = fl_summary_outcome(pairs, FL_ALL_SITES, FL_PLAIN, FL_SDC);
    const fl_rate better = fl_summary_outcome(pairs, FL_ALL_SITES, FL_PLAIN, FL_INTERRUPTION);
    /* No pair is both, so the two shares are cells of one multinomial. */
    const double both = worse.estimate.value * better.estimate.value;
    const double neither = (1 - worse.estimate.value) * (1 - better.estimate.value);
    const double correlation = both > 0 ? -fmin(sqrt(both / neither), 1) : 0;
    return (discordance){worse.events, better.events,
                         fl_difference(better.estimate, worse.estimate, correlation)};
}

/* With M for the rate of misses and S for that of sdc, coverage changes by
 * ((S' - S) M / S - (M' - M)) / S'. The two differences are dependent, so their bounds add. */
static fl_estimate coverage_change(const pairing *paired, double coverage_before,
                                   double sdc_after) {
    const fl_estimate misses = discordance_of(paired, FL_MEASURE_COVERAGE).rise;
    const discordance sdc = discordance_of(paired, FL_MEASURE_SDC);
    const double share = sdc.worse + sdc.better > 0 ? 1 - coverage_before : 0;
    if (!(sdc_after > 0) || isnan(coverage_before)) {
        return (fl_estimate){NAN, -INFINITY, INFINITY};
    }
    return (fl_estimate){(share * sdc.rise.value - misses.value) / sdc_after,
                         fmax((share * sdc.rise.low - misses.high) / sdc_after, -1),
                         fmin((share * sdc.rise.high - misses.low) / sdc_after, 1)};
}

static void measure_pairs(const pairing *paired, bool by_importance, double sdc_after,
                          fl_compared *row) {
    const discordance found = discordance_of(paired, row->measure);
    row->paired = true;
    row->none_worse = found.worse == 0 && paired->whole && paired->same_faults == paired->count;
    /* By importance, the bound on a kind of pair that did not occur dwarfs the rates themselves. */
    if (!by_importance) {
        row->change = row->measure == FL_MEASURE_COVERAGE
                          ? coverage_change(paired, row->before, sdc_after)
                          : found.rise;
    }
    fl_compared_settle(row, FL_UNJUDGED,
                       "%" PRIu64 " worse, %" PRIu64 " better of %" PRIu64 " pairs", found.worse,
                       found.better, paired->count);
}

/* Whether any trial of either campaign has the outcome. Two campaigns of a workload that cannot
 * crash would otherwise never be shown to crash equally seldom. */
static bool has_interruptions(const fl_summary *before, const fl_summary *after) {
    return fl_summary_outcome(before, FL_ALL_SITES, FL_PLAIN, FL_INTERRUPTION).events > 0 ||
           fl_summary_outcome(after, FL_ALL_SITES, FL_PLAIN, FL_INTERRUPTION).events > 0;
}

/* A few close calls can decide a model's rate, and its interval is for the run's own images. */
static bool seed_chose_other_images(const fl_match *match) {
    const fl_run *run = match->after;
    return g_str_has_prefix(run->workload, "model:") &&
           !fl_same_member(match->before->options, run->options, "seed") &&
           (!fl_run_option(run, "images") || !fl_run_option(run, "calibration-images"));
}

static void note_observed_program(fl_measuring *work, const fl_match *match, bool paired) {
    if (g_strcmp0(fl_run_option(match->after, "fault-in"), "instruction") == 0 ||
        match->after->arguments) {
        work->observed_programs++;
        work->observed_variance += paired ? 0
                                          : 0.25 / (double)match->before->trial_count +
                                                0.25 / (double)match->after->trial_count;
    }
}

bool fl_measure_campaign(fl_measuring *work, const fl_match *match, fl_error *error) {
    g_autoptr(fl_summary) before =
        fl_summary_read(work->before, match->before, work->confidence, error);
    g_autoptr(fl_summary) after =
        before ? fl_summary_read(work->after, match->after, work->confidence, error) : NULL;
    g_auto(pairing) paired = {0};
    if (!after || !pair_trials(work, match, &paired, error)) {
        return false;
    }
    const bool protected = fl_run_is_protected(match->before) || fl_run_is_protected(match->after);
    const bool applies[RATES] = {protected, true, protected, has_interruptions(before, after)};
    for (unsigned i = 0; i < RATES; i++) {
        if (!applies[i]) {
            continue;
        }
        fl_compared *row = fl_compared_add(work->rows, match->name, FIRST_RATE + i);
        const fl_estimate one = rate_of(before, row->measure);
        const fl_estimate other = rate_of(after, row->measure);
        row->before = one.value;
        row->after = other.value;
        row->change = fl_difference(one, other, 0);
        if (is_worth_pairing(&paired)) {
            measure_pairs(&paired, fl_run_is_by_importance(match->after),
                          rate_of(after, FL_MEASURE_SDC).value, row);
        }
        if (seed_chose_other_images(match)) {
            fl_compared_settle(row, FL_INCONCLUSIVE, "another --seed chooses other images");
        }
    }
    note_observed_program(work, match, is_worth_pairing(&paired));
    return true;
}
