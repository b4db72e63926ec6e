#include "harness/store/results.h"

#include "harness/store/files.h"
#include "harness/store/hdf5_read.h"
#include "harness/store/journal_file.h"

#include <inttypes.h>
#include <string.h>

struct fl_results {
    char *path;
    fl_hdf5_file *file;
    GPtrArray *finished; /* outlines */
    GPtrArray *journals; /* of the unfinished runs */
};

static bool open_journals(fl_results *results, fl_error *error) {
    g_autoptr(GPtrArray) paths = fl_journal_paths(results->path);
    for (size_t i = 0; i < paths->len; i++) {
        fl_journal_file *journal = NULL;
        if (!fl_journal_file_open(paths->pdata[i], false, &journal, error)) {
            return false;
        }
        if (journal) {
            g_ptr_array_add(results->journals, journal);
        }
    }
    return true;
}

static bool scan_unfinished(fl_results *results, fl_error *error) {
    for (guint i = results->journals->len; i-- > 0;) {
        fl_journal_file *journal = results->journals->pdata[i];
        if (fl_find_uuid(results->finished, fl_journal_file_run(journal)->uuid)) {
            g_ptr_array_remove_index(results->journals, i);
        } else if (!fl_journal_file_scan(journal, error)) {
            return false;
        }
    }
    return true;
}

fl_results *fl_results_open(const char *path, fl_error *error) {
    g_autoptr(fl_results) results = g_new0(fl_results, 1);
    results->path = fl_follow_links(path);
    results->journals = g_ptr_array_new_with_free_func((GDestroyNotify)fl_journal_file_close);
    /* Journals first: a run that finishes meanwhile is then seen at least once. */
    if (!open_journals(results, error)) {
        return NULL;
    }
    results->file = fl_hdf5_open(results->path, error);
    results->finished = results->file ? fl_hdf5_outlines(results->file, error) : NULL;
    if (!results->finished || !scan_unfinished(results, error)) {
        return NULL;
    }
    if (fl_results_count(results) == 0) {
        const bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
        fl_error_set(error, FL_BAD_INPUT, "%s %s", path,
                     exists ? "holds no runs" : "does not exist");
        return NULL;
    }
    return g_steal_pointer(&results);
}

void fl_results_close(fl_results *results) {
    if (results) {
        g_clear_pointer(&results->finished, g_ptr_array_unref);
        g_ptr_array_unref(results->journals);
        fl_hdf5_close(results->file);
        g_free(results->path);
        g_free(results);
    }
}

size_t fl_results_count(const fl_results *results) {
    return results->finished->len + results->journals->len;
}

const fl_run *fl_results_outline(const fl_results *results, size_t index) {
    if (index < results->finished->len) {
        return results->finished->pdata[index];
    }
    return fl_journal_file_run(results->journals->pdata[index - results->finished->len]);
}

/* The run's journal, or NULL if it is finished. */
static bool locate(const fl_results *results, const char *id, const fl_journal_file **journal,
                   fl_error *error) {
    const size_t finished = results->finished->len;
    for (size_t i = 0; i < fl_results_count(results); i++) {
        if (strcmp(fl_results_outline(results, i)->id, id) == 0) {
            *journal = i < finished ? NULL : results->journals->pdata[i - finished];
            return true;
        }
    }
    return fl_fail(error, FL_BAD_INPUT, "%s has no run '%s'; `faultline list %s` shows its runs",
                   results->path, id, results->path);
}

fl_run *fl_results_load(fl_results *results, const char *id, fl_error *error) {
    const fl_journal_file *journal = NULL;
    if (!locate(results, id, &journal, error)) {
        return NULL;
    }
    return journal ? fl_journal_file_copy_run(journal) : fl_hdf5_load(results->file, id, error);
}

static int by_entry(const void *left, const void *right) {
    const uint64_t a = (*(const fl_run *const *)left)->suite_entry;
    const uint64_t b = (*(const fl_run *const *)right)->suite_entry;
    return (a > b) - (a < b);
}

/* New array of borrowed outlines: for each entry, the latest run, a finished one if possible. */
static GPtrArray *suite_of(const fl_results *results, const fl_run *member) {
    GPtrArray *members = g_ptr_array_new();
    for (size_t i = 0; i < fl_results_count(results); i++) {
        const fl_run *run = fl_results_outline(results, i);
        if (strcmp(run->suite_invocation, member->suite_invocation) == 0) {
            g_ptr_array_add(members, (void *)run);
        }
    }
    g_ptr_array_sort(members, by_entry); /* stable */
    for (guint i = 1; i < members->len;) {
        const fl_run *earlier = members->pdata[i - 1];
        const fl_run *later = members->pdata[i];
        if (earlier->suite_entry != later->suite_entry) {
            i++;
        } else {
            g_ptr_array_remove_index(members, earlier->finished && !later->finished ? i : i - 1);
        }
    }
    return members;
}

static bool load_into(GPtrArray *runs, fl_results *results, const char *id, fl_error *error) {
    fl_run *run = fl_results_load(results, id, error);
    if (run) {
        g_ptr_array_add(runs, run);
    }
    return run != NULL;
}

GPtrArray *fl_results_select(fl_results *results, const char *id, fl_error *error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)fl_run_free);
    const size_t candidates = results->finished->len ?: fl_results_count(results);
    const fl_run *latest = fl_results_outline(results, candidates - 1);
    if (id || !latest->suite) {
        return load_into(runs, results, id ?: latest->id, error) ? g_steal_pointer(&runs) : NULL;
    }
    g_autoptr(GPtrArray) members = suite_of(results, latest);
    for (size_t i = 0; i < members->len; i++) {
        if (!load_into(runs, results, ((const fl_run *)members->pdata[i])->id, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&runs);
}

bool fl_results_suite_is_open(const fl_results *results, const char *suite) {
    g_autofree char *path = fl_suite_path(results->path, suite);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool fl_results_read(fl_results *results, const fl_run *run, uint64_t first, size_t count,
                     fl_trial *trials, fl_error *error) {
    const size_t row_size = fl_row_size(run);
    g_autofree uint8_t *rows = g_malloc0_n(count, row_size);
    if (!fl_hdf5_read_rows(results->file, run, first, count, rows, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!fl_row_unpack_stored(results->path, run, rows + i * row_size, &trials[i], error)) {
            return false;
        }
    }
    return true;
}

static bool read_from(fl_results *results, const fl_run *run, uint64_t first,
                      fl_trial_visitor visit, void *context, fl_error *error) {
    const fl_journal_file *journal = NULL;
    fl_unpacker reader = {results->path, run, visit, context, first, UINT64_MAX, 0};
    if (!locate(results, run->id, &journal, error)) {
        return false;
    }
    return journal ? fl_journal_file_rows(journal, first, fl_unpack_rows, &reader, error)
                   : fl_hdf5_rows(results->file, run, first, fl_unpack_rows, &reader, error);
}

bool fl_results_trials(fl_results *results, const fl_run *run, fl_trial_visitor visit,
                       void *context, fl_error *error) {
    return read_from(results, run, 0, visit, context, error);
}

typedef struct {
    uint64_t number;
    bool reached;
    fl_trial trial; /* the first at or past the number */
} search;

static bool search_trials(void *context, const fl_trial *trials, size_t count,
                          fl_error *error G_GNUC_UNUSED) {
    search *wanted = context;
    for (size_t i = 0; i < count && !wanted->reached; i++) {
        wanted->trial = trials[i];
        wanted->reached = trials[i].fault.trial >= wanted->number;
    }
    return !wanted->reached;
}

bool fl_results_trial(fl_results *results, const fl_run *run, uint64_t number, fl_trial *trial,
                      fl_error *error) {
    search wanted = {.number = number};
    if (!read_from(results, run, number, search_trials, &wanted, error) && !wanted.reached) {
        return false;
    }
    if (!wanted.reached || wanted.trial.fault.trial != number) {
        return fl_fail(error, FL_BAD_INPUT,
                       "run %s has no trial %" PRIu64 "; it holds %" PRIu64 " of %" PRIu64
                       " trials, which are numbered from 0",
                       run->id, number, run->trial_count, run->planned_trials);
    }
    *trial = wanted.trial;
    return true;
}
