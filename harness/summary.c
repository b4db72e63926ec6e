#include "harness/summary.h"

#include "harness/weighing.h"

#include <math.h>

/* Counts fit 32 bits, since a campaign has at most FL_MAX_TRIALS. */
typedef struct {
    uint32_t outcomes[FL_OUTCOME_COUNT]; /* unprotected */
    uint32_t caught;                     /* sdc, and detected */
} tally;

typedef struct {
    uint32_t trials;
    uint32_t detected;
    uint32_t causes[2][FL_CAUSE_COUNT]; /* by fl_variant */
    double fault_weight;                /* summed over the trials */
    tally all;
    tally *bits; /* FL_MAX_BITS of them, once a trial here has flipped a single bit */
} site_counts;

struct fl_summary {
    const fl_run *run;
    double confidence;
    bool exhaustive;
    uint64_t trials;
    fl_weighing *weighing; /* NULL unless the run was sampled by importance */
    double part_done;      /* of a lopsided run; otherwise 1 */
    site_counts *sites;
    GHashTable *intervals; /* events and trials to an fl_estimate: many sites have equal counts */
};

fl_summary *fl_summary_new(const fl_run *run, double confidence) {
    fl_summary *summary = g_new(fl_summary, 1);
    *summary = (fl_summary){
        .run = run,
        .confidence = confidence,
        .exhaustive = fl_run_is_exhaustive(run),
        .weighing = fl_run_is_by_importance(run) ? fl_weighing_new(run, confidence) : NULL,
        .part_done = 1,
        .sites = g_new0(site_counts, run->site_count),
        .intervals = g_hash_table_new_full(g_direct_hash, g_direct_equal, NULL, g_free),
    };
    return summary;
}

void fl_summary_free(fl_summary *summary) {
    if (!summary) {
        return;
    }
    for (size_t i = 0; i < summary->run->site_count; i++) {
        g_free(summary->sites[i].bits);
    }
    fl_weighing_free(summary->weighing);
    g_hash_table_unref(summary->intervals);
    g_free(summary->sites);
    g_free(summary);
}

static void add_to_tally(tally *counts, fl_outcome outcome, bool detected) {
    counts->outcomes[outcome]++;
    counts->caught += outcome == FL_SDC && detected;
}

void fl_summary_add(fl_summary *summary, const fl_trial *trials, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const fl_trial *trial = &trials[i];
        const fl_outcome outcome = fl_outcome_of(trial->cause);
        site_counts *site = &summary->sites[trial->fault.site];
        site->trials++;
        site->detected += trial->detected;
        site->causes[FL_PLAIN][trial->cause]++;
        site->causes[FL_PROTECTED][trial->protected_cause]++;
        site->fault_weight += trial->fault.weight;
        add_to_tally(&site->all, outcome, trial->detected);
        if (summary->weighing) {
            fl_weighing_add(summary->weighing, trial);
        }
        if (trial->fault.bit >= 0) {
            site->bits = site->bits ?: g_new0(tally, FL_MAX_BITS);
            add_to_tally(&site->bits[trial->fault.bit], outcome, trial->detected);
        }
    }
    summary->trials += count;
}

bool fl_summary_visit(void *summary, const fl_trial *trials, size_t count,
                      fl_error *error G_GNUC_UNUSED) {
    fl_summary_add(summary, trials, count);
    return true;
}

fl_summary *fl_summary_for_stored(const fl_run *run, double confidence) {
    fl_summary *summary = fl_summary_new(run, confidence);
    if (fl_run_is_lopsided(run)) {
        summary->part_done = (double)run->trial_count / fmax((double)fl_run_shard_trials(run), 1);
    }
    return summary;
}

fl_summary *fl_summary_read(fl_results *results, const fl_run *run, double confidence,
                            fl_error *error) {
    g_autoptr(fl_summary) summary = fl_summary_for_stored(run, confidence);
    return fl_results_trials(results, run, fl_summary_visit, summary, error)
               ? g_steal_pointer(&summary)
               : NULL;
}

/* The events at one site, and the trials among which they are counted. */
static fl_rate count_events(const site_counts *site, fl_question asked) {
    fl_rate rate = {.trials = site->trials};
    if (asked.bit >= 0 && !site->bits) {
        return (fl_rate){0};
    }
    const tally *counts = asked.bit < 0 ? &site->all : &site->bits[asked.bit];
    if (asked.kind == FL_OF_COVERAGE) {
        rate = (fl_rate){.events = counts->caught, .trials = counts->outcomes[FL_SDC]};
    } else if (asked.kind == FL_OF_DETECTED) {
        rate.events = site->detected;
    } else if (asked.kind == FL_OF_CAUSE) {
        rate.events = site->causes[asked.variant][asked.value];
    } else if (asked.variant == FL_PLAIN) {
        rate.events = counts->outcomes[asked.value];
        rate.trials = counts->outcomes[FL_SUCCESS] + counts->outcomes[FL_SDC] +
                      counts->outcomes[FL_INTERRUPTION];
    } else {
        for (fl_cause cause = 0; cause < FL_CAUSE_COUNT; cause++) {
            rate.events +=
                fl_outcome_of(cause) == asked.value ? site->causes[FL_PROTECTED][cause] : 0;
        }
    }
    return rate;
}

/* The part of a site's faults that its trials speak for. A sample speaks for all of them; an
 * enumeration only for those that it has reached. So does a lopsided run. */
static double seen_part(const fl_summary *summary, size_t index) {
    const site_counts *site = &summary->sites[index];
    const fl_run *run = summary->run;
    if (site->trials > 0 && summary->part_done < 1) {
        return summary->part_done;
    }
    if (site->trials == 0 || !summary->exhaustive || summary->trials == run->planned_trials) {
        return site->trials > 0;
    }
    const double part =
        site->fault_weight / ((double)run->planned_trials * run->sites[index].share);
    /* Rounding must not leave a site open that lacks less than half a fault. */
    return (1 - part) * site->trials < 0.5 * part ? 1 : part;
}

double fl_summary_unseen_share(const fl_summary *summary) {
    double unseen = 0;
    for (size_t i = 0; i < summary->run->site_count; i++) {
        unseen += summary->run->sites[i].share * (1 - seen_part(summary, i));
    }
    return fmin(unseen, 1);
}

/* Weights, as shares of all the faults in question. */
typedef struct {
    double events;
    double among;   /* of the trials among which the events are counted */
    double seen;    /* of all trials */
    double unseen;  /* of the faults that no trial speaks for */
    double largest; /* of any one trial */
} weights;

static fl_estimate proportion(const fl_summary *summary, double part, double whole,
                              double largest) {
    if (!(whole > 0)) {
        return (fl_estimate){NAN, 0, 1};
    }
    if (summary->exhaustive) {
        return (fl_estimate){part / whole, part / whole, part / whole};
    }
    return fl_weighted_proportion(part, whole, largest, summary->confidence);
}

/* The unseen faults may all be events, or none. They count for most when the seen faults that the
 * rate is about are as few as their own lower bound allows. */
static fl_estimate widen(const fl_summary *summary, fl_estimate estimate, weights sum,
                         bool of_all_trials) {
    if (sum.unseen > 0) {
        const double known =
            sum.seen *
            (of_all_trials ? 1 : proportion(summary, sum.among, sum.seen, sum.largest).low);
        estimate.low = known * estimate.low / (known + sum.unseen);
        estimate.high = (known * estimate.high + sum.unseen) / (known + sum.unseen);
    }
    return estimate;
}

static bool is_of_all_trials(fl_question asked) {
    return asked.kind != FL_OF_COVERAGE && asked.bit < 0;
}

static fl_rate overall_rate(const fl_summary *summary, fl_question asked) {
    fl_rate rate = {0};
    weights sum = {.unseen = fl_summary_unseen_share(summary)};
    for (size_t i = 0; i < summary->run->site_count; i++) {
        const site_counts *site = &summary->sites[i];
        if (site->trials == 0) {
            continue;
        }
        const fl_rate here = count_events(site, asked);
        const double weight = summary->run->sites[i].share * seen_part(summary, i) / site->trials;
        rate.events += here.events;
        rate.trials += here.trials;
        sum.events += weight * (double)here.events;
        sum.among += weight * (double)here.trials;
        sum.seen += weight * site->trials;
        sum.largest = fmax(sum.largest, weight);
    }
    rate.estimate = widen(summary, proportion(summary, sum.events, sum.among, sum.largest), sum,
                          is_of_all_trials(asked));
    return rate;
}

static fl_rate site_rate(const fl_summary *summary, size_t index, fl_question asked) {
    fl_rate rate = count_events(&summary->sites[index], asked);
    void *counts = GSIZE_TO_POINTER(rate.trials << 32 | rate.events);
    fl_estimate *interval = g_hash_table_lookup(summary->intervals, counts);
    if (!interval) {
        interval = g_new(fl_estimate, 1);
        *interval = proportion(summary, (double)rate.events, (double)rate.trials, 1);
        g_hash_table_insert(summary->intervals, counts, interval);
    }
    const double seen = seen_part(summary, index);
    const double weight = seen / fmax(summary->sites[index].trials, 1);
    const weights sum = {
        .among = weight * (double)rate.trials, .seen = seen, .unseen = 1 - seen, .largest = weight};
    rate.estimate = widen(summary, *interval, sum, is_of_all_trials(asked));
    return rate;
}

static fl_estimate widen_weighed(const fl_summary *summary, size_t site, bool of_all_trials,
                                 fl_estimate estimate) {
    const double unseen =
        site == FL_ALL_SITES ? fl_summary_unseen_share(summary) : 1 - seen_part(summary, site);
    const weights sum = {.seen = of_all_trials ? 1 - unseen : 0, .unseen = unseen};
    return widen(summary, estimate, sum, true);
}

static fl_rate answer(const fl_summary *summary, size_t site, fl_question asked) {
    fl_rate rate =
        site == FL_ALL_SITES ? overall_rate(summary, asked) : site_rate(summary, site, asked);
    if (summary->weighing) {
        rate.estimate = widen_weighed(summary, site, is_of_all_trials(asked),
                                      fl_weighing_answer(summary->weighing, site, asked));
    }
    return rate;
}

double fl_summary_sdc_ceiling(const fl_summary *summary, size_t site) {
    const fl_question asked = {FL_OF_OUTCOME, FL_PLAIN, FL_SDC, -1};
    if (!summary->weighing) {
        return answer(summary, site, asked).estimate.high;
    }
    const double ceiling = fl_weighing_ceiling(summary->weighing, site, asked);
    return widen_weighed(summary, site, true, (fl_estimate){.high = ceiling}).high;
}

fl_rate fl_summary_outcome(const fl_summary *summary, size_t site, fl_variant variant,
                           fl_outcome outcome) {
    return answer(summary, site, (fl_question){FL_OF_OUTCOME, variant, outcome, -1});
}

fl_rate fl_summary_cause(const fl_summary *summary, size_t site, fl_variant variant,
                         fl_cause cause) {
    return answer(summary, site, (fl_question){FL_OF_CAUSE, variant, cause, -1});
}

fl_rate fl_summary_detected(const fl_summary *summary, size_t site) {
    return answer(summary, site, (fl_question){.kind = FL_OF_DETECTED, .bit = -1});
}

fl_rate fl_summary_coverage(const fl_summary *summary, size_t site) {
    return answer(summary, site, (fl_question){.kind = FL_OF_COVERAGE, .bit = -1});
}

fl_rate fl_summary_bit_outcome(const fl_summary *summary, unsigned bit, fl_outcome outcome) {
    return answer(summary, FL_ALL_SITES, (fl_question){FL_OF_OUTCOME, FL_PLAIN, outcome, (int)bit});
}

fl_rate fl_summary_bit_coverage(const fl_summary *summary, unsigned bit) {
    return answer(summary, FL_ALL_SITES, (fl_question){.kind = FL_OF_COVERAGE, .bit = (int)bit});
}

fl_rate fl_summary_site_bit_outcome(const fl_summary *summary, size_t site, unsigned bit,
                                    fl_outcome outcome) {
    return answer(summary, site, (fl_question){FL_OF_OUTCOME, FL_PLAIN, outcome, (int)bit});
}
