/* Times the results file at scale: a made-up campaign over 50 sites is journalled, stored,
 * summarised, exported and added to.
 *
 *   bench-results-file FILE [TRIALS]     FILE must not exist, and is kept */
#include "base/clock.h"
#include "harness/store/store.h"
#include "reports/report.h"

#include <sys/resource.h>

enum {
    SITES = 50,
    BATCH = 64
};

static void lap(const char *step, double *start) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%-20s %7.2f s   peak memory %4ld MiB\n", step, fl_seconds() - *start,
           usage.ru_maxrss / 1024);
    *start = fl_seconds();
}

static fl_trial make_trial(fl_sampler *sampler, fl_random *random, uint64_t number) {
    fl_trial trial = {.fault = fl_sampler_draw(sampler, number)};
    trial.before = fl_random_bits(random) >> 32;
    trial.after = fl_fault_apply(&trial.fault, trial.before);
    trial.cause = trial.fault.bit == 30 ? FL_CAUSE_WRONG_RESULT : FL_CAUSE_TOLERATED;
    trial.detected = trial.fault.bit > 20;
    trial.protected_cause = trial.detected ? FL_CAUSE_IDENTICAL : trial.cause;
    trial.cells[0].integer = (int64_t)fl_random_below(random, 250);
    trial.cells[1].real = fl_random_unit(random);
    return trial;
}

static bool record_trials(fl_journal *journal, fl_sampler *sampler, fl_error *error) {
    fl_random random = fl_random_stream(1, "bench", 0);
    fl_trial batch[BATCH];
    for (uint64_t first = 0; first < fl_sampler_trials(sampler); first += BATCH) {
        const size_t count = MIN(BATCH, fl_sampler_trials(sampler) - first);
        for (size_t i = 0; i < count; i++) {
            batch[count - 1 - i] = make_trial(sampler, &random, first + i);
        }
        if (!fl_journal_append(journal, batch, count, error)) {
            return false;
        }
    }
    return true;
}

static bool store_campaign(fl_store *store, const char *trials, const json_t *provenance,
                           fl_error *error) {
    static const fl_column columns[] = {{"image", FL_COLUMN_INTEGER}, {"loss", FL_COLUMN_REAL}};
    char names[SITES][16];
    fl_site sites[SITES];
    for (int i = 0; i < SITES; i++) {
        g_snprintf(names[i], sizeof names[i], "layer.%d", i);
        sites[i] = (fl_site){names[i], 453888, 1 + i % 4, FL_FP32, 0};
    }
    g_autoptr(fl_experiment) experiment =
        fl_experiment_new(FL_COMMAND_INJECT, "made-up", NULL, NULL);
    if (!fl_experiment_set(experiment, "trials", trials, error) ||
        !fl_experiment_set(experiment, "protect", "checksum", error)) {
        return false;
    }
    g_autoptr(fl_sampler) sampler = fl_sampler_new(experiment, sites, SITES, error);
    if (!sampler) {
        return false;
    }
    g_autoptr(fl_run) run = fl_run_new(experiment, provenance, (fl_shard){0, 1});
    fl_run_set_campaign(run, &(fl_golden){sites, SITES, columns, G_N_ELEMENTS(columns)}, sampler);
    double start = fl_seconds();
    g_autoptr(fl_journal) journal = fl_journal_open(store, run, error);
    if (!journal || !record_trials(journal, sampler, error)) {
        return false;
    }
    lap("draw and journal", &start);
    if (!fl_journal_finish(journal, error)) {
        return false;
    }
    lap("write HDF5", &start);
    return true;
}

static bool time_report(const char *path, const char *step, fl_report_request request,
                        fl_error *error) {
    double start = fl_seconds();
    g_autoptr(fl_results) results = fl_results_open(path, error);
    g_autoptr(GPtrArray) runs = results ? fl_results_select(results, NULL, error) : NULL;
    FILE *nowhere = fopen("/dev/null", "w");
    const bool written = runs && fl_report_write(results, runs, &request, nowhere, error);
    fclose(nowhere);
    lap(step, &start);
    return written;
}

static bool time_adding(fl_store *store, const json_t *provenance, fl_error *error) {
    g_autoptr(fl_experiment) experiment =
        fl_experiment_new(FL_COMMAND_VERIFY, "made-up", NULL, NULL);
    g_autoptr(fl_run) run = fl_run_new(experiment, provenance, (fl_shard){0, 1});
    double start = fl_seconds();
    const bool added = fl_store_add(store, run, error);
    lap("add a small run", &start);
    return added;
}

int main(int count, char **arguments) {
    if (count < 2 || count > 3 || g_file_test(arguments[1], G_FILE_TEST_EXISTS)) {
        fputs("usage: bench-results-file NEW-FILE [TRIALS]\n", stderr);
        return FL_BAD_INPUT;
    }
    fl_error error;
    const char *path = arguments[1];
    json_auto_t *provenance = fl_provenance_new(arguments, "none", NULL, NULL);
    g_autoptr(fl_store) store = fl_store_open(path, &error);
    if (!store || !store_campaign(store, count > 2 ? arguments[2] : "1e7", provenance, &error) ||
        !time_report(path, "default report", (fl_report_request){0}, &error) ||
        !time_report(path, "all trials as CSV", (fl_report_request){"trials", "csv", 0}, &error) ||
        !time_adding(store, provenance, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return (int)error.status;
    }
    return 0;
}
