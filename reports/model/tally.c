#include "reports/model/tally.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    IMAGE,
    TOKEN,
    MARGIN,
    LOSS,
    RANGE,
    COLUMNS_READ
};
static const char *const column_names[COLUMNS_READ] = {"image", "token", "golden_margin",
                                                       "delta_loss", "out_of_range"};

/* Images and tokens are array indices, so a damaged file must not choose them freely. */
enum {
    MOST_GROUPS = 1 << 24
};

static bool find_columns(const fl_run *run, size_t places[COLUMNS_READ]) {
    size_t found = 0;
    for (size_t wanted = 0; wanted < COLUMNS_READ; wanted++) {
        for (size_t i = 0; i < run->column_count; i++) {
            if (strcmp(run->columns[i].name, column_names[wanted]) == 0) {
                places[wanted] = i;
                found++;
            }
        }
    }
    return found == COLUMNS_READ;
}

bool fl_is_model_campaign(const fl_run *run) {
    size_t places[COLUMNS_READ];
    return run->command == FL_COMMAND_INJECT && find_columns(run, places);
}

typedef struct {
    fl_model_tally *tally;
    size_t places[COLUMNS_READ];
    double *weights;       /* by site */
    double selected_sites; /* 0 if sampling is uniform */
    double near_tie;
    fl_trial_visitor also; /* may be NULL */
    void *context;
} reading;

static void add_to(fl_share *share, bool event, double weight) {
    fl_weights_add(event ? &share->events : &share->others, weight);
}

static void add_to_group(GArray *groups, int64_t index, bool event, double weight) {
    if (index >= 0 && index < MOST_GROUPS) {
        g_array_set_size(groups, MAX(groups->len, (guint)index + 1));
        add_to(&g_array_index(groups, fl_share, index), event, weight);
    }
}

/* A coin sends one of each two successive trials of a site to each half. */
static fl_half half_of(const fl_layer_counts halves[2], uint32_t site) {
    const uint64_t earlier = halves[FL_CHOOSING].trials + halves[FL_CHECKING].trials;
    fl_random coin = fl_random_stream(site, "half", earlier / 2);
    return (fl_random_bits(&coin) ^ earlier) & 1 ? FL_CHECKING : FL_CHOOSING;
}

static void add_trial(reading *state, const fl_trial *trial) {
    fl_model_tally *tally = state->tally;
    const fl_cell *cells = trial->cells;
    const size_t *places = state->places;
    const bool mismatch = fl_outcome_of(trial->cause) == FL_SDC;
    const double of_site = tally->run->sites[trial->fault.site].share * state->selected_sites;
    const double own = of_site > 0 ? trial->fault.weight / of_site : 1;
    const double weight = state->weights[trial->fault.site] * own;
    fl_layer_counts *halves = tally->layers[trial->fault.site];
    fl_layer_counts *layer = &halves[half_of(halves, trial->fault.site)];
    layer->trials++;
    /* fmin takes NaN as the cap. */
    layer->loss += own * fmin(fabs(cells[places[LOSS]].real), FL_LOSS_CAP);
    if (mismatch) {
        add_to(&layer->caught, trial->detected, own);
    }
    add_to_group(tally->images, cells[places[IMAGE]].integer, mismatch, weight);
    add_to_group(tally->tokens, cells[places[TOKEN]].integer, mismatch, weight);
    if (mismatch && cells[places[RANGE]].integer >= 0) {
        add_to(&tally->caught_by_range, cells[places[RANGE]].integer, weight);
    }
    if (mismatch && cells[places[MARGIN]].real > state->near_tie) {
        add_to(&tally->caught_clear_of_ties, trial->detected, weight);
    }
}

static bool add_trials(void *context, const fl_trial *trials, size_t count, fl_error *error) {
    reading *state = context;
    for (size_t i = 0; i < count; i++) {
        add_trial(state, &trials[i]);
    }
    return !state->also || state->also(state->context, trials, count, error);
}

fl_model_tally *fl_model_tally_read(fl_results *results, const fl_run *run,
                                    const fl_summary *summary, double confidence, fl_error *error) {
    g_autofree uint64_t *site_trials = g_new(uint64_t, run->site_count);
    for (size_t site = 0; site < run->site_count; site++) {
        site_trials[site] = fl_summary_outcome(summary, site, FL_PLAIN, FL_SDC).trials;
    }
    return fl_model_tally_share_reading(results, run, site_trials, confidence, NULL, NULL, error);
}

fl_model_tally *fl_model_tally_share_reading(fl_results *results, const fl_run *run,
                                             const uint64_t *site_trials, double confidence,
                                             fl_trial_visitor also, void *context,
                                             fl_error *error) {
    g_autoptr(fl_model_tally) tally = g_new(fl_model_tally, 1);
    *tally = (fl_model_tally){
        .run = run,
        .confidence = confidence,
        .layers = g_malloc0_n(run->site_count, sizeof *tally->layers),
        .images = g_array_new(false, true, sizeof(fl_share)),
        .tokens = g_array_new(false, true, sizeof(fl_share)),
    };
    g_autofree double *weights = g_new0(double, run->site_count);
    for (size_t site = 0; site < run->site_count; site++) {
        const uint64_t trials = site_trials[site];
        weights[site] = trials ? run->sites[site].share / (double)trials : 0;
        tally->largest_weight =
            fmax(tally->largest_weight, weights[site] * fl_run_largest_weight(run));
    }
    reading state = {.tally = tally,
                     .weights = weights,
                     .also = also,
                     .context = context,
                     .selected_sites =
                         fl_run_is_by_importance(run) ? (double)fl_run_selected_sites(run) : 0,
                     .near_tie = json_number_value(json_object_get(run->facts, "near_tie_margin"))};
    find_columns(run, state.places);
    return fl_results_trials(results, run, add_trials, &state, error) ? g_steal_pointer(&tally)
                                                                      : NULL;
}

void fl_model_tally_free(fl_model_tally *tally) {
    if (tally) {
        g_free(tally->layers);
        g_array_unref(tally->images);
        g_array_unref(tally->tokens);
        g_free(tally);
    }
}

static double weight_of(fl_share share) {
    return share.events.sum + share.others.sum;
}

static fl_estimate uniform_estimate(const fl_model_tally *tally, fl_share share,
                                    double largest_weight) {
    return fl_weighted_proportion(share.events.sum, weight_of(share), largest_weight,
                                  tally->confidence);
}

fl_estimate fl_coverage_estimate(const fl_model_tally *tally, fl_share caught,
                                 double largest_weight) {
    return fl_run_is_by_importance(tally->run)
               ? fl_weighted_split(caught.events, caught.others, largest_weight, tally->confidence)
               : uniform_estimate(tally, caught, largest_weight);
}

/* A whole enumeration leaves nothing open. Part of one is no sample, nor is a lopsided run, and
 * they leave everything open. */
static fl_estimate settle(const fl_run *run, fl_estimate estimate) {
    const bool exhaustive = fl_run_is_exhaustive(run);
    if (fl_run_is_lopsided(run) || (exhaustive && run->trial_count < run->planned_trials)) {
        return (fl_estimate){estimate.value, 0, 1};
    }
    if (exhaustive && !isnan(estimate.value)) {
        estimate.low = estimate.high = estimate.value;
    }
    return estimate;
}

fl_estimate fl_share_estimate(const fl_model_tally *tally, fl_share share) {
    const double largest = tally->largest_weight;
    return settle(tally->run,
                  fl_run_is_by_importance(tally->run)
                      ? fl_weighted_share(share.events, share.others, largest, tally->confidence)
                      : uniform_estimate(tally, share, largest));
}

fl_estimate fl_caught_estimate(const fl_model_tally *tally, fl_share caught) {
    return settle(tally->run, fl_coverage_estimate(tally, caught, tally->largest_weight));
}

/* The jackknife's variance gives an effective sample size, as Korn and Graubard do for clustered
 * surveys, and shrinks by (z / t)^2 because it is itself estimated. */
fl_estimate fl_rate_over_images(const fl_share *images, size_t count, double largest_weight,
                                double confidence) {
    double event_weight = 0;
    double weight = 0;
    double used = 0;
    double with_events = 0;
    for (size_t i = 0; i < count; i++) {
        event_weight += images[i].events.sum;
        weight += weight_of(images[i]);
        used += fl_share_trials(images[i]) > 0;
        with_events += images[i].events.count > 0;
    }
    const double rate = event_weight / weight;
    if (used < 2) {
        return (fl_estimate){rate, 0, 1};
    }
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        const double without =
            (event_weight - images[i].events.sum) / (weight - weight_of(images[i]));
        variance += (without - rate) * (without - rate) * (used - 1) / used;
    }
    /* With no spread to go by, an image not seen may be unlike all of these. */
    if (!(variance > 0)) {
        const double trials = fmin(used, weight / largest_weight);
        return fl_proportion(rate * trials, trials, confidence);
    }
    const double tail = (1 - confidence) / 2;
    const double shrink =
        fl_normal_tail_quantile(tail) / fl_student_tail_quantile(tail, fmax(with_events - 1, 1));
    const double effective =
        fmin(rate * (1 - rate) / variance * shrink * shrink, weight / largest_weight);
    return fl_proportion(rate * effective, effective, confidence);
}

/* By importance, the weights of an image's other trials are too noisy to divide by. But every
 * golden image is known to hold an equal part of the faults, even one that got no trial. */
fl_estimate fl_rate_on_like_images(const fl_model_tally *tally) {
    const fl_share *images = (const fl_share *)tally->images->data;
    if (!fl_run_is_by_importance(tally->run)) {
        return fl_rate_over_images(images, tally->images->len, tally->largest_weight,
                                   tally->confidence);
    }
    const json_int_t golden =
        json_integer_value(json_object_get(tally->run->facts, "golden_images"));
    const size_t count = (size_t)CLAMP(golden, 1, MOST_GROUPS);
    g_autofree fl_share *evened = g_new0(fl_share, count);
    size_t filled = 0;
    for (guint i = 0; i < tally->images->len && filled < count; i++) {
        if (images[i].events.count > 0) {
            evened[filled++].events = images[i].events;
        }
    }
    for (size_t i = 0; i < count; i++) {
        evened[i].others =
            (fl_weights){.count = 1, .sum = 1 / (double)count - evened[i].events.sum};
    }
    return fl_rate_over_images(evened, count, DBL_MIN, tally->confidence);
}
