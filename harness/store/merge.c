#include "harness/store/merge.h"

#include "harness/store/description.h"
#include "harness/store/differences.h"
#include "harness/store/join.h"
#include "harness/store/results.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_RANGES_NAMED = 40
};

typedef struct {
    GArray *pieces;        /* of fl_piece: every distinct run, in the order given */
    GHashTable *campaigns; /* a campaign's name to an array of its pieces, by shard */
    bool skip_incomplete;
    GPtrArray *notes;
} merger;

static void clear_piece(void *piece) {
    fl_run_free(((fl_piece *)piece)->outline);
}

static bool read_pieces(merger *merge, const GPtrArray *paths, fl_error *error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(fl_results) results = fl_results_open(paths->pdata[i], error);
        if (!results) {
            return false;
        }
        for (size_t j = 0; j < fl_results_count(results); j++) {
            const fl_run *outline = fl_results_outline(results, j);
            if (!g_hash_table_contains(seen, outline->uuid)) {
                const fl_piece piece = {paths->pdata[i], fl_outline_of(outline)};
                g_array_append_val(merge->pieces, piece);
                if (outline->finished) {
                    g_hash_table_add(seen, piece.outline->uuid);
                }
            }
        }
    }
    return true;
}

/* A suite may hold one experiment twice, and each entry is a campaign of its own. */
static char *campaign_name(const fl_run *run) {
    return g_strdup_printf("%s %" PRIu64 " %d %" PRIu64, run->key, run->shard.count,
                           run->suite != NULL, run->suite_entry);
}

/* Within a shard, the piece to use comes last: a finished one, and the latest. */
static int by_shard(const void *left, const void *right) {
    const fl_run *a = (*(const fl_piece *const *)left)->outline;
    const fl_run *b = (*(const fl_piece *const *)right)->outline;
    if (a->shard.index != b->shard.index) {
        return a->shard.index < b->shard.index ? -1 : 1;
    }
    return (a->finished - b->finished)
               ?: g_strcmp0(fl_run_provenance(a, "time"), fl_run_provenance(b, "time"));
}

static void drop_repeats(merger *merge, GPtrArray *shards) {
    g_ptr_array_sort(shards, by_shard); /* stable */
    for (guint i = shards->len - 1; i-- > 0;) {
        const fl_piece *piece = shards->pdata[i];
        const fl_piece *kept = shards->pdata[i + 1];
        if (piece->outline->shard.index == kept->outline->shard.index) {
            g_ptr_array_add(merge->notes,
                            g_strdup_printf("Run %s of %s is left out: run %s of %s holds the same "
                                            "trials",
                                            piece->outline->id, piece->path, kept->outline->id,
                                            kept->path));
            g_ptr_array_remove_index(shards, i);
        }
    }
}

static GPtrArray *shards_of(const merger *merge, const fl_run *run) {
    g_autofree char *name = campaign_name(run);
    return g_hash_table_lookup(merge->campaigns, name);
}

static void gather_campaigns(merger *merge) {
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    for (guint i = 0; i < merge->pieces->len; i++) {
        fl_piece *piece = &g_array_index(merge->pieces, fl_piece, i);
        if (piece->outline->shard.count == 1) {
            continue;
        }
        GPtrArray *shards = shards_of(merge, piece->outline);
        if (!shards) {
            shards = g_ptr_array_new();
            g_hash_table_insert(merge->campaigns, campaign_name(piece->outline), shards);
            g_ptr_array_add(in_order, shards);
        }
        g_ptr_array_add(shards, piece);
    }
    for (guint i = 0; i < in_order->len; i++) {
        drop_repeats(merge, in_order->pdata[i]);
    }
}

static void add_range(GPtrArray *ranges, uint64_t first, uint64_t end) {
    if (first < end && ranges->len <= MOST_RANGES_NAMED) {
        g_ptr_array_add(ranges, ranges->len == MOST_RANGES_NAMED ? g_strdup("and more")
                                : first + 1 == end
                                    ? g_strdup_printf("%" PRIu64, first)
                                    : g_strdup_printf("%" PRIu64 "-%" PRIu64, first, end - 1));
    }
}

/* The shards that have no finished run, as in "1, 4-6"; new, and empty if there is none. */
static char *list_missing(const GPtrArray *shards, uint64_t count) {
    g_autoptr(GPtrArray) ranges = g_ptr_array_new_with_free_func(g_free);
    uint64_t next = 0;
    for (guint i = 0; i < shards->len; i++) {
        const fl_run *shard = ((const fl_piece *)shards->pdata[i])->outline;
        if (shard->finished) {
            add_range(ranges, next, shard->shard.index);
            next = shard->shard.index + 1;
        }
    }
    add_range(ranges, next, count);
    return fl_join_phrases(ranges, ", ");
}

static void explain_unfinished(GString *message, const GPtrArray *shards) {
    for (guint i = 0; i < shards->len; i++) {
        const fl_piece *piece = shards->pdata[i];
        if (!piece->outline->finished) {
            g_string_append_printf(
                message, ". Shard %" PRIu64 " in %s is unfinished, and its command resumes it",
                piece->outline->shard.index, piece->path);
            return;
        }
    }
}

/* Names a shard that was probably meant for this campaign: one of the same workload and entry,
 * whose own campaign lacks shards too. */
static void explain_mismatch(GString *message, const merger *merge, const fl_run *run) {
    const GPtrArray *own = shards_of(merge, run);
    for (guint i = 0; i < merge->pieces->len; i++) {
        const fl_piece *piece = &g_array_index(merge->pieces, fl_piece, i);
        const fl_run *other = piece->outline;
        const GPtrArray *shards = shards_of(merge, other);
        if (!shards || shards == own || shards->len == other->shard.count ||
            !fl_same_workload(run, other) || other->suite_entry != run->suite_entry) {
            continue;
        }
        g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
        if (other->shard.count != run->shard.count) {
            g_ptr_array_add(phrases, g_strdup("the number of shards"));
        }
        if (!other->suite != !run->suite) {
            g_ptr_array_add(phrases, g_strdup("being part of a suite"));
        }
        fl_add_option_differences(phrases, run, other);
        fl_add_provenance_differences(phrases, run, other);
        g_autofree char *differences = fl_join_phrases(phrases, ", ");
        g_string_append_printf(
            message, ". Shard %" PRIu64 "/%" PRIu64 " in %s does not match: it differs in %s",
            other->shard.index, other->shard.count, piece->path,
            *differences ? differences : "its key");
        return;
    }
}

/* Sets `*complete`, and refuses or notes a campaign that is not. */
static bool check_campaign(merger *merge, const GPtrArray *shards, bool *complete,
                           fl_error *error) {
    const fl_piece *first = shards->pdata[0];
    const fl_run *run = first->outline;
    g_autofree char *missing = list_missing(shards, run->shard.count);
    *complete = !*missing;
    if (*complete) {
        return true;
    }
    g_autoptr(GString) message = g_string_new(NULL);
    const bool several = strpbrk(missing, ",-") != NULL;
    g_string_printf(message, "%s %s of %" PRIu64 " %s missing from the campaign on %s in %s",
                    several ? "shards" : "shard", missing, run->shard.count, several ? "are" : "is",
                    run->arguments ? run->arguments[0] : run->workload, first->path);
    explain_unfinished(message, shards);
    explain_mismatch(message, merge, run);
    if (!merge->skip_incomplete) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s. Nothing was merged; --skip-incomplete merges the other runs",
                       message->str);
    }
    g_ptr_array_add(merge->notes, g_strconcat("Left out, as ", message->str, NULL));
    return true;
}

/* Adds to `joins` the run that this piece leads, if it leads one. */
static bool plan_piece(merger *merge, const fl_piece *piece, GPtrArray *joins, fl_error *error) {
    const GPtrArray *shards = shards_of(merge, piece->outline);
    bool complete = !shards && piece->outline->finished;
    if (shards && shards->pdata[0] == piece && !check_campaign(merge, shards, &complete, error)) {
        return false;
    }
    if (!shards && !complete) {
        g_ptr_array_add(merge->notes, g_strdup_printf("Run %s of %s is unfinished, and is left out",
                                                      piece->outline->id, piece->path));
    }
    if (!complete) {
        return true;
    }
    fl_joined *joined = shards ? fl_join((const fl_piece *const *)shards->pdata, shards->len, error)
                               : fl_join(&piece, 1, error);
    if (joined) {
        g_ptr_array_add(joins, joined);
    }
    return joined != NULL;
}

static bool add_joins(fl_store *store, const GPtrArray *joins, fl_merge_summary *summary,
                      fl_error *error) {
    g_autofree fl_addition *additions = g_new(fl_addition, joins->len);
    /* A campaign may come both as its shards and as the run that an earlier merge made of them. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < joins->len; i++) {
        const fl_joined *joined = joins->pdata[i];
        if (!g_hash_table_add(seen, joined->run->uuid) || fl_store_find(store, joined->run->uuid)) {
            summary->present++;
            continue;
        }
        additions[summary->added++] = fl_joined_addition(joined);
        summary->joined += joined->count > 1;
        summary->trials += joined->run->trial_count;
    }
    return fl_store_add_all(store, additions, summary->added, error);
}

bool fl_merge(fl_store *store, const GPtrArray *paths, bool skip_incomplete,
              fl_merge_summary *summary, fl_error *error) {
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(fl_piece));
    g_array_set_clear_func(pieces, clear_piece);
    g_autoptr(GHashTable) campaigns =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    merger merge = {pieces, campaigns, skip_incomplete, summary->notes};
    if (!read_pieces(&merge, paths, error)) {
        return false;
    }
    gather_campaigns(&merge);
    g_autoptr(GPtrArray) joins = g_ptr_array_new_with_free_func((GDestroyNotify)fl_joined_free);
    for (guint i = 0; i < pieces->len; i++) {
        if (!plan_piece(&merge, &g_array_index(pieces, fl_piece, i), joins, error)) {
            return false;
        }
    }
    return add_joins(store, joins, summary, error);
}
