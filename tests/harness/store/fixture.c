#include "tests/harness/store/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void enter_scratch_folder(void) {
    g_autofree char *folder = g_dir_make_tmp("faultline-store-XXXXXX", NULL);
    if (!folder || chdir(folder) != 0) {
        abort();
    }
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

void remove_scratch_folder(void) {
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *name = g_path_get_basename(folder);
    if (g_str_has_prefix(name, "faultline-store-")) {
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *folder_listing(void) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder)) {
        g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, by_name);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" ", (char **)names->pdata);
}

fl_run *make_run(fl_command command, const char *options, fl_shard shard, const fl_site *sites,
                 size_t site_count) {
    static const fl_column columns[] = {
        {"image", FL_COLUMN_INTEGER}, {"loss", FL_COLUMN_REAL}, {"pattern", FL_COLUMN_BITS}};
    fl_error error;
    g_autoptr(fl_experiment) experiment = fl_experiment_new(command, "toy", NULL, NULL);
    g_auto(GStrv) settings = g_strsplit(options, " ", -1);
    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        cr_assert(fl_experiment_set(experiment, parts[0], parts[1], &error), "%s", error.message);
    }
    json_auto_t *provenance = fl_provenance_new(NULL, "abacus", NULL, NULL);
    fl_run *run = fl_run_new(experiment, provenance, shard);
    if (command == FL_COMMAND_INJECT) {
        g_autoptr(fl_sampler) sampler = fl_sampler_new(experiment, sites, site_count, &error);
        cr_assert(sampler, "%s", error.message);
        fl_run_set_campaign(run, &(fl_golden){sites, site_count, columns, G_N_ELEMENTS(columns)},
                            sampler);
    }
    return run;
}

fl_run *make_campaign(const char *options) {
    static const fl_site sites[] = {{"first", 100, 1, FL_FP32, 0}, {"second", 300, 3, FL_FP16, 0}};
    return make_run(FL_COMMAND_INJECT, options, (fl_shard){0, 1}, sites, G_N_ELEMENTS(sites));
}

fl_trial make_trial(uint64_t number) {
    const uint64_t mask = (uint64_t)1 << number % 16;
    const fl_cause cause = number % 5 == 0 ? FL_CAUSE_WRONG_RESULT : FL_CAUSE_TOLERATED;
    return (fl_trial){
        .fault = {number, number % 100, mask, number % 2 ? 1.5 : 0.5, (uint32_t)(number % 2),
                  (int16_t)(number % 16), number % 3 == 1},
        .before = number * 7,
        .after = (number * 7) ^ mask,
        .cause = (uint8_t)cause,
        .protected_cause = (uint8_t)(number % 10 == 0 ? FL_CAUSE_IDENTICAL : cause),
        .detected = number % 10 == 0,
        .cells = {{.integer = -(int64_t)number}, {.real = (double)number / 4}, {.bits = ~number}},
    };
}

fl_store *open_store(void) {
    fl_error error;
    fl_store *store = fl_store_open(RESULTS, &error);
    cr_assert(store, "%s", error.message);
    return store;
}

fl_results *open_results(void) {
    fl_error error;
    fl_results *results = fl_results_open(RESULTS, &error);
    cr_assert(results, "%s", error.message);
    return results;
}

bool append_trials(fl_journal *journal, uint64_t first, uint64_t end, uint64_t step,
                   fl_error *error) {
    fl_trial batch[64];
    for (uint64_t next = first; next < end;) {
        size_t count = 0;
        for (; next < end && count < G_N_ELEMENTS(batch); next += step) {
            if (!fl_journal_has(journal, next)) {
                batch[count++] = make_trial(next);
            }
        }
        if (!fl_journal_append(journal, batch, count, error)) {
            return false;
        }
    }
    return true;
}

void store_trials(fl_run *run, uint64_t end) {
    fl_error error;
    g_autoptr(fl_store) store = open_store();
    g_autoptr(fl_journal) journal = fl_journal_open(store, run, &error);
    cr_assert(journal && append_trials(journal, run->shard.index, end, run->shard.count, &error) &&
                  (end < run->planned_trials || fl_journal_finish(journal, &error)),
              "%s", error.message);
}

void store_run(fl_run *run) {
    fl_error error;
    g_autoptr(fl_store) store = open_store();
    cr_assert(fl_store_add(store, run, &error), "%s", error.message);
}
