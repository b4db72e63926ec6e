#include "tests/harness/store/checks.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(store, .init = enter_scratch_folder, .fini = remove_scratch_folder);

Test(store, trials_that_arrive_out_of_order_are_stored_once_and_in_order) {
    fl_error error;
    g_autoptr(fl_run) run = make_campaign("trials=140000"); /* more than one window */
    fl_store *store = open_store();
    fl_journal *journal = fl_journal_open(store, run, &error);
    cr_assert(append_trials(journal, 2, 140000, 3, &error));
    cr_assert(append_trials(journal, 1, 140000, 3, &error));
    cr_assert_not(fl_journal_finish(journal, &error));
    cr_assert(fl_journal_append(journal, (fl_trial[]){make_trial(0), make_trial(0), make_trial(1)},
                                3, &error));
    cr_assert(append_trials(journal, 0, 140000, 3, &error));
    cr_assert(fl_journal_finish(journal, &error), "%s", error.message);
    fl_journal_close(journal);
    fl_store_close(store);
    expect_trials("1", 140000);
    expect_folder(RESULTS);
}

Test(store, a_shard_holds_its_own_trials_and_finds_each_by_number) {
    const fl_site sites[] = {{"a", 100, 1, FL_FP32, 0}, {"b", 100, 1, FL_FP32, 0}};
    fl_error error;
    fl_trial trial;
    for (uint64_t end = 50; end <= 100; end += 50) {
        g_autoptr(fl_run) run =
            make_run(FL_COMMAND_INJECT, "trials=100", (fl_shard){1, 3}, sites, 2);
        store_trials(run, end);
        expect_trials(run->id, end == 50 ? 17 : 33);
        g_autoptr(fl_results) results = open_results();
        cr_assert(fl_results_trial(results, run, 49, &trial, &error), "%s", error.message);
        cr_assert_eq(trial.before, 343);
        cr_assert_not(fl_results_trial(results, run, 48, &trial, &error));
        cr_assert_not(fl_results_trial(results, run, UINT64_MAX, &trial, &error));
        cr_assert_eq(error.status, FL_BAD_INPUT);
    }
}

Test(store, a_trial_that_cannot_be_of_the_run_is_an_error) {
    fl_trial strays[] = {make_trial(10), make_trial(1), make_trial(2)};
    strays[1].fault.site = 2;
    strays[2].cause = FL_CAUSE_COUNT;
    g_autoptr(fl_store) store = open_store();
    for (size_t i = 0; i < G_N_ELEMENTS(strays); i++) {
        fl_error error;
        g_autoptr(fl_run) run = make_campaign("trials=10");
        g_autoptr(fl_journal) journal = fl_journal_open(store, run, &error);
        cr_assert_not(fl_journal_append(journal, &strays[i], 1, &error));
        cr_assert_eq(error.status, FL_CANNOT_RUN);
    }
}

Test(store, a_column_named_like_a_fixed_one_is_refused_before_any_trial) {
    fl_error error;
    g_autoptr(fl_run) run = make_campaign("trials=10");
    g_free((char *)run->columns[0].name);
    run->columns[0].name = g_strdup("bit");
    g_autoptr(fl_store) store = open_store();
    cr_assert_null(fl_journal_open(store, run, &error));
}

Test(store, large_facts_and_many_sites_come_back) {
    enum {
        SITES = 20000
    };
    g_autofree fl_site *sites = g_new(fl_site, SITES);
    json_t *logits = json_array();
    for (size_t i = 0; i < SITES; i++) {
        sites[i] = (fl_site){i + 1 < SITES ? "line" : "Größe", i + 1, 1, FL_BF16, 0};
        json_array_append_new(logits, json_real((double)i / 3));
    }
    json_auto_t *facts = json_pack("{s:o}", "logits", logits);
    g_autoptr(fl_run) run =
        make_run(FL_COMMAND_INJECT, "trials=4 seed=9", (fl_shard){0, 1}, sites, SITES);
    fl_run_set_facts(run, facts);
    run->setup_seconds = 2.5;
    for (uint64_t end = 2; end <= 4; end += 2) {
        fl_error error;
        store_trials(run, end);
        g_autoptr(fl_results) results = open_results();
        g_autoptr(fl_run) read = fl_results_load(results, run->id, &error);
        cr_assert(json_equal(read->facts, facts) && json_equal(read->provenance, run->provenance));
        cr_assert_eq(json_integer_value(json_object_get(read->given, "seed")), 9);
        cr_assert_eq(read->site_count, SITES);
        const fl_run_site *last = &read->sites[SITES - 1];
        cr_assert_str_eq(last->name, "Größe");
        cr_assert(last->population == SITES && last->share == 5e-5 && last->dtype == FL_BF16);
        cr_assert(read->setup_seconds == 2.5 && read->finished == (end == 4));
    }
}

Test(store, timing_samples_come_back_in_their_pairs) {
    fl_error error;
    g_autoptr(fl_run) run = make_run(FL_COMMAND_BENCH, "", (fl_shard){0, 1}, NULL, 0);
    fl_run_add_case(run, &(fl_case){"small", 1, 2, 3, 4}, (fl_pair[]){{1, NAN}}, 1);
    fl_run_add_case(run, &(fl_case){"large", 5, 6, 7, 8}, (fl_pair[]){{4, 5}, {2, 3}}, 2);
    store_run(run);
    g_autoptr(fl_results) results = open_results();
    g_autoptr(fl_run) read = fl_results_load(results, "1", &error);
    cr_assert(read->case_count == 2 && isnan(read->cases[0].pairs[0].protected));
    const fl_run_case *large = &read->cases[1];
    cr_assert_str_eq(large->costs.name, "large");
    cr_assert(large->costs.operations == 5 && large->costs.protection_bytes == 8);
    cr_assert(large->pair_count == 2 && large->pairs[1].plain == 2 &&
              large->pairs[1].protected == 3);
}

Test(store, a_repeated_run_is_added_and_the_latest_is_read) {
    fl_error error;
    for (int i = 0; i < 11; i++) {
        g_autoptr(fl_run) run = make_campaign("trials=2");
        store_trials(run, 2);
    }
    expect_runs("1:2 2:2 3:2 4:2 5:2 6:2 7:2 8:2 9:2 10:2 11:2");
    g_autoptr(fl_results) results = open_results();
    g_autoptr(GPtrArray) runs = fl_results_select(results, NULL, &error);
    cr_assert_eq(runs->len, 1);
    cr_assert_str_eq(((fl_run *)runs->pdata[0])->id, "11");
    cr_assert_null(fl_results_select(results, "12", &error));
}

static bool same_key(const char *left, const char *right) {
    g_autoptr(fl_run) a = make_campaign(left);
    g_autoptr(fl_run) b = make_campaign(right);
    return strcmp(a->key, b->key) == 0;
}

Test(store, the_key_follows_what_can_change_results) {
    cr_assert(same_key("seed=1", "jobs=2"));
    cr_assert_not(same_key("seed=1", "seed=2"));
    cr_assert_not(same_key("half-width=0.1", "half-width=0.1 confidence=0.9"));
    g_autoptr(fl_experiment) experiment = fl_experiment_new(FL_COMMAND_VERIFY, "toy", NULL, NULL);
    json_auto_t *provenance = fl_provenance_new(NULL, "abacus", NULL, NULL);
    g_autoptr(fl_run) base = fl_run_new(experiment, provenance, (fl_shard){0, 1});
    const char *const members[] = {"host", "time", "inputs", "binary", "device", "libraries"};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        json_auto_t *changed = json_deep_copy(provenance);
        json_object_set_new(changed, members[i], json_string("other"));
        g_autoptr(fl_run) run = fl_run_new(experiment, changed, (fl_shard){0, 1});
        cr_assert_eq(strcmp(run->key, base->key) == 0, i < 2, "%s", members[i]);
    }
}

Test(store, an_unfinished_run_outlives_others_and_then_resumes) {
    g_autoptr(fl_run) broken = make_campaign("trials=10");
    g_autoptr(fl_run) other = make_campaign("trials=10 seed=2");
    g_autoptr(fl_run) resumed = make_campaign("trials=10");
    store_trials(broken, 4);
    expect_runs("unfinished:4");
    store_trials(other, 10);
    expect_runs("1:10 unfinished:4");
    store_trials(resumed, 10);
    cr_assert_str_eq(resumed->uuid, broken->uuid);
    cr_assert_gt(resumed->trial_seconds, broken->trial_seconds);
    expect_runs("1:10 2:10");
    expect_trials("2", 10);
    expect_folder(RESULTS);
}

/* Runs an entry of the suite "night" unless it is finished, and tells whether it did. */
static bool run_entry(fl_store *store, const char *invocation, uint64_t entry,
                      const char *options) {
    fl_error error;
    g_autoptr(fl_run) run = make_run(FL_COMMAND_VERIFY, options, (fl_shard){0, 1}, NULL, 0);
    fl_run_set_suite(run, "night", invocation, entry);
    return !fl_store_finished_entry(store, run) && fl_store_add(store, run, &error);
}

Test(store, only_a_suite_that_was_killed_skips_its_unchanged_entries) {
    fl_error error;
    char invocation[FL_UUID_SIZE];
    fl_store *store = open_store();
    cr_assert(fl_store_begin_suite(store, "night", invocation, &error));
    cr_assert(run_entry(store, invocation, 0, "") && run_entry(store, invocation, 1, ""));
    fl_store_close(store);

    store = open_store();
    cr_assert(fl_store_begin_suite(store, "night", invocation, &error));
    cr_assert(run_entry(store, invocation, 0, "seed=2"));
    cr_assert_not(run_entry(store, invocation, 1, ""));
    cr_assert(run_entry(store, invocation, 2, ""));
    fl_store_end_suite(store, "night");
    g_autoptr(fl_results) results = open_results();
    g_autoptr(GPtrArray) runs = fl_results_select(results, NULL, &error);
    cr_assert_eq(runs->len, 3);
    for (size_t i = 0; i < 3; i++) {
        cr_assert_eq(((fl_run *)runs->pdata[i])->id[0], "324"[i]);
    }

    cr_assert(fl_store_begin_suite(store, "night", invocation, &error));
    cr_assert(run_entry(store, invocation, 1, ""));
    fl_store_end_suite(store, "night");
    fl_store_close(store);
    expect_folder(RESULTS);
}

Test(store, a_link_and_the_files_permissions_survive_a_new_run) {
    cr_assert_eq(symlink("real.h5", RESULTS), 0);
    for (int i = 0; i < 2; i++) {
        g_autoptr(fl_run) run = make_campaign("trials=2");
        store_trials(run, 2);
        cr_assert(i > 0 || chmod("real.h5", 0640) == 0);
    }
    struct stat status;
    cr_assert(stat(RESULTS, &status) == 0 && (status.st_mode & 0777) == 0640);
    cr_assert(g_file_test(RESULTS, G_FILE_TEST_IS_SYMLINK));
    expect_runs("1:2 2:2");
    fl_store *store = open_store();
    expect_refusal("real.h5", FL_CANNOT_RUN, "another process is writing");
    fl_store_close(store);
}
