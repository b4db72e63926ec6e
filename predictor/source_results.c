#include "harness/summary.h"
#include "predictor/sources.h"

#include <math.h>
#include <string.h>

static bool option_is(const fl_run *run, const char *name, const char *word) {
    return g_strcmp0(fl_run_option(run, name), word) == 0;
}

/* Why the run's rates are not those that the predictor predicts; or NULL. */
static const char *objection_to(const fl_run *run) {
    static const char *const filters[] = {"bits", "sites", "functions", "files", "classes"};
    if (fl_run_is_protected(run)) {
        return "it is protected";
    }
    if (run->command == FL_COMMAND_PREDICT) {
        return NULL;
    }
    if (!option_is(run, "fault-in", "both") && !option_is(run, "fault-in", "instruction")) {
        return "its faults are not in all the operands of instructions";
    }
    if (!option_is(run, "fault-model", "bit")) {
        return "its faults are not single flips";
    }
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (fl_run_option(run, filters[i])) {
            return "it has a filter, such as --bits or --functions";
        }
    }
    if (!run->finished || run->shard.count > 1) {
        return run->finished ? "it is one shard; merge the shards first" : "it is unfinished";
    }
    return NULL;
}

/* Stored data keeps no path of the machine that measured it. */
static void add_word(GString *input, const char *lead, const char *word) {
    if (word) {
        g_autofree char *base = g_path_is_absolute(word) ? g_path_get_basename(word) : NULL;
        g_string_append_printf(input, " %s%s", lead, base ?: word);
    }
}

static char *input_of(const fl_run *run) {
    GString *input = g_string_new(NULL);
    for (size_t i = 1; run->arguments && run->arguments[i]; i++) {
        add_word(input, "", run->arguments[i]);
    }
    add_word(input, "< ", fl_run_option(run, "stdin"));
    const json_t *settings = json_object_get(run->options, "set");
    for (size_t i = 0; i < json_array_size(settings); i++) {
        add_word(input, "", json_string_value(json_array_get(settings, i)));
    }
    add_word(input, "", option_is(run, "dtype", "native") ? NULL : fl_run_option(run, "dtype"));
    return g_string_free(input, false);
}

static void identify(fl_record *record, const fl_run *run) {
    g_autofree char *name = g_path_get_basename(run->arguments ? run->arguments[0] : run->workload);
    g_autofree char *stem = g_strndup(name, strcspn(name, ":"));
    g_autofree char *input = input_of(run);
    const char *family = json_string_value(json_object_get(run->facts, "family"));
    const json_t *optimisation = json_object_get(run->facts, "optimisation");
    g_autoptr(GString) levels = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(optimisation); i++) {
        add_word(levels, "", json_string_value(json_array_get(optimisation, i)));
    }
    const bool is_sized = !run->arguments && strcmp(name, stem) != 0; /* as gemm:8x8x8 is */
    fl_record_set(record, FL_NAME, name);
    fl_record_set(record, FL_SUITE, is_sized && strcmp(stem, FL_CORPUS_SUITE) == 0 ? stem : NULL);
    fl_record_set(record, FL_FAMILY, family ?: is_sized ? stem : NULL);
    fl_record_set(record, FL_INPUT, input);
    fl_record_set(record, FL_CRITERION,
                  json_string_value(json_object_get(run->facts, "criterion")));
    fl_record_set(record, FL_OPTIMISATION, levels->str);
}

/* Rounded here, so that a results file and its CSV train the same predictor. */
static double rounded(double value, const char *format) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
}

static double fact_of(const fl_run *run, const char *name) {
    const json_t *fact = json_object_get(run->facts, name);
    return json_is_number(fact) ? json_number_value(fact) : NAN;
}

static void take_facts(fl_record *record, const fl_run *run) {
    record->numbers[FL_INSTRUCTIONS] = fact_of(run, "instructions");
    record->numbers[FL_OPERAND_BITS] = fact_of(run, "operand_bits");
    record->numbers[FL_NATIVE_SECONDS] = rounded(fact_of(run, "native_seconds"), "%.4g");
    record->numbers[FL_TRACE_SECONDS] = rounded(fact_of(run, "trace_seconds"), "%.4g");
    record->numbers[FL_PREDICT_SECONDS] = rounded(fact_of(run, "predict_seconds"), "%.4g");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(run->facts, "features"), name, value) {
        if (json_is_number(value)) {
            json_object_set_new(record->features, name,
                                json_real(rounded(json_number_value(value), "%.6g")));
        }
    }
}

static void take_times(fl_record *record, const fl_run *run) {
    const double trials = (double)run->trial_count;
    const double jobs = json_number_value(json_object_get(run->provenance, "jobs"));
    const double seconds = run->trial_seconds * fmax(1, fmin(jobs, trials));
    const bool naive = json_is_true(json_object_get(run->options, "naive"));
    if (!naive && trials < FL_FEWEST_TRIALS) {
        return; /* a few fast trials share too little to show their speed */
    }
    record->numbers[naive ? FL_NAIVE_TRIAL_SECONDS : FL_TRIAL_SECONDS] =
        rounded(seconds / trials, "%.4g");
    record->numbers[naive ? FL_NAIVE_TRIALS : FL_FAST_TRIALS] = trials;
    if (!naive && fl_run_is_exhaustive(run)) {
        record->numbers[FL_EXHAUSTIVE_SECONDS] = rounded(seconds, "%.4g");
    }
}

/* From the rates, as the trials of an exhaustive run weigh differently. */
static bool take_label(fl_record *record, fl_results *results, const fl_run *run, fl_error *error) {
    g_autoptr(fl_summary) summary = fl_summary_read(results, run, 0.99, error);
    if (!summary) {
        return false;
    }
    const double trials = record->numbers[FL_TRIALS] = (double)run->trial_count;
    double cumulative = 0;
    for (fl_outcome outcome = 0; outcome < FL_OUTCOME_COUNT; outcome++) {
        const double before = round(cumulative * trials);
        cumulative += fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, outcome).estimate.value;
        record->numbers[FL_EVENTS + outcome] = round(cumulative * trials) - before;
    }
    return true;
}

static bool take_run(GPtrArray *dataset, fl_results *results, const fl_run *run, fl_error *error) {
    g_autoptr(fl_record) record = fl_record_new();
    identify(record, run);
    take_facts(record, run);
    if (run->command == FL_COMMAND_INJECT) {
        take_times(record, run);
    }
    if (run->trial_count >= FL_FEWEST_TRIALS && !take_label(record, results, run, error)) {
        return false;
    }
    fl_dataset_add(dataset, g_steal_pointer(&record));
    return fl_dataset_check_size(dataset, error);
}

bool fl_dataset_read_results(GPtrArray *dataset, const char *path, const char *invocation,
                             fl_host *host, fl_error *error) {
    g_autoptr(fl_results) results = fl_results_open(path, error);
    for (size_t i = 0; results && i < fl_results_count(results); i++) {
        const fl_run *outline = fl_results_outline(results, i);
        if (!(outline->command & (FL_COMMAND_INJECT | FL_COMMAND_PREDICT)) ||
            (invocation && strcmp(outline->suite_invocation, invocation) != 0)) {
            continue;
        }
        const char *objection = objection_to(outline);
        g_autoptr(fl_run) run = objection ? NULL : fl_results_load(results, outline->id, error);
        objection = run ? objection_to(run) : objection;
        if (objection) {
            fl_tell(host, "Passing over run %s of %s: %s", outline->id, path, objection);
        } else if (!run || !take_run(dataset, results, run, error)) {
            return false;
        }
    }
    return results != NULL;
}
