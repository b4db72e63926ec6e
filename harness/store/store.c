#include "harness/store/store.h"

#include "base/clock.h"
#include "base/hash.h"
#include "harness/store/description.h"
#include "harness/store/files.h"
#include "harness/store/hdf5_read.h"
#include "harness/store/hdf5_write.h"
#include "harness/store/journal_file.h"
#include "harness/store/lock.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct fl_store {
    char *path;
    fl_lock *lock;
    GPtrArray *runs; /* outlines of what the file holds */
};

struct fl_journal {
    fl_store *store;
    fl_run *run;
    char *path;
    fl_journal_file *file;
    double origin; /* the clock's reading when an unbroken campaign would have started */
    double synced;
    bool broken; /* a write failed */
};

static bool check_name(const char *path, fl_error *error) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    if (!*path || g_str_has_suffix(path, "/")) {
        return fl_fail(error, FL_BAD_INPUT, "'%s' is not the name of a file", path);
    }
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        return fl_fail(error, FL_BAD_INPUT, "cannot write %s: there is no folder %s", path, folder);
    }
    if (strlen(name) > NAME_MAX - FL_LONGEST_SUFFIX) {
        return fl_fail(error, FL_BAD_INPUT, "the name of a results file has at most %d bytes",
                       NAME_MAX - FL_LONGEST_SUFFIX);
    }
    return true;
}

/* Opening the file before the lock is taken keeps the lock from beside a foreign file. */
static bool check_file(const char *path, fl_error *error) {
    g_autoptr(fl_hdf5_file) file = fl_hdf5_open(path, error);
    return file && (access(path, W_OK) == 0 || errno == ENOENT || fl_cannot_write(path, error));
}

fl_store *fl_store_open(const char *path, fl_error *error) {
    g_autoptr(fl_store) store = g_new0(fl_store, 1);
    store->path = fl_follow_links(path);
    if (!check_name(store->path, error) || !check_file(store->path, error)) {
        return NULL;
    }
    store->lock = fl_lock_take(store->path, error);
    if (!store->lock) {
        return NULL;
    }
    g_autofree char *temporary = fl_temporary_path(store->path);
    unlink(temporary); /* of a writer that was killed */
    g_autoptr(fl_hdf5_file) file = fl_hdf5_open(store->path, error);
    store->runs = file ? fl_hdf5_outlines(file, error) : NULL;
    return store->runs ? g_steal_pointer(&store) : NULL;
}

/* A writer killed just after its rename leaves the journal of a run that is stored. */
static void remove_spent_journals(const fl_store *store) {
    g_autoptr(GPtrArray) paths = fl_journal_paths(store->path);
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(fl_journal_file) file = NULL;
        fl_error ignored;
        if (fl_journal_file_open(paths->pdata[i], false, &file, &ignored) && file &&
            fl_find_uuid(store->runs, fl_journal_file_run(file)->uuid)) {
            unlink(paths->pdata[i]);
        }
    }
}

void fl_store_close(fl_store *store) {
    if (!store) {
        return;
    }
    if (store->runs) {
        remove_spent_journals(store);
        g_ptr_array_unref(store->runs);
    }
    fl_lock_release(store->lock);
    g_free(store->path);
    g_free(store);
}

static uint64_t next_id(const fl_store *store) {
    if (store->runs->len == 0) {
        return 1;
    }
    const fl_run *last = store->runs->pdata[store->runs->len - 1];
    return g_ascii_strtoull(last->id, NULL, 10) + 1;
}

const char *fl_store_find(const fl_store *store, const char *uuid) {
    const fl_run *stored = fl_find_uuid(store->runs, uuid);
    return stored ? stored->id : NULL;
}

bool fl_store_add_all(fl_store *store, const fl_addition *additions, size_t count,
                      fl_error *error) {
    /* Copies take the ids, so that a failure leaves the runs as they were. */
    g_autofree fl_run *numbered = g_new(fl_run, count);
    g_autofree fl_addition *written = g_memdup2(additions, count * sizeof *additions);
    for (size_t i = 0; i < count; i++) {
        numbered[i] = *additions[i].run;
        numbered[i].finished = true;
        g_snprintf(numbered[i].id, sizeof numbered[i].id, "%" PRIu64, next_id(store) + i);
        written[i].run = &numbered[i];
    }
    if (count > 0 && !fl_hdf5_add_runs(store->path, written, count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        *additions[i].run = numbered[i];
        g_ptr_array_add(store->runs, fl_outline_of(&numbered[i]));
    }
    return true;
}

static bool add_run(fl_store *store, fl_addition addition, fl_error *error) {
    const char *id = fl_store_find(store, addition.run->uuid);
    if (!id) {
        return fl_store_add_all(store, &addition, 1, error);
    }
    g_strlcpy(addition.run->id, id, sizeof addition.run->id);
    addition.run->finished = true;
    return true;
}

bool fl_store_add(fl_store *store, fl_run *run, fl_error *error) {
    return add_run(store, (fl_addition){.run = run}, error);
}

static bool stream_journal(const void *file, fl_row_visitor visit, void *context, fl_error *error) {
    return fl_journal_file_rows(file, 0, visit, context, error);
}

/* The key should settle the sites and columns. They are hashed too, so that a workload with an
 * input that it does not declare cannot mix the trials of two campaigns. */
static char *journal_path(const fl_store *store, const fl_run *run) {
    g_autoptr(GString) design = g_string_new(run->key);
    g_string_append_printf(design, " %" PRIu64 " %" PRIu64 "/%" PRIu64, run->planned_trials,
                           run->shard.index, run->shard.count);
    for (size_t i = 0; i < run->site_count; i++) {
        const fl_run_site *site = &run->sites[i];
        g_string_append_printf(design, "\n%s %" PRIu64 " %d ", site->name, site->population,
                               (int)site->dtype);
        g_string_append_len(design, (const char *)&site->share, sizeof site->share);
    }
    for (size_t i = 0; i < run->column_count; i++) {
        g_string_append_printf(design, "\n%s %d", run->columns[i].name, (int)run->columns[i].type);
    }
    char hash[FL_KEY_SIZE];
    fl_hash_bytes(design->str, design->len, hash);
    return fl_companion_path(store->path, hash, "journal");
}

static bool open_or_create(fl_journal *journal, fl_error *error) {
    if (!fl_journal_file_open(journal->path, true, &journal->file, error)) {
        return false;
    }
    if (!journal->file &&
        (!fl_journal_file_create(journal->store->path, journal->path, journal->run, error) ||
         !fl_journal_file_open(journal->path, true, &journal->file, error))) {
        return false;
    }
    return journal->file || fl_fail(error, FL_CANNOT_RUN, "cannot read back %s", journal->path);
}

static void follow_records(fl_journal *journal) {
    const fl_run *recorded = fl_journal_file_run(journal->file);
    journal->run->trial_count = recorded->trial_count;
    journal->run->trial_seconds = recorded->trial_seconds;
}

fl_journal *fl_journal_open(fl_store *store, fl_run *run, fl_error *error) {
    g_autoptr(fl_journal) journal = g_new(fl_journal, 1);
    *journal = (fl_journal){store, run, journal_path(store, run), .broken = true};
    if (!fl_hdf5_check_columns(run, error) || !open_or_create(journal, error) ||
        !fl_journal_file_scan(journal->file, error)) {
        return NULL;
    }
    const fl_run *recorded = fl_journal_file_run(journal->file);
    g_strlcpy(run->uuid, recorded->uuid, sizeof run->uuid);
    g_strlcpy(run->id, recorded->id, sizeof run->id);
    follow_records(journal);
    journal->synced = fl_seconds();
    journal->origin = journal->synced - run->trial_seconds;
    journal->broken = false;
    return g_steal_pointer(&journal);
}

bool fl_journal_has(const fl_journal *journal, uint64_t trial) {
    return fl_journal_file_has(journal->file, trial);
}

bool fl_journal_trials(const fl_journal *journal, uint64_t first, uint64_t end,
                       fl_trial_visitor visit, void *context, fl_error *error) {
    fl_unpacker reader = {journal->path, journal->run, visit, context, first, end, 0};
    return fl_journal_file_rows(journal->file, first, fl_unpack_rows, &reader, error);
}

static bool check_unbroken(const fl_journal *journal, fl_error *error) {
    return !journal->broken ||
           fl_fail(error, FL_CANNOT_RUN, "writing to %s has failed; repeat the command to resume",
                   journal->path);
}

bool fl_journal_append(fl_journal *journal, const fl_trial *trials, size_t count, fl_error *error) {
    const double now = fl_seconds();
    const bool due = now - journal->synced >= 1;
    if (!check_unbroken(journal, error) ||
        !fl_journal_file_append(journal->file, trials, count, now - journal->origin, error) ||
        (due && !fl_journal_file_sync(journal->file, error))) {
        journal->broken = true;
        return false;
    }
    if (due) {
        journal->synced = fl_seconds();
    }
    follow_records(journal);
    return true;
}

bool fl_journal_finish(fl_journal *journal, fl_error *error) {
    fl_run *run = journal->run;
    if (!check_unbroken(journal, error)) {
        return false;
    }
    if (run->trial_count != fl_run_shard_trials(run)) {
        return fl_fail(error, FL_CANNOT_RUN, "the run has only %" PRIu64 " of %" PRIu64 " trials",
                       run->trial_count, fl_run_shard_trials(run));
    }
    if (!add_run(journal->store, (fl_addition){run, stream_journal, journal->file}, error)) {
        return false;
    }
    unlink(journal->path);
    return true;
}

void fl_journal_close(fl_journal *journal) {
    if (!journal) {
        return;
    }
    if (journal->file && !journal->broken) {
        const fl_run *recorded = fl_journal_file_run(journal->file);
        fl_error ignored;
        if (recorded->trial_count == 0) {
            unlink(journal->path);
        } else if (!fl_find_uuid(journal->store->runs, recorded->uuid)) {
            fl_journal_file_sync(journal->file, &ignored);
        }
    }
    fl_journal_file_close(journal->file);
    g_free(journal->path);
    g_free(journal);
}

bool fl_store_begin_suite(fl_store *store, const char *name, char invocation[FL_UUID_SIZE],
                          fl_error *error) {
    g_autofree char *path = fl_suite_path(store->path, name);
    g_autofree char *earlier = NULL;
    if (g_file_get_contents(path, &earlier, NULL, NULL) && g_uuid_string_is_valid(earlier)) {
        g_strlcpy(invocation, earlier, FL_UUID_SIZE);
        return true;
    }
    g_autofree char *fresh = g_uuid_string_random();
    g_strlcpy(invocation, fresh, FL_UUID_SIZE);
    return fl_write_companion(store->path, path, fresh, strlen(fresh), error);
}

void fl_store_end_suite(fl_store *store, const char *name) {
    g_autofree char *path = fl_suite_path(store->path, name);
    unlink(path);
}

const char *fl_store_finished_entry(const fl_store *store, const fl_run *run) {
    /* Reports show an entry's latest run, so an earlier one cannot stand for it. */
    for (size_t i = store->runs->len; run->suite && i-- > 0;) {
        const fl_run *stored = store->runs->pdata[i];
        if (strcmp(stored->suite_invocation, run->suite_invocation) == 0 &&
            stored->suite_entry == run->suite_entry) {
            const bool same = strcmp(stored->key, run->key) == 0 &&
                              stored->shard.index == run->shard.index &&
                              stored->shard.count == run->shard.count;
            return same ? stored->id : NULL;
        }
    }
    return NULL;
}
