/* Makes a large results file of a real campaign's shape, to time reports on: the latest run of
 * SOURCE, with its trials repeated under new numbers. Its intervals mean nothing.
 *
 *   bench-repeat-trials SOURCE NEW-FILE TRIALS */
#include "harness/store/results.h"
#include "harness/store/store.h"

#include <stdio.h>

static bool keep_trials(void *kept, const fl_trial *trials, size_t count,
                        fl_error *error G_GNUC_UNUSED) {
    g_array_append_vals(kept, trials, (guint)count);
    return true;
}

static bool store_repeats(const char *path, fl_run *run, GArray *trials, fl_error *error) {
    g_autoptr(fl_store) store = fl_store_open(path, error);
    g_autoptr(fl_journal) journal = store ? fl_journal_open(store, run, error) : NULL;
    for (uint64_t first = 0; journal && first < run->planned_trials; first += trials->len) {
        const size_t count = MIN(trials->len, run->planned_trials - first);
        for (size_t i = 0; i < count; i++) {
            g_array_index(trials, fl_trial, i).fault.trial = first + i;
        }
        if (!fl_journal_append(journal, (const fl_trial *)trials->data, count, error)) {
            return false;
        }
    }
    return journal && fl_journal_finish(journal, error);
}

static bool repeat(const char *source, const char *path, uint64_t count, fl_error *error) {
    g_autoptr(fl_results) results = fl_results_open(source, error);
    g_autoptr(GPtrArray) runs = results ? fl_results_select(results, NULL, error) : NULL;
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(fl_trial));
    if (!runs || !fl_results_trials(results, runs->pdata[0], keep_trials, trials, error)) {
        return false;
    }
    fl_run *run = runs->pdata[0];
    /* Whole rounds of the sites, as a real campaign has them. */
    g_array_set_size(trials, trials->len - trials->len % (guint)MAX(fl_run_selected_sites(run), 1));
    if (trials->len == 0 || run->shard.count > 1) {
        return fl_fail(error, FL_BAD_INPUT, "the latest run of %s is no whole campaign", source);
    }
    run->planned_trials = count;
    run->trial_count = 0;
    run->finished = false;
    return store_repeats(path, run, trials, error);
}

int main(int count, char **arguments) {
    const double trials = count == 4 ? g_ascii_strtod(arguments[3], NULL) : 0;
    if (!(trials >= 1 && trials <= 1e9) || g_file_test(arguments[2], G_FILE_TEST_EXISTS)) {
        fputs("usage: bench-repeat-trials SOURCE NEW-FILE TRIALS\n", stderr);
        return FL_BAD_INPUT;
    }
    fl_error error;
    if (!repeat(arguments[1], arguments[2], (uint64_t)trials, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return (int)error.status;
    }
    return 0;
}
