#include "harness/store/join.h"

#include "base/hash.h"
#include "harness/store/differences.h"
#include "harness/store/hdf5_layout.h"
#include "harness/store/hdf5_read.h"
#include "harness/store/run.h"

#include <inttypes.h>
#include <string.h>

enum {
    ROWS_IN_MEMORY = 1 << 20
};

static fl_run *load(const fl_piece *piece, fl_error *error) {
    g_autoptr(fl_hdf5_file) file = fl_hdf5_open(piece->path, error);
    return file ? fl_hdf5_load(file, piece->outline->id, error) : NULL;
}

static bool same_design(const fl_run *first, const fl_run *second) {
    bool same = fl_same_sites(first, second) && first->column_count == second->column_count &&
                first->planned_trials == second->planned_trials;
    for (size_t i = 0; same && i < first->column_count; i++) {
        same = strcmp(first->columns[i].name, second->columns[i].name) == 0 &&
               first->columns[i].type == second->columns[i].type;
    }
    return same;
}

static bool check_shards(const fl_joined *joined, fl_error *error) {
    for (size_t i = 0; i < joined->count; i++) {
        const fl_piece *piece = joined->shards[i];
        g_autoptr(fl_run) shard = load(piece, error);
        if (!shard) {
            return false;
        }
        if (!same_design(joined->run, shard) || shard->trial_count != fl_run_shard_trials(shard)) {
            return fl_fail(error, FL_BAD_INPUT,
                           "run %s of %s does not match shard 0 in %s: its sites, columns or "
                           "number of trials differ, as when an undeclared input has changed",
                           shard->id, piece->path, joined->shards[0]->path);
        }
    }
    return true;
}

static json_t *describe_shard(const fl_run *shard) {
    return json_pack("{s:s, s:O?, s:s, s:O?, s:f, s:f}", "uuid", shard->uuid, "host",
                     json_object_get(shard->provenance, "host"), "device", fl_run_device(shard),
                     "time", json_object_get(shard->provenance, "time"), "setup_seconds",
                     shard->setup_seconds, "trial_seconds", shard->trial_seconds);
}

/* Turns the description of shard 0 into that of the whole campaign. */
static void describe_whole(fl_joined *joined) {
    fl_run *run = joined->run;
    json_t *shards = json_array();
    run->shard = (fl_shard){0, 1};
    run->trial_count = run->planned_trials;
    run->setup_seconds = 0;
    run->trial_seconds = 0;
    for (size_t i = 0; i < joined->count; i++) {
        const fl_run *shard = joined->shards[i]->outline;
        run->setup_seconds += shard->setup_seconds;
        run->trial_seconds += shard->trial_seconds;
        json_array_append_new(shards, describe_shard(shard));
    }
    char hash[FL_KEY_SIZE];
    fl_hash_json(shards, hash);
    g_snprintf(run->uuid, sizeof run->uuid, "%.8s-%.4s-8%.3s-8%.3s-%.12s", hash, hash + 8,
               hash + 13, hash + 17, hash + 20);
    json_object_set_new(run->provenance, "shards", shards);
    json_object_del(run->options, "shard");
    json_object_del(run->given, "shard");
}

fl_joined *fl_join(const fl_piece *const *shards, size_t count, fl_error *error) {
    g_autoptr(fl_joined) joined = g_new(fl_joined, 1);
    *joined = (fl_joined){load(shards[0], error), g_memdup2(shards, count * sizeof *shards), count};
    if (!joined->run || (count > 1 && !check_shards(joined, error))) {
        return NULL;
    }
    if (count > 1) {
        describe_whole(joined);
    }
    return g_steal_pointer(&joined);
}

void fl_joined_free(fl_joined *joined) {
    if (joined) {
        fl_run_free(joined->run);
        g_free(joined->shards);
        g_free(joined);
    }
}

/* Puts one shard's rows, from place `first`, where they belong among those of `rounds` rounds. */
static bool deal_rows(const fl_joined *joined, size_t index, uint64_t first, size_t rounds,
                      uint8_t *dealt, fl_error *error) {
    const fl_piece *piece = joined->shards[index];
    if (first >= piece->outline->trial_count) {
        return true;
    }
    const size_t count = MIN(rounds, piece->outline->trial_count - first);
    const size_t size = fl_row_size(joined->run);
    g_autofree uint8_t *rows = g_malloc0_n(count, size);
    g_autoptr(fl_hdf5_file) file = fl_hdf5_open(piece->path, error);
    if (!file || !fl_hdf5_read_rows(file, piece->outline, first, count, rows, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const fl_row *row = (const fl_row *)(rows + i * size);
        const uint64_t expected = (first + i) * joined->count + index;
        fl_trial unused;
        if (row->trial != expected || !fl_row_unpack(joined->run, row, &unused)) {
            return fl_fail(error, FL_BAD_INPUT, "%s is damaged: run %s has no sound trial %" PRIu64,
                           piece->path, piece->outline->id, expected);
        }
        memcpy(dealt + (i * joined->count + index) * size, row, size);
    }
    return true;
}

static bool stream_rows(const void *source, fl_row_visitor visit, void *context, fl_error *error) {
    const fl_joined *joined = source;
    const uint64_t total = joined->run->trial_count;
    const size_t rounds = CLAMP(ROWS_IN_MEMORY / joined->count, 1, FL_CHUNK_ROWS);
    const size_t step = rounds * joined->count;
    g_autofree uint8_t *dealt = g_malloc_n(MIN(step, total), fl_row_size(joined->run));
    for (uint64_t done = 0; done < total; done += step) {
        for (size_t i = 0; i < joined->count; i++) {
            if (!deal_rows(joined, i, done / joined->count, rounds, dealt, error)) {
                return false;
            }
        }
        if (!visit(context, dealt, MIN(step, total - done), error)) {
            return false;
        }
    }
    return true;
}

fl_addition fl_joined_addition(const fl_joined *joined) {
    const bool has_trials = joined->run->command == FL_COMMAND_INJECT || joined->run->trial_count;
    return (fl_addition){joined->run, has_trials ? stream_rows : NULL, joined};
}
