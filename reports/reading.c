#include "reports/reading.h"

#include "reports/program/attribution.h"

#include <math.h>
#include <string.h>

enum {
    STEPS_AN_OCTAVE = 8,
    FARTHEST_OCTAVE = 128
};

typedef struct {
    fl_reading *reading;
    size_t change;     /* that column's index */
    GHashTable *spots; /* of the sizes kept; NULL if none are */
} reader;

static void add_size(const reader *state, const fl_trial *trial) {
    const double exact = log2(fabs(trial->cells[state->change].real));
    const double octave = fmax(fmin(exact, FARTHEST_OCTAVE), -FARTHEST_OCTAVE);
    const size_t step = (size_t)lround((octave + FARTHEST_OCTAVE) * STEPS_AN_OCTAVE);
    const size_t spot = (size_t)trial->fault.site << 16 | step << 1 | trial->detected;
    if (g_hash_table_add(state->spots, GSIZE_TO_POINTER(spot))) {
        const fl_sdc_size size = {trial->fault.site, trial->detected, exp2(octave)};
        g_array_append_val(state->reading->sdc_sizes, size);
    }
}

static bool add_trials(void *context, const fl_trial *trials, size_t count,
                       fl_error *error G_GNUC_UNUSED) {
    const reader *state = context;
    fl_summary_add(state->reading->summary, trials, count);
    if (state->reading->attribution) {
        fl_attribution_add(state->reading->attribution, trials, count);
    }
    for (size_t i = 0; state->spots && i < count; i++) {
        if (fl_outcome_of(trials[i].cause) == FL_SDC) {
            add_size(state, &trials[i]);
        }
    }
    return true;
}

static double bytes_of(const fl_run_site *site) {
    return site->share > 0 ? (double)site->population * (double)fl_dtype_size(site->dtype) : 0;
}

/* Right if the sites have one type, or if every bit is flipped. */
static void guess_enumeration(const fl_run *run, uint64_t *site_trials) {
    double bytes = 0;
    for (size_t site = 0; site < run->site_count; site++) {
        bytes += bytes_of(&run->sites[site]);
    }
    for (size_t site = 0; site < run->site_count; site++) {
        site_trials[site] =
            (uint64_t)llround((double)run->trial_count * bytes_of(&run->sites[site]) / bytes);
    }
}

/* A tally must know each site's trials beforehand. Sampling goes in rounds of one trial a site, so
 * the last, partial round settles them. A shard or an unfinished run has no whole rounds, and is
 * read again once its counts are known. */
static bool guess_site_trials(fl_results *results, const fl_run *run, uint64_t *site_trials,
                              fl_error *error) {
    if (fl_run_is_exhaustive(run)) {
        guess_enumeration(run, site_trials);
        return true;
    }
    const size_t sites = MAX(fl_run_selected_sites(run), 1);
    const size_t rest = run->finished ? run->trial_count % sites : 0;
    g_autofree fl_trial *last = g_new(fl_trial, sites);
    if (rest > 0 && !fl_results_read(results, run, run->trial_count - rest, rest, last, error)) {
        return false;
    }
    for (size_t site = 0; site < run->site_count; site++) {
        site_trials[site] = run->sites[site].share > 0 ? run->trial_count / sites : 0;
    }
    for (size_t i = 0; i < rest; i++) {
        site_trials[last[i].fault.site]++;
    }
    return true;
}

static uint64_t trials_at(const fl_summary *summary, size_t site) {
    return fl_summary_outcome(summary, site, FL_PLAIN, FL_SDC).trials;
}

static bool read_model(fl_results *results, const fl_run *run, double confidence, reader state,
                       fl_error *error) {
    fl_reading *reading = state.reading;
    g_autofree uint64_t *guess = g_new(uint64_t, run->site_count);
    g_autoptr(GHashTable) spots = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < run->column_count; i++) {
        if (strcmp(run->columns[i].name, "change") == 0) {
            state.change = i;
            state.spots = spots;
        }
    }
    reading->sdc_sizes = g_array_new(FALSE, FALSE, sizeof(fl_sdc_size));
    if (!guess_site_trials(results, run, guess, error)) {
        return false;
    }
    reading->model =
        fl_model_tally_share_reading(results, run, guess, confidence, add_trials, &state, error);
    for (size_t site = 0; reading->model && site < run->site_count; site++) {
        if (guess[site] != trials_at(reading->summary, site)) {
            fl_model_tally_free(reading->model);
            reading->model = fl_model_tally_read(results, run, reading->summary, confidence, error);
            break;
        }
    }
    return reading->model != NULL;
}

bool fl_read_campaign(fl_results *results, const fl_run *run, double confidence,
                      fl_reading *reading, fl_error *error) {
    reader state = {.reading = reading};
    *reading = (fl_reading){
        .summary = fl_summary_for_stored(run, confidence),
        .attribution = fl_is_program_campaign(run) ? fl_attribution_new(run) : NULL,
    };
    const bool is_read = fl_is_model_campaign(run)
                             ? read_model(results, run, confidence, state, error)
                             : fl_results_trials(results, run, add_trials, &state, error);
    if (!is_read) {
        fl_reading_clear(reading);
    }
    return is_read;
}

void fl_reading_clear(fl_reading *reading) {
    fl_attribution_free(reading->attribution);
    g_clear_pointer(&reading->sdc_sizes, g_array_unref);
    fl_model_tally_free(reading->model);
    fl_summary_free(reading->summary);
    *reading = (fl_reading){0};
}
