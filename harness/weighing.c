#include "harness/weighing.h"

#include "base/weighted.h"

#include <math.h>

/* Trials by their cause, and by whether they were detected. */
typedef struct {
    fl_weights of[FL_CAUSE_COUNT][2];
} breakdown;

typedef struct {
    uint64_t trials;
    breakdown variants[2];
    breakdown bits[FL_MAX_BITS]; /* unprotected */
} site_weights;

struct fl_weighing {
    const fl_run *run;
    double confidence;
    double selected_sites;
    site_weights *sites;
};

fl_weighing *fl_weighing_new(const fl_run *run, double confidence) {
    fl_weighing *weighing = g_new(fl_weighing, 1);
    *weighing = (fl_weighing){run, confidence, (double)fl_run_selected_sites(run),
                              g_new0(site_weights, run->site_count)};
    return weighing;
}

void fl_weighing_free(fl_weighing *weighing) {
    if (weighing) {
        g_free(weighing->sites);
        g_free(weighing);
    }
}

void fl_weighing_add(fl_weighing *weighing, const fl_trial *trial) {
    const fl_fault *fault = &trial->fault;
    site_weights *site = &weighing->sites[fault->site];
    const double weight =
        fault->weight / (weighing->run->sites[fault->site].share * weighing->selected_sites);
    site->trials++;
    fl_weights_add(&site->variants[FL_PLAIN].of[trial->cause][trial->detected], weight);
    fl_weights_add(&site->variants[FL_PROTECTED].of[trial->protected_cause][trial->detected],
                   weight);
    if (fault->bit >= 0) {
        fl_weights_add(&site->bits[fault->bit].of[trial->cause][trial->detected], weight);
    }
}

/* Weights as shares of all the faults in question. */
typedef struct {
    fl_weights events;
    fl_weights others; /* the rest of the trials among which the events are counted */
    double bound;      /* on any one weight */
} sorted;

static bool is_a_success(fl_question asked) {
    return (asked.kind == FL_OF_OUTCOME && asked.value == FL_SUCCESS) ||
           (asked.kind == FL_OF_CAUSE && fl_outcome_of(asked.value) == FL_SUCCESS);
}

/* A cause of success is counted among successes, and coverage among SDCs. */
static bool is_counted(fl_question asked, fl_cause cause) {
    if (asked.kind == FL_OF_COVERAGE) {
        return fl_outcome_of(cause) == FL_SDC;
    }
    return asked.kind != FL_OF_CAUSE || !is_a_success(asked) || fl_outcome_of(cause) == FL_SUCCESS;
}

static bool is_event(fl_question asked, fl_cause cause, bool detected) {
    if (asked.kind == FL_OF_OUTCOME) {
        return fl_outcome_of(cause) == asked.value;
    }
    return asked.kind == FL_OF_CAUSE ? cause == asked.value : detected;
}

static sorted sort_site(const site_weights *site, fl_question asked) {
    const breakdown *trials =
        asked.bit < 0 ? &site->variants[asked.variant] : &site->bits[asked.bit];
    sorted found = {0};
    for (fl_cause cause = 0; cause < FL_CAUSE_COUNT; cause++) {
        for (int detected = 0; detected < 2 && is_counted(asked, cause); detected++) {
            fl_weights_join(is_event(asked, cause, detected) ? &found.events : &found.others,
                            trials->of[cause][detected], 1);
        }
    }
    return found;
}

/* With `as_totals`, each sum is an estimate by itself, and not one side of a share. */
static sorted sort(const fl_weighing *weighing, size_t site, fl_question asked, bool as_totals) {
    const fl_run *run = weighing->run;
    const size_t first = site == FL_ALL_SITES ? 0 : site;
    const size_t end = site == FL_ALL_SITES ? run->site_count : site + 1;
    double seen = 0;
    for (size_t i = first; i < end; i++) {
        seen += weighing->sites[i].trials ? run->sites[i].share : 0;
    }
    sorted all = {0};
    for (size_t i = first; i < end; i++) {
        const uint64_t trials = weighing->sites[i].trials;
        if (trials == 0) {
            continue;
        }
        const sorted here = sort_site(&weighing->sites[i], asked);
        const double scale = run->sites[i].share / seen / (double)trials;
        fl_weights_join(&all.events,
                        as_totals ? fl_weights_among(here.events, trials) : here.events, scale);
        fl_weights_join(&all.others,
                        as_totals ? fl_weights_among(here.others, trials) : here.others, scale);
        all.bound = fmax(all.bound, scale * fl_run_largest_weight(run));
    }
    return all;
}

static fl_estimate success(const fl_weighing *weighing, size_t site, fl_variant variant) {
    const sorted all =
        sort(weighing, site, (fl_question){FL_OF_OUTCOME, variant, FL_SUCCESS, -1}, true);
    const fl_estimate failure = fl_weighted_total(all.others, all.bound, weighing->confidence);
    return (fl_estimate){1 - failure.value, 1 - failure.high, 1 - failure.low};
}

fl_estimate fl_weighing_answer(const fl_weighing *weighing, size_t site, fl_question asked) {
    const double confidence = weighing->confidence;
    const bool total = (asked.kind == FL_OF_OUTCOME || asked.kind == FL_OF_CAUSE) &&
                       asked.bit < 0 && !is_a_success(asked);
    const sorted all = sort(weighing, site, asked, total);
    if (all.bound == 0) {
        return (fl_estimate){NAN, 0, 1};
    }
    if (total) {
        return fl_weighted_total(all.events, all.bound, confidence);
    }
    if (asked.kind == FL_OF_COVERAGE) {
        return fl_weighted_split(all.events, all.others, all.bound, confidence);
    }
    if (asked.kind == FL_OF_DETECTED || asked.bit >= 0) {
        return fl_weighted_share(all.events, all.others, all.bound, confidence);
    }
    const fl_estimate whole = success(weighing, site, asked.variant);
    if (asked.kind == FL_OF_OUTCOME) {
        return whole;
    }
    const fl_estimate part = fl_weighted_share(all.events, all.others, all.bound, confidence);
    return (fl_estimate){whole.value * part.value, whole.low * part.low, whole.high * part.high};
}

double fl_weighing_ceiling(const fl_weighing *weighing, size_t site, fl_question asked) {
    const sorted all = sort(weighing, site, asked, true);
    return all.bound > 0 ? fl_weighted_ceiling(all.events, all.bound, weighing->confidence) : 1;
}
