#include "predictor/predict.h"

#include "base/clock.h"
#include "harness/summary.h"
#include "predictor/file.h"
#include "predictor/model/calibration.h"
#include "predictor/sources.h"
#include "predictor/tables/stored.h"

#include <math.h>
#include <string.h>

typedef struct {
    fl_conclusion conclusion; /* first, so that its callback can find the rest */
    fl_host *host;
    const fl_experiment *experiment;
    const fl_destination *destination;
    const char *path;
    const fl_predictor *predictor;
    fl_method_kind kind;
    double started;
} prediction_job;

/* The word of --fault-in for the faults that are predicted; NULL if the workload has none. */
static const char *predicted_faults(const fl_experiment *experiment) {
    const char *choices = fl_experiment_option(experiment, "fault-in")->argument;
    return strstr(choices, "instruction") ? "instruction" : strstr(choices, "both") ? "both" : NULL;
}

/* With those of its options that the other command takes. */
static fl_experiment *copy_for(const fl_experiment *experiment, fl_command command) {
    fl_experiment *copy =
        fl_experiment_new(command, experiment->workload, experiment->arguments, experiment->own);
    fl_experiment_move(copy, experiment->directory);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(experiment->given, name, value) {
        if (fl_experiment_option(experiment, name)->commands & command) {
            json_object_set(copy->given, name, value);
        }
    }
    return copy;
}

/* Runs the campaign, and notes it among the facts. */
static bool inject(const prediction_job *job, json_t *facts, double events[FL_OUTCOME_COUNT],
                   fl_error *error) {
    g_autoptr(fl_experiment) campaign = copy_for(job->experiment, FL_COMMAND_INJECT);
    json_t *trials = json_object_get(job->experiment->given, "probe");
    json_object_set(campaign->given, "trials", trials);
    json_object_set_new(campaign->given, "fault-in", json_string(predicted_faults(campaign)));
    const fl_destination apart = {.store = job->destination->store,
                                  .command_line = job->destination->command_line};
    char id[FL_KEY_SIZE];
    g_autoptr(fl_results) results = fl_perform(job->host, campaign, &apart, NULL, id, error)
                                        ? fl_results_open(job->path, error)
                                        : NULL;
    g_autoptr(fl_run) run = results ? fl_results_load(results, id, error) : NULL;
    g_autoptr(fl_summary) summary = run ? fl_summary_read(results, run, 0.99, error) : NULL;
    if (!summary) {
        return false;
    }
    json_t *counts = json_object();
    for (fl_outcome outcome = 0; outcome < FL_OUTCOME_COUNT; outcome++) {
        const uint64_t count = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, outcome).events;
        events[outcome] = (double)count;
        json_object_set_new(counts, fl_outcome_name(outcome), json_integer((json_int_t)count));
    }
    json_object_set_new(facts, "probe",
                        json_pack("{sssOso}", "run", id, "trials", trials, "counts", counts));
    return true;
}

static bool probe(const prediction_job *job, const fl_prediction *prediction, json_t *facts,
                  fl_estimate rates[FL_OUTCOME_COUNT], fl_error *error) {
    double events[FL_OUTCOME_COUNT];
    if (!inject(job, facts, events, error)) {
        return false;
    }
    json_object_set_new(facts, "rates_before_probe", fl_rates_json(rates));
    const double trials = (double)fl_option_count(job->experiment, "probe");
    double total = 0;
    for (fl_outcome i = 0; i < FL_OUTCOME_COUNT; i++) {
        rates[i] = fl_refined(job->predictor->methods[job->kind]->calibrations[i],
                              prediction->rates.of[i], prediction->novelty.unfamiliar, events[i],
                              trials, fl_option_real(job->experiment, "confidence"));
        total += rates[i].value;
    }
    for (fl_outcome i = 0; i < FL_OUTCOME_COUNT; i++) {
        const double value = rates[i].value / total;
        rates[i] = (fl_estimate){value, fmin(value, rates[i].low), fmax(value, rates[i].high)};
    }
    return true;
}

static void warn_of_novelty(const prediction_job *job, fl_novelty novelty, fl_context *notes) {
    const fl_method *method = job->predictor->methods[job->kind];
    g_autofree char *warning = g_strdup_printf(
        "WARNING: this program is unlike any in training, most of all in %s, so the intervals may "
        "not hold. Check with --probe 100.",
        (const char *)method->features->pdata[novelty.feature]);
    fl_note(notes, "%s", warning);
    if (fl_option_flag(job->experiment, "json")) {
        job->host->say(job->host, warning);
    }
}

static void explain(const prediction_job *job, const fl_prediction *prediction, json_t *facts) {
    const fl_method *method = job->predictor->methods[job->kind];
    const GArray *calibration = method->calibrations[FL_SUCCESS];
    const double supported = fl_supported_confidence(calibration);
    const bool probes = fl_option_given(job->experiment, "probe");
    fl_context notes = {.facts = facts};
    fl_note(&notes, "These rates are for one flipped bit in an operand of a CPU instruction. %s",
            probes ? "They are a prediction, refined by the probe's injections."
                   : "They are predicted: nothing was injected.");
    fl_note(&notes,
            "The intervals come from the errors on %u programs%s, each left out of training.",
            calibration->len, job->predictor->calibrated_outside ? " from outside the corpus" : "");
    if (fl_option_real(job->experiment, "confidence") > supported + 1e-12) {
        fl_note(&notes, "So few support a confidence of %.1f%% at most, and %s.",
                floor(1000 * supported) / 10,
                probes ? "these bounds are the probe's alone" : "past that there are no bounds");
    }
    if (prediction->novelty.unfamiliar && !probes) {
        warn_of_novelty(job, prediction->novelty, &notes);
    } else if (prediction->novelty.unfamiliar) {
        fl_note(&notes, "This program is unlike any in training, so the probe counted for more.");
    }
    json_object_update_new(
        facts, json_pack("{sssbsosfsf}", "method", fl_method_title(job->kind), "unfamiliar",
                         prediction->novelty.unfamiliar, "distance",
                         fl_number_json(prediction->novelty.distance), "familiar_distance",
                         method->territory.radius, "supported_confidence", supported));
}

static void add_rates(json_t *facts, const fl_estimate rates[FL_OUTCOME_COUNT]) {
    json_object_set_new(facts, "rates", fl_rates_json(rates));
    json_t *table = fl_stored_table_new(facts, "prediction", "Predicted rates", "outcome rate%");
    json_object_set_new(table, "show", json_true());
    for (fl_outcome i = 0; i < FL_OUTCOME_COUNT; i++) {
        fl_stored_table_add(table, "[so]", fl_outcome_name(i), fl_estimate_json(rates[i]));
    }
}

static bool check_trace(const fl_run *run, fl_error *error) {
    const char *name = run->arguments ? run->arguments[0] : run->workload;
    if (!run->passed) {
        const json_t *notes = json_object_get(run->facts, "notes");
        const char *last = json_string_value(json_array_get(notes, json_array_size(notes) - 1));
        return fl_fail(error, FL_VERDICT_FAILED,
                       "%s fails its verification with no fault, so it has no rates. %s", name,
                       last ?: "");
    }
    if (fl_run_is_protected(run)) {
        return fl_fail(error, FL_BAD_INPUT,
                       "rates are predicted for unprotected programs only; measure those of %s "
                       "with `faultline inject`",
                       name);
    }
    return json_object_size(json_object_get(run->facts, "features")) > 0 ||
           fl_fail(error, FL_BAD_INPUT, "%s cannot be predicted: its run gave no features", name);
}

/* The features are kept, since new ones are how a stale predictor gets trained again. */
static bool keep_features(const prediction_job *job, fl_run *run, fl_error *error) {
    fl_note(&(fl_context){.facts = run->facts}, "There are no rates: %s.", error->message);
    g_clear_pointer(&run->suite, g_free);
    fl_error unstored;
    if (fl_store_add(job->destination->store, run, &unstored)) {
        fl_tell(job->host, "The features are stored as run %s in %s", run->id, job->path);
    }
    return false;
}

static bool conclude(const fl_conclusion *conclusion, fl_run *run, fl_error *error) {
    const prediction_job *job = (const prediction_job *)conclusion;
    if (!check_trace(run, error)) {
        return false;
    }
    const fl_method *method = job->predictor->methods[job->kind];
    fl_prediction prediction;
    const bool predicted =
        fl_method_predict(method, json_object_get(run->facts, "features"), &prediction, error);
    run->setup_seconds = fl_seconds() - job->started;
    json_object_set_new(run->facts, "predict_seconds", json_real(run->setup_seconds));
    if (!predicted) {
        return keep_features(job, run, error);
    }
    fl_estimate rates[FL_OUTCOME_COUNT];
    for (fl_outcome i = 0; i < FL_OUTCOME_COUNT; i++) {
        rates[i] = fl_calibrated(method->calibrations[i], prediction.rates.of[i],
                                 fl_option_real(job->experiment, "confidence"));
    }
    if (fl_option_given(job->experiment, "probe")) {
        if (!probe(job, &prediction, run->facts, rates, error)) {
            return false;
        }
        run->trial_seconds = fl_seconds() - job->started - run->setup_seconds;
    }
    explain(job, &prediction, run->facts);
    add_rates(run->facts, rates);
    return true;
}

static bool choose_method(prediction_job *job, fl_error *error) {
    job->kind = fl_option_given(job->experiment, "features")
                    ? (fl_method_kind)fl_option_choice(job->experiment, "features")
                    : fl_predictor_best(job->predictor);
    return job->predictor->methods[job->kind] ||
           fl_fail(error, FL_BAD_INPUT, "this predictor was not trained for --features %s",
                   fl_option_text(job->experiment, "features"));
}

bool fl_perform_prediction(fl_host *host, const fl_experiment *experiment,
                           const fl_destination *destination, const char *path,
                           char id[FL_KEY_SIZE], fl_error *error) {
    const double started = fl_seconds();
    if (!predicted_faults(experiment)) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s cannot be predicted, as prediction is for faults in instructions: of a "
                       "program built with faultline-cc, a kernel or gemm. Use `faultline inject`",
                       experiment->workload);
    }
    g_autoptr(fl_experiment) asked = copy_for(experiment, FL_COMMAND_PREDICT);
    if (!fl_option_given(asked, "confidence")) {
        json_object_set_new(asked->given, "confidence", json_real(FL_PREDICTION_CONFIDENCE));
    }
    g_autofree char *hash = NULL;
    g_autoptr(fl_predictor) predictor =
        fl_predictor_load(fl_option_text(asked, "predictor"), &hash, error);
    if (!predictor) {
        return false;
    }
    json_auto_t *inputs = json_pack("{ss}", "predictor", hash);
    prediction_job job = {{inputs, conclude}, host, asked, destination, path, predictor,
                          .started = started};
    return choose_method(&job, error) &&
           fl_perform(host, asked, destination, &job.conclusion, id, error);
}
