#include "tests/harness/store/checks.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    fl_shard shard;
    uint64_t count;
    uint64_t wrong;
} comparison;

static bool same_trial(const fl_trial *a, const fl_trial *b) {
    bool same = a->fault.trial == b->fault.trial && a->fault.position == b->fault.position &&
                a->fault.mask == b->fault.mask && a->fault.weight == b->fault.weight &&
                a->fault.site == b->fault.site && a->fault.bit == b->fault.bit &&
                a->fault.replaces == b->fault.replaces && a->before == b->before &&
                a->after == b->after && a->cause == b->cause &&
                a->protected_cause == b->protected_cause && a->detected == b->detected;
    for (size_t i = 0; i < FL_MAX_COLUMNS; i++) {
        same &= a->cells[i].bits == b->cells[i].bits;
    }
    return same;
}

static bool compare(void *context, const fl_trial *trials, size_t count,
                    fl_error *error G_GNUC_UNUSED) {
    comparison *seen = context;
    for (size_t i = 0; i < count; i++) {
        const fl_trial expected = make_trial(seen->shard.index + seen->count++ * seen->shard.count);
        seen->wrong += !same_trial(&trials[i], &expected);
    }
    return true;
}

void expect_trials(const char *id, uint64_t count) {
    fl_error error;
    g_autoptr(fl_results) results = open_results();
    g_autoptr(fl_run) run = fl_results_load(results, id, &error);
    cr_assert(run, "%s", error.message);
    comparison seen = {.shard = run->shard};
    cr_assert(fl_results_trials(results, run, compare, &seen, &error), "%s", error.message);
    cr_assert_eq(seen.count, count);
    cr_assert_eq(seen.wrong, 0);
}

void expect_runs(const char *expected) {
    g_autoptr(fl_results) results = open_results();
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < fl_results_count(results); i++) {
        const fl_run *run = fl_results_outline(results, i);
        g_string_append_printf(found, "%s%s:%" PRIu64, i ? " " : "",
                               run->finished ? run->id : "unfinished", run->trial_count);
    }
    cr_assert_str_eq(found->str, expected);
}

void expect_folder(const char *expected) {
    g_autofree char *found = folder_listing();
    cr_assert_str_eq(found, expected);
}

void expect_refusal(const char *path, fl_status status, const char *words) {
    fl_error error;
    cr_assert_null(fl_store_open(path, &error), "%s was accepted", path);
    cr_assert_eq(error.status, status, "%s", error.message);
    cr_assert(strstr(error.message, words), "%s", error.message);
}

char *only_journal(void) {
    glob_t found;
    cr_assert(glob("*.journal", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    char *path = g_strdup(found.gl_pathv[0]);
    globfree(&found);
    return path;
}
